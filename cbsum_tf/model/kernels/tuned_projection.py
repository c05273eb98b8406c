"""The projection to the vocabulary, with few passes over its [N, V] matrix."""

from typing import Any

import tensorflow as tf

from cbsum_tf.model.kernels import projection

_SMALLEST_EXACT = 1e-30  # safely above where float32 loses digits


def _turned(matrix: tf.Tensor) -> tf.Tensor:
    """The transpose, hidden from the optimiser that would fold it into a slower product."""
    return tf.ensure_shape(tf.transpose(matrix), matrix.shape[::-1])


def log_probability(
    features: tf.Tensor, kernel: tf.Tensor, bias: tf.Tensor, ids: tf.Tensor
) -> tf.Tensor:
    """See `projection.log_probability`.

    On a CPU the softmax op is several times faster than the log-softmax and cross-entropy ops, so
    those run only if a probability is too small to take its logarithm.
    """

    @tf.custom_gradient
    def run(features: tf.Tensor, kernel: tf.Tensor, bias: tf.Tensor) -> Any:
        inputs = tf.pad(features, [[0, 0], [0, 1]], constant_values=1.0)  # the last is the bias's
        softmax = tf.nn.softmax(tf.matmul(inputs, tf.concat([_turned(kernel), bias[None]], 0)))
        chosen = tf.gather(softmax, ids, batch_dims=1)
        result = tf.cond(
            tf.reduce_all(chosen > _SMALLEST_EXACT),
            lambda: tf.math.log(chosen),
            lambda: projection.log_probability(features, kernel, bias, ids),
        )

        def gradient(d_result: tf.Tensor) -> tuple[tf.Tensor, ...]:
            # The logits' gradient is d_result·(one-hot − softmax). Each row's factor goes on the
            # narrow matrices, so the wide one is only read.
            factor = d_result[:, None]
            d_features = factor * (tf.gather(kernel, ids) - tf.matmul(softmax, kernel))
            scaled = factor * inputs
            d_weights = tf.transpose(tf.matmul(_turned(-scaled), softmax))
            d_weights = tf.tensor_scatter_nd_add(d_weights, ids[:, None], scaled)
            return d_features, d_weights[:, :-1], d_weights[:, -1]

        return result, gradient

    return run(features, kernel, bias)
