"""The attention's [B, S, A] tanh in teacher forcing, which is never stored.

XLA computes the terms of a matrix-vector product as it adds them, but would store those of a sum,
or those that two results share. So each result here is such a product over a tanh of its own:
computing it again takes less time than writing and reading it.
"""

from typing import NamedTuple

import tensorflow as tf

from cbsum_tf.model.kernels.loop import compiled
from cbsum_tf.model.kernels.pointer import Weights

_STEPS_AT_A_TIME = 32  # with fewer, the compiler unrolls the product and does not vectorise it


def _dot(values: tf.Tensor, vector: tf.Tensor) -> tf.Tensor:
    """[..., N] and [N] give [...]."""
    flat = tf.reshape(values, [-1, tf.shape(values)[-1]])
    return tf.reshape(tf.matmul(flat, vector[:, None]), tf.shape(values)[:-1])


def _squash(keys: tf.Tensor, weights: Weights, query: tf.Tensor, coverage: tf.Tensor) -> tf.Tensor:
    features = keys + query[:, None]
    if weights.coverage is not None:
        features += coverage[..., None] * weights.coverage
    return tf.tanh(features)


def scores(keys: tf.Tensor, weights: Weights, query: tf.Tensor, coverage: tf.Tensor) -> tf.Tensor:
    """The e_i, [B, S], from the keys [B, S, A], the query [B, A] and the coverage [B, S]."""
    return _dot(_squash(keys, weights, query, coverage), weights.score)


class Keys(NamedTuple):
    """The keys for `step_gradients`.

    Make them outside the compiled function: it must not know that the ones are ones, nor that the
    turned keys are equal.
    """

    upright: tf.Tensor  # [B, S, A]
    turned: tuple[tf.Tensor, ...]  # [B, A, S], once for each sum over the article
    ones: tf.Tensor  # [S]

    @classmethod
    def of(cls, keys: tf.Tensor) -> "Keys":
        """From [B, S, A]."""
        return cls(keys, (tf.transpose(keys, [0, 2, 1]),) * 3, tf.ones(tf.shape(keys)[1]))


class StepGradients(NamedTuple):
    """One step's gradients. Those of weights are not yet summed over the batch."""

    query: tf.Tensor  # [B, A]
    coverage: tf.Tensor  # [B, S]
    score_weights: tf.Tensor  # [B, A]
    coverage_weights: tf.Tensor  # [B, A]


def step_gradients(
    d_scores: tf.Tensor, keys: Keys, weights: Weights, query: tf.Tensor, coverage: tf.Tensor
) -> StepGradients:
    """All gradients of `scores` but that of the keys, given `d_scores` [B, S]."""

    def squash(turned: tf.Tensor) -> tf.Tensor:
        features = turned + query[..., None]
        if weights.coverage is not None:
            features += coverage[:, None] * weights.coverage[:, None]
        return tf.tanh(features)

    def weigh(amounts: tf.Tensor, values: tf.Tensor) -> tf.Tensor:
        return _dot(amounts[:, None] * values, keys.ones)

    first, second, third = keys.turned
    d_query = weigh(d_scores, _slope(squash(first))) * weights.score
    d_score_weights = weigh(d_scores, squash(second))
    if weights.coverage is None:
        return StepGradients(d_query, tf.zeros_like(coverage), d_score_weights, 0 * d_query)
    slope = _slope(_squash(keys.upright, weights, query, coverage))
    return StepGradients(
        d_query,
        d_scores * _dot(slope, weights.score * weights.coverage),
        d_score_weights,
        weigh(d_scores * coverage, _slope(squash(third))) * weights.score,
    )


def keys_gradient(
    d_scores: tf.Tensor, keys: tf.Tensor, weights: Weights, query: tf.Tensor, coverage: tf.Tensor
) -> tf.Tensor:
    """The gradient of the keys, summed over all steps; the other tensors are [T, B, ...].

    The loop is not compiled, since XLA does not vectorise a sum that is updated in place.
    """
    steps = tf.shape(query)[0]
    padding = [[0, -steps % _STEPS_AT_A_TIME], [0, 0], [0, 0]]
    stacks = [tf.pad(stack, padding) for stack in (d_scores, query, coverage)]

    def part(start: tf.Tensor | int) -> tf.Tensor:
        pieces = (tf.slice(stack, [start, 0, 0], [_STEPS_AT_A_TIME, -1, -1]) for stack in stacks)
        time_last = (tf.transpose(piece, [1, 2, 0]) for piece in pieces)
        summed = _sum_over_time(*time_last, keys, weights, tf.ones(_STEPS_AT_A_TIME))
        return tf.ensure_shape(summed, keys.shape)

    return tf.while_loop(
        lambda start, _: start < steps,
        lambda start, total: (start + _STEPS_AT_A_TIME, total + part(start)),
        (_STEPS_AT_A_TIME, part(0)),
    )[1]


@compiled
def _sum_over_time(
    d_scores: tf.Tensor,
    query: tf.Tensor,
    coverage: tf.Tensor,
    keys: tf.Tensor,
    weights: Weights,
    ones: tf.Tensor,
) -> tf.Tensor:
    features = keys[..., None] + query[:, None]  # [B, S, A, T]
    if weights.coverage is not None:
        features += coverage[:, :, None] * weights.coverage[:, None]
    return _dot(d_scores[:, :, None] * _slope(tf.tanh(features)), ones) * weights.score


def _slope(squashed: tf.Tensor) -> tf.Tensor:
    return 1 - squashed * squashed
