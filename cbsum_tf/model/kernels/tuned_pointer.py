"""Teacher forcing of the pointer decoder as two compiled loops.

The backward loop computes the [B, S, A] tanh again rather than store it for each step, and the
gradients of the matrices are single products after the loop.
"""

from typing import Any, NamedTuple

import tensorflow as tf

from cbsum_tf.model.kernels.loop import compiled, flat_product, scan, to_capacity
from cbsum_tf.model.kernels.lstm import LstmState, advance
from cbsum_tf.model.kernels.pointer import (
    IMPOSSIBLE,
    AttentionInputs,
    LstmWeights,
    Outputs,
    Weights,
    attention_layer,
    attention_scores,
)
from cbsum_tf.model.kernels.tuned_lstm import advance_backward


class _Trace(NamedTuple):
    """What the backward loop needs of each step, besides the outputs. All are [T, B, ...]."""

    query: Any
    attention: Any
    coverage: Any
    layers: Any  # for each layer: its joined input, its gates' sums and its last cell state


def _weighted_sum(amounts: tf.Tensor, values: tf.Tensor) -> tf.Tensor:
    """[B, S] and [B, S, N] give [B, N]."""
    return tf.matmul(amounts[:, None], values)[:, 0]


def _dot(values: tf.Tensor, vector: tf.Tensor) -> tf.Tensor:
    """[B, S, N] and [N] give [B, S]. XLA would store the terms of a sum before it adds them."""
    flat = tf.reshape(values, [-1, values.shape[-1]])
    return tf.reshape(tf.matmul(flat, vector[:, None]), tf.shape(values)[:2])


@compiled
def _forward(
    words: tf.Tensor,
    first: tuple[LstmState, ...],
    attended: AttentionInputs,
    weights: Weights,
    steps: tf.Tensor,
) -> tuple[Outputs, _Trace]:
    def step(t: tf.Tensor, state: Any) -> tuple[Any, list[tf.Tensor]]:
        last_layers, context, coverage = state
        below = inputs = tf.gather(words, t) + tf.matmul(context, weights.context)
        layers, traces = [], []
        for last, layer in zip(last_layers, weights.layers, strict=True):
            joined = tf.concat([below, last.hidden], -1)
            gates = tf.matmul(joined, layer.kernel) + layer.bias
            layers.append(advance(gates, last.cell))
            traces.append((joined, gates, last.cell))
            below = layers[-1].hidden
        query = tf.matmul(tf.concat(layers[-1], -1), weights.query)
        scores = attention_scores(query[:, None], coverage[:, None], attended, weights)[:, 0]
        scores = tf.where(attended.mask, scores, IMPOSSIBLE)
        attention = tf.nn.softmax(scores)
        context = _weighted_sum(attention, attended.states)
        kept = (Outputs(inputs, *layers[-1], context, scores), query, attention, coverage, traces)
        return (tuple(layers), context, coverage + attention), tf.nest.flatten(kept)

    rows, hidden = first[0].hidden.shape
    source = attended.mask.shape[1]
    widths = (
        Outputs(words.shape[-1], hidden, hidden, 2 * hidden, source),
        _Trace(
            weights.query.shape[1],
            source,
            source,
            [(*layer.kernel.shape, hidden) for layer in weights.layers],
        ),
    )
    state = (first, tf.zeros_like(attended.states[:, 0]), tf.zeros_like(attended.mask, tf.float32))
    shapes = [[rows, width] for width in tf.nest.flatten(widths)]
    return tf.nest.pack_sequence_as(widths, scan(step, state, steps, shapes, tf.shape(words)[0])[1])


