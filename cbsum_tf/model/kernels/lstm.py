"""The LSTM, stated plainly."""

from typing import NamedTuple

import tensorflow as tf

from cbsum_tf.model.kernels.loop import scan


class LstmState(NamedTuple):
    """An LSTM's cell and hidden states; both are [..., H]."""

    cell: tf.Tensor
    hidden: tf.Tensor


def activate(gates: tf.Tensor) -> list[tf.Tensor]:
    """Splits [..., 4H] sums into the input gate, forget gate, cell input and output gate."""
    input_gate, forget_gate, cell_input, output_gate = tf.split(gates, 4, axis=-1)
    return [
        tf.sigmoid(input_gate),
        tf.sigmoid(forget_gate),
        tf.tanh(cell_input),
        tf.sigmoid(output_gate),
    ]


def advance(gates: tf.Tensor, cell: tf.Tensor) -> LstmState:
    """The next state, from the gates' sums [..., 4H] and the last cell state [..., H]."""
    input_gate, forget_gate, cell_input, output_gate = activate(gates)
    cell = forget_gate * cell + input_gate * cell_input
    return LstmState(cell, output_gate * tf.tanh(cell))


def masked_step(gates: tf.Tensor, mask: tf.Tensor, state: LstmState) -> LstmState:
    """One step that leaves the state as it is in rows where `mask` [B, 1] is false."""
    new = advance(gates, state.cell)
    return LstmState(tf.where(mask, new.cell, state.cell), tf.where(mask, new.hidden, state.hidden))


def run_lstm(
    inputs: tf.Tensor, mask: tf.Tensor, recurrent: tf.Tensor, state: LstmState, reverse: bool
) -> tuple[tf.Tensor, LstmState]:
    """Runs an LSTM over time; returns its hidden states [T, B, H] and its last state.

    Args:
        inputs: [T, B, 4H] the inputs' part of the gates, with the bias.
        mask: [T, B, 1] false at padding.
        recurrent: [H, 4H] weights on the last hidden state.
        state: the first state.
        reverse: read from the end.
    """

    def step(t: tf.Tensor, state: LstmState) -> tuple[LstmState, list[tf.Tensor]]:
        gates = tf.gather(inputs, t) + tf.matmul(state.hidden, recurrent)
        state = masked_step(gates, tf.gather(mask, t), state)
        return state, [state.hidden]

    state, (hidden,) = scan(step, state, tf.shape(inputs)[0], [state.hidden.shape], reverse=reverse)
    return hidden, state
