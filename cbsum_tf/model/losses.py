"""The terms of Equations 2, 3 and 5."""

import tensorflow as tf


def token_mean(values: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
    """[B] means over each row's real tokens, from [B, T]; 0 for a row of padding."""
    total = tf.reduce_sum(tf.where(mask, values, 0.0), 1)
    return total / tf.maximum(tf.math.count_nonzero(mask, 1, dtype=tf.float32), 1.0)


def coverage_loss(attention: tf.Tensor) -> tf.Tensor:
    """Equation 5's Σ_i min(a_i, c_i), [B, T], from the attention [B, T, S]."""
    return tf.reduce_sum(tf.minimum(attention, tf.cumsum(attention, 1, exclusive=True)), -1)


def self_critical_loss(
    log_probabilities: tf.Tensor,
    mask: tf.Tensor,
    sampled_reward: tf.Tensor,
    greedy_reward: tf.Tensor,
    lengths: tf.Tensor,
) -> tf.Tensor:
    """Equation 3, [B], from the samples' [B, T] log-probabilities, and [B] rewards and `lengths`.

    The paper divides by each sample's own length T, so its update raises the mean of
    (sampled_reward − greedy_reward) / T. Most samples score below the greedy summary, and for them
    a larger T raises that too. Lengths that do not depend on the sample have no such bias.
    """
    total = tf.reduce_sum(tf.where(mask, log_probabilities, 0.0), 1)
    return tf.stop_gradient(greedy_reward - sampled_reward) * (total / tf.maximum(lengths, 1.0))
