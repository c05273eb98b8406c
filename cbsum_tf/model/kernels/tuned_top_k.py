"""The largest few of a long row, without sorting through all of it."""

import tensorflow as tf

BLOCK = 64


def top_k(values: tf.Tensor, count: tf.Tensor | int) -> tuple[tf.Tensor, tf.Tensor]:
    """As `tf.math.top_k`, for [B, K, V] where `BLOCK` divides V. Ties may come in another order.

    The top k lie in the k blocks with the largest maxima, and a maximum is ten times as fast.
    """
    rows, beams, blocks = tf.shape(values)[0], tf.shape(values)[1], values.shape[-1] // BLOCK
    blocked = tf.reshape(values, [rows, beams, blocks, BLOCK])
    chosen = tf.math.top_k(tf.reduce_max(blocked, -1), tf.minimum(count, blocks)).indices
    candidates = tf.reshape(tf.gather(blocked, chosen, batch_dims=2), [rows, beams, -1])
    top, places = tf.math.top_k(candidates, count)
    return top, tf.gather(chosen, places // BLOCK, batch_dims=2) * BLOCK + places % BLOCK
