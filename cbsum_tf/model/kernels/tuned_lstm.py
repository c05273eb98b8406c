"""The LSTM as two compiled loops, with the weights' gradient as one product after them."""

from typing import Any

import tensorflow as tf

from cbsum_tf.model.kernels.loop import compiled, flat_product, scan, to_capacity
from cbsum_tf.model.kernels.lstm import LstmState, activate, masked_step


def advance_backward(
    gates: tf.Tensor, last_cell: tf.Tensor, gradient: LstmState
) -> tuple[tf.Tensor, tf.Tensor]:
    """The gradients of `lstm.advance`'s two arguments, given that of its result."""
    input_gate, forget_gate, cell_input, output_gate = activate(gates)
    cell_tanh = tf.tanh(forget_gate * last_cell + input_gate * cell_input)
    d_cell = gradient.cell + gradient.hidden * output_gate * (1 - cell_tanh * cell_tanh)
    d_gates = [
        d_cell * cell_input * input_gate * (1 - input_gate),
        d_cell * last_cell * forget_gate * (1 - forget_gate),
        d_cell * input_gate * (1 - cell_input * cell_input),
        gradient.hidden * cell_tanh * output_gate * (1 - output_gate),
    ]
    return tf.concat(d_gates, -1), d_cell * forget_gate


@compiled
def _forward(
    inputs: tf.Tensor,
    mask: tf.Tensor,
    recurrent: tf.Tensor,
    state: LstmState,
    steps: tf.Tensor,
    reverse: bool,
) -> tuple[LstmState, list[tf.Tensor]]:
    def step(t: tf.Tensor, last: LstmState) -> tuple[LstmState, list[tf.Tensor]]:
        gates = tf.gather(inputs, t) + tf.matmul(last.hidden, recurrent)
        new = masked_step(gates, tf.gather(mask, t), last)
        return new, [new.hidden, gates, last.cell]

    shapes = [state.hidden.shape, inputs.shape[1:], state.cell.shape]
    return scan(step, state, steps, shapes, tf.shape(inputs)[0], reverse)


@compiled
def _backward(
    d_hidden: tf.Tensor,
    d_state: LstmState,
    gates: tf.Tensor,
    last_cells: tf.Tensor,
    mask: tf.Tensor,
    transposed: tf.Tensor,
    steps: tf.Tensor,
    reverse: bool,
) -> tuple[LstmState, list[tf.Tensor]]:
    def step(t: tf.Tensor, later: LstmState) -> tuple[LstmState, list[tf.Tensor]]:
        real = tf.gather(mask, t)
        total = LstmState(later.cell, later.hidden + tf.gather(d_hidden, t))
        d_gates, d_cell = advance_backward(tf.gather(gates, t), tf.gather(last_cells, t), total)
        d_gates = tf.where(real, d_gates, 0.0)
        earlier = LstmState(
            tf.where(real, d_cell, total.cell),
            tf.where(real, tf.matmul(d_gates, transposed), total.hidden),
        )
        return earlier, [d_gates]

    return scan(step, d_state, steps, [gates.shape[1:]], tf.shape(gates)[0], not reverse)


def run_lstm(
    inputs: tf.Tensor, mask: tf.Tensor, recurrent: tf.Tensor, state: LstmState, reverse: bool
) -> tuple[tf.Tensor, LstmState]:
    """See `lstm.run_lstm`."""
    steps = tf.shape(inputs)[0]
    mask = to_capacity(mask)

    @tf.custom_gradient
    def run(inputs: tf.Tensor, recurrent: tf.Tensor, cell: tf.Tensor, hidden: tf.Tensor) -> Any:
        last, (outputs, gates, last_cells) = _forward(
            to_capacity(inputs), mask, recurrent, LstmState(cell, hidden), steps, reverse
        )
        outputs = outputs[:steps]

        def gradient(d_outputs: tf.Tensor, *d_last: tf.Tensor) -> tuple[tf.Tensor, ...]:
            d_first, (d_gates,) = _backward(
                to_capacity(d_outputs),
                LstmState(*d_last),
                gates,
                last_cells,
                mask,
                tf.transpose(recurrent),
                steps,
                reverse,
            )
            d_gates = d_gates[:steps]
            earlier = [outputs[1:], hidden[None]] if reverse else [hidden[None], outputs[:-1]]
            return d_gates, flat_product(tf.concat(earlier, 0), d_gates), *d_first

        return (outputs, *last), gradient

    outputs, *last = run(inputs, recurrent, *state)
    return outputs, LstmState(*last)
