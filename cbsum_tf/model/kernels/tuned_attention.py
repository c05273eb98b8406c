"""One step's attention scores for several beams, in core ops: an export may hold no XLA."""

import tensorflow as tf

from cbsum_tf.model.kernels.pointer import AttentionInputs, Weights

_CACHED_FLOATS = 2**21  # of [K, B, S, A] at a time, so that its four passes stay in the cache


def attention_scores(
    query: tf.Tensor, coverage: tf.Tensor, attended: AttentionInputs, weights: Weights
) -> tf.Tensor:
    """See `pointer.attention_scores`.

    TensorFlow broadcasts over an inner axis several times slower than it multiplies matrices. So a
    thin product spreads the query and the coverage over [K, B, S, A], and with the beams first the
    keys are added as one long bias.
    """
    size, beams, length = tf.unstack(tf.shape(coverage), 3)
    group = tf.maximum(_CACHED_FLOATS // (beams * length * weights.score.shape[0]), 1)
    query, covered = (tf.transpose(values, [1, 0, 2]) for values in (query, coverage))
    amounts, vectors = [tf.ones_like(covered)], [query]
    if weights.coverage is not None:
        amounts.append(covered)
        vectors.append(tf.broadcast_to(weights.coverage, tf.shape(query)))
    factors = tf.stack(amounts, 3), tf.stack(vectors, 2)

    def add_group(start: tf.Tensor, scores: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        end = start + group
        spread = tf.matmul(*(factor[:, start:end] for factor in factors))
        keys = tf.reshape(attended.keys[start:end], [-1])
        features = tf.nn.bias_add(tf.reshape(spread, [beams, -1]), keys)
        tanh = tf.reshape(tf.tanh(features), [-1, weights.score.shape[0]])
        found = tf.reshape(tf.matmul(tanh, weights.score[:, None]), [beams, -1, length])
        return end, tf.concat([scores, found], 1)

    shapes = (tf.TensorShape([]), tf.TensorShape([None] * 3))
    _, scores = tf.while_loop(
        lambda start, _: start < size, add_group, (0, covered[:, :0]), shapes, 2
    )
    return tf.ensure_shape(tf.transpose(scores, [1, 0, 2]), coverage.shape)
