"""The projection to the vocabulary, stated plainly."""

import tensorflow as tf


def logits(features: tf.Tensor, kernel: tf.Tensor, bias: tf.Tensor) -> tf.Tensor:
    """[N, V] in the type of `bias` [V], from `features` [N, M] and `kernel` [V, M]."""
    return tf.nn.bias_add(tf.cast(tf.matmul(features, kernel, transpose_b=True), bias.dtype), bias)


def log_probability(
    features: tf.Tensor, kernel: tf.Tensor, bias: tf.Tensor, ids: tf.Tensor
) -> tf.Tensor:
    """[N] log-probabilities of the words `ids` [N] under the softmax of `logits`."""
    return tf.gather(tf.nn.log_softmax(logits(features, kernel, bias)), ids, batch_dims=1)
