"""One step's attention scores for several beams, in core ops: an export may hold no XLA."""

import tensorflow as tf

from cbsum_tf.model.kernels.pointer import Memory, Weights

_CACHED_FLOATS = 2**21  # of [K, B, S, A] at a time, so that its four passes stay in the cache


def attention_scores(
    query: tf.Tensor, coverage: tf.Tensor, memory: Memory, weights: Weights
) -> tf.Tensor:
    """See `pointer.attention_scores`."""
    size, beams, length = tf.unstack(tf.shape(coverage), 3)
    group = tf.maximum(_CACHED_FLOATS // (beams * length * weights.score.shape[0]), 1)

    def add_group(start: tf.Tensor, scores: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        parts = (values[start : start + group] for values in (query, coverage, memory.keys))
        return start + group, tf.concat([scores, _scores(weights, *parts)], 0)

    shapes = (tf.TensorShape([]), tf.TensorShape([None] * 3))
    _, scores = tf.while_loop(
        lambda start, _: start < size, add_group, (0, coverage[:0]), shapes, 2
    )
    return tf.ensure_shape(scores, coverage.shape)


def _scores(weights: Weights, query: tf.Tensor, coverage: tf.Tensor, keys: tf.Tensor) -> tf.Tensor:
    """TensorFlow broadcasts over an inner axis several times slower than it multiplies matrices.

    So a thin product spreads the query and the coverage over [K, B, S, A], and with the beams
    first the keys are added as one long bias.
    """
    query, coverage = (tf.transpose(values, [1, 0, 2]) for values in (query, coverage))
    amounts, vectors = [tf.ones_like(coverage)], [query]
    if weights.coverage is not None:
        amounts.append(coverage)
        vectors.append(tf.broadcast_to(weights.coverage, tf.shape(query)))
    spread = tf.matmul(tf.stack(amounts, 3), tf.stack(vectors, 2))
    features = tf.nn.bias_add(tf.reshape(spread, [tf.shape(query)[0], -1]), tf.reshape(keys, [-1]))
    squashed = tf.reshape(tf.tanh(features), [-1, weights.score.shape[0]])
    scores = tf.reshape(tf.matmul(squashed, weights.score[:, None]), tf.shape(coverage))
    return tf.transpose(scores, [1, 0, 2])