@compiled
def _backward(
    d_outputs: Outputs, trace: _Trace, attended: AttentionInputs, weights: Weights, steps: tf.Tensor
) -> tuple[Any, list[tf.Tensor]]:
    context_back, query_back = tf.transpose(weights.context), tf.transpose(weights.query)
    kernels_back = [tf.transpose(layer.kernel) for layer in weights.layers]
    rows, hidden = d_outputs.hidden.shape[1:]

    def step(t: tf.Tensor, state: Any) -> tuple[Any, list[tf.Tensor]]:
        d_layers, d_context, d_coverage, d_keys, d_score, d_coverage_weights = state
        given, now = tf.nest.map_structure(lambda stack: tf.gather(stack, t), (d_outputs, trace))

        d_context += given.context
        d_attention = tf.matmul(attended.states, d_context[..., None])[..., 0] + d_coverage
        centred = d_attention - tf.reduce_sum(now.attention * d_attention, -1, keepdims=True)
        d_scores = tf.where(attended.mask, given.scores + now.attention * centred, 0.0)
        tanh = attention_layer(now.query[:, None], now.coverage[:, None], attended, weights)[:, 0]
        slope = 1 - tanh * tanh
        d_query = _weighted_sum(d_scores, slope) * weights.score
        d_keys += d_scores[..., None] * slope
        d_score += _weighted_sum(d_scores, tanh)
        if weights.coverage is not None:
            d_coverage += d_scores * _dot(slope, weights.score * weights.coverage)
            d_coverage_weights += _weighted_sum(d_scores * now.coverage, slope)

        d_cell, d_below = tf.split(tf.matmul(d_query, query_back), 2, -1)
        d_cell, d_below = d_cell + given.cell, d_below + given.hidden
        earlier: list[LstmState] = []
        all_d_gates: list[tf.Tensor] = []
        for later, (_, gates, last_cell), back in reversed(
            list(zip(d_layers, now.layers, kernels_back, strict=True))
        ):
            total = LstmState(later.cell + d_cell, later.hidden + d_below)
            d_gates, d_last_cell = advance_backward(gates, last_cell, total)
            d_joined = tf.matmul(d_gates, back)
            d_cell, d_below = 0.0, d_joined[:, :-hidden]
            earlier.insert(0, LstmState(d_last_cell, d_joined[:, -hidden:]))
            all_d_gates.insert(0, d_gates)
        d_inputs = d_below + given.inputs
        d_last_context = tf.matmul(d_inputs, context_back)
        state = (tuple(earlier), d_last_context, d_coverage, d_keys, d_score, d_coverage_weights)
        return state, [d_inputs, d_context, d_query, *all_d_gates]

    zero_state = LstmState(*[tf.zeros_like(d_outputs.hidden[0])] * 2)
    state = (
        (zero_state,) * len(weights.layers),
        tf.zeros_like(d_outputs.context[0]),
        tf.zeros_like(d_outputs.scores[0]),
        tf.zeros_like(attended.keys),
        tf.zeros_like(trace.query[0]),
        tf.zeros_like(trace.query[0]),
    )
    widths = [weights.context.shape[1], 2 * hidden, weights.query.shape[1]]
    shapes = [[rows, width] for width in widths + [4 * hidden] * len(weights.layers)]
    return scan(step, state, steps, shapes, tf.shape(trace.query)[0], reverse=True)


def run_pointer(
    words: tf.Tensor, layers: tuple[LstmState, ...], attended: AttentionInputs, weights: Weights
) -> Outputs:
    """See `pointer.run_pointer`."""
    steps, mask = tf.shape(words)[0], attended.mask
    arguments = (words, layers, attended.states, attended.keys, weights)
    present = [value is not None for value in tf.nest.flatten(arguments)]

    @tf.custom_gradient
    def run(*tensors: tf.Tensor) -> Any:
        given = iter(tensors)
        words, layers, states, keys, weights = tf.nest.pack_sequence_as(
            arguments, [next(given) if is_present else None for is_present in present]
        )
        attended = AttentionInputs(states, keys, mask)
        padded, trace = _forward(to_capacity(words), layers, attended, weights, steps)
        outputs = Outputs(*(stack[:steps] for stack in padded))

        def gradient(*d_outputs: tf.Tensor) -> list[tf.Tensor]:
            (d_layers, _, _, d_keys, d_score, d_coverage), stacks = _backward(
                Outputs(*map(to_capacity, d_outputs)), trace, attended, weights, steps
            )
            d_words, d_context, d_query, *d_gates = (stack[:steps] for stack in stacks)
            d_weights = Weights(
                context=flat_product(outputs.context[:-1], d_words[1:]),
                layers=tuple(
                    LstmWeights(flat_product(joined[:steps], d), tf.reduce_sum(d, [0, 1]))
                    for (joined, _, _), d in zip(trace.layers, d_gates, strict=True)
                ),
                query=flat_product(tf.concat([outputs.cell, outputs.hidden], -1), d_query),
                score=tf.reduce_sum(d_score, 0),
                coverage=tf.reduce_sum(d_coverage, 0) * weights.score,
            )
            d_states = tf.einsum("tbs,tbh->bsh", trace.attention[:steps], d_context)
            flat = tf.nest.flatten((d_words, d_layers, d_states, d_keys * weights.score, d_weights))
            return [d for d, is_present in zip(flat, present, strict=True) if is_present]

        return tuple(outputs), gradient

    return Outputs(*run(*(value for value in tf.nest.flatten(arguments) if value is not None)))
