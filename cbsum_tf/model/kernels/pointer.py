"""The pointer decoder's recurrence, stated plainly: Equations 1 and 4."""

from collections.abc import Callable
from typing import NamedTuple

import tensorflow as tf

from cbsum_tf.model.kernels.loop import scan
from cbsum_tf.model.kernels.lstm import LstmState, advance

# Stands for log 0. It is finite, so that no sum or gradient becomes NaN.
IMPOSSIBLE = -1e9


class LstmWeights(NamedTuple):
    """One layer of the decoder."""

    kernel: tf.Tensor  # [inputs + H, 4H], on the input and the last hidden state together
    bias: tf.Tensor  # [4H]


class Weights(NamedTuple):
    """The weights inside the recurrence."""

    context: tf.Tensor  # [2H, E], the last context's part of the decoder's input
    layers: tuple[LstmWeights, ...]
    query: tf.Tensor  # [2H, A], W_s, on the cell and hidden states together
    score: tf.Tensor  # [A], v
    coverage: tf.Tensor | None  # [A], W_c; None until coverage is trained


class AttentionInputs(NamedTuple):
    """What the decoder attends to. All beams of an article share it."""

    states: tf.Tensor  # [B, S, 2H], the h_i
    keys: tf.Tensor  # [B, S, A], W_h h_i + b_attn
    mask: tf.Tensor  # [B, S], false at padding


class State(NamedTuple):
    """What one step hands to the next."""

    layers: tuple[LstmState, ...]  # each [B, K, H]
    context: tf.Tensor  # [B, K, 2H]
    coverage: tf.Tensor  # [B, K, S], the attention so far


class Outputs(NamedTuple):
    """What a step yields. The leading axes are [B, K] for one step and [T, B] for many."""

    inputs: tf.Tensor  # [..., E], the word mixed with the last context
    cell: tf.Tensor  # [..., H]
    hidden: tf.Tensor  # [..., H]
    context: tf.Tensor  # [..., 2H]
    scores: tf.Tensor  # [..., S], e_i, and IMPOSSIBLE at padding


def project(values: tf.Tensor, kernel: tf.Tensor) -> tf.Tensor:
    """[..., M] times [M, N], as one matrix product."""
    product = tf.matmul(tf.reshape(values, [-1, kernel.shape[0]]), kernel)
    shaped = tf.reshape(product, tf.concat([tf.shape(values)[:-1], [kernel.shape[1]]], 0))
    return tf.ensure_shape(shaped, [*values.shape[:-1], kernel.shape[1]])


def first_state(
    layers: tuple[LstmState, ...], attended: AttentionInputs, beams: tf.Tensor | int
) -> State:
    """The state before the first step, from the encoder's [B, H] states."""

    def spread(values: tf.Tensor) -> tf.Tensor:
        return tf.tile(values[:, None], [1, beams, 1])

    return State(
        tf.nest.map_structure(spread, layers),
        spread(tf.zeros_like(attended.states[:, 0])),
        spread(tf.zeros_like(attended.mask, tf.float32)),
    )


def attention_layer(
    query: tf.Tensor, coverage: tf.Tensor, attended: AttentionInputs, weights: Weights
) -> tf.Tensor:
    """The tanh of Equation 4, [B, K, S, A], from W_s s_t [B, K, A] and the coverage [B, K, S]."""
    features = attended.keys[:, None] + query[:, :, None]
    if weights.coverage is not None:
        features += coverage[..., None] * weights.coverage
    return tf.tanh(features)


def attention_scores(
    query: tf.Tensor, coverage: tf.Tensor, attended: AttentionInputs, weights: Weights
) -> tf.Tensor:
    """The e_i, [B, K, S]: the product of `attention_layer` and v."""
    layer = attention_layer(query, coverage, attended, weights)
    return project(layer, weights.score[:, None])[..., 0]


def step(
    words: tf.Tensor,
    state: State,
    attended: AttentionInputs,
    weights: Weights,
    score: Callable[..., tf.Tensor] = attention_scores,
) -> tuple[Outputs, State]:
    """One step of teacher forcing, sampling or search.

    Args:
        words: [B, K, E] the last word's part of the decoder's input, with the bias.
        state: the last state.
        attended: the article.
        weights: the decoder's weights.
        score: `attention_scores`, or its tuned form.
    """
    below = inputs = words + project(state.context, weights.context)
    layers = []
    for last, layer in zip(state.layers, weights.layers, strict=True):
        gates = project(tf.concat([below, last.hidden], -1), layer.kernel) + layer.bias
        layers.append(advance(gates, last.cell))
        below = layers[-1].hidden

    query = project(tf.concat(layers[-1], -1), weights.query)
    scores = score(query, state.coverage, attended, weights)
    # The graph optimiser loses the mask's rank in a loop, and would log an error at the softmax.
    scores = tf.ensure_shape(tf.where(attended.mask[:, None], scores, IMPOSSIBLE), scores.shape)
    attention = tf.nn.softmax(scores)
    context = tf.matmul(attention, attended.states)
    return (
        Outputs(inputs, *layers[-1], context, scores),
        State(tuple(layers), context, state.coverage + attention),
    )


def run_pointer(
    words: tf.Tensor, layers: tuple[LstmState, ...], attended: AttentionInputs, weights: Weights
) -> Outputs:
    """Teacher forcing: `step` over [T, B, E] `words`, from the encoder's [B, H] states."""

    def one_step(t: tf.Tensor, state: State) -> tuple[State, list[tf.Tensor]]:
        outputs, state = step(tf.gather(words, t)[:, None], state, attended, weights)
        return state, [output[:, 0] for output in outputs]

    top = layers[-1].hidden.shape
    shapes = [words.shape[1:], top, top, [top[0], attended.states.shape[-1]], attended.mask.shape]
    _, stacks = scan(one_step, first_state(layers, attended, 1), tf.shape(words)[0], shapes)
    return Outputs(*stacks)
