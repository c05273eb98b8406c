"""From each replica's gradients to one clipped update, or to none if they are not finite."""

from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf


def sum_over_replicas(values: Any) -> Any:
    """A structure of tensors, summed over all replicas."""
    context = tf.distribute.get_replica_context()
    if context.num_replicas_in_sync == 1:
        return values
    # Across workers each tensor must name its device, which a custom gradient's may not.
    return context.all_reduce("SUM", tf.nest.map_structure(tf.identity, values))


def apply_update(
    optimizer: keras.optimizers.Optimizer,
    gradients: Sequence[tf.Tensor | None],
    variables: Sequence[keras.Variable],
    loss: tf.Tensor,
    clip_norm: float,
) -> tuple[tf.Tensor, tf.Tensor]:
    """Sums, clips and applies gradients. Returns their norm, and whether the step was taken.

    Keras would clip each replica's gradients before it sums them, which lets N replicas take a
    step N times as long.

    Args:
        optimizer: a built optimiser.
        gradients: this replica's; None for a weight that the loss does not use.
        variables: the weights that they belong to.
        loss: the whole batch's, the same on every replica.
        clip_norm: the limit on the norm of the summed gradient.
    """
    # Adagrad would square the slices of a repeated word one by one, so they are made dense.
    variables = [
        v for v, gradient in zip(variables, gradients, strict=True) if gradient is not None
    ]
    gradients = sum_over_replicas([tf.convert_to_tensor(g) for g in gradients if g is not None])
    norm = tf.linalg.global_norm(gradients)
    finite = tf.math.is_finite(norm) & tf.math.is_finite(loss)
    scale = clip_norm / tf.maximum(norm, clip_norm)

    def apply(gradients: list[tf.Tensor], scale: tf.Tensor) -> None:
        optimizer.apply([gradient * scale for gradient in gradients], list(variables))

    # An optimiser talks across replicas, so the branch around it must be taken outside them. A
    # zeroed gradient is no way out: Adam would still move.
    def branch(strategy: tf.distribute.Strategy, finite: Any, *arguments: Any) -> None:
        def taken() -> None:
            # The gradients are summed already; Keras has no public way to say so.
            optimizer._all_reduce_sum_gradients = list
            try:
                strategy.extended.call_for_each_replica(apply, args=arguments)
            finally:
                del optimizer._all_reduce_sum_gradients

        tf.cond(strategy.experimental_local_results(finite)[0], taken, lambda: None)

    tf.distribute.get_replica_context().merge_call(branch, args=(finite, gradients, scale))
    return norm, finite
