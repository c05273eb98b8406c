"""Training under any mirrored strategy: the base model, and one clipped update of all replicas."""

import contextlib
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import keras
import tensorflow as tf

_Logs = dict[str, tf.Tensor]


class ReplicatedModel(keras.Model):
    """Base of a model that has its weights from the start, and whose replicas all log the same."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        # Keras would compile the whole step for one GPU, which its dynamic shapes do not allow.
        self.supports_jit = False

    def make_train_function(self, force: bool = False) -> None:
        """See `_on_iterator`."""
        if self.train_function is None or force:
            self._maybe_symbolic_build()
            super().make_train_function(force)
            self.train_function: Any = self._on_iterator(self.train_step, self.train_function)

    def make_test_function(self, force: bool = False) -> None:
        """See `_on_iterator`."""
        if self.test_function is None or force:
            super().make_test_function(force)
            self.test_function: Any = self._on_iterator(self.test_step, self.test_function)

    def _on_iterator(
        self, step: Callable[[Any], _Logs], general: Callable[[Any], _Logs]
    ) -> Callable[[Any], _Logs]:
        """Traces `step` once, for the dataset's open shapes, and takes the first replica's logs.

        Keras's `general` function traces again when a length first changes, and across workers it
        fails on scalar logs. It still serves for whatever is not a plain pass over a dataset.
        """
        strategy = self.distribute_strategy

        @tf.function(autograph=False)
        def traced(iterator: Any) -> _Logs:
            logs = strategy.run(step, args=(next(iterator),))
            return strategy.experimental_local_results(logs)[0]

        def run(iterator: Any) -> _Logs:
            is_dataset = isinstance(iterator, tf.data.Iterator | tf.distribute.DistributedIterator)
            is_plain = is_dataset and self.steps_per_execution == 1 and not self.run_eagerly
            if not is_plain:
                return general(iterator)
            # A direct call would count each model's one trace towards a retracing warning.
            return traced.get_concrete_function(iterator)(iterator)

        return run

    def _maybe_symbolic_build(self, iterator: Any = None, data_batch: Any = None) -> None:
        """Replaces the private hook in which Keras averages the first batch across replicas.

        That fails when their batches differ in length, and only the optimiser is left to build.
        """
        if self.optimizer is not None and not self.optimizer.built:
            with self.distribute_strategy.scope():
                self.optimizer.build(self.trainable_weights)


def sum_over_replicas(values: Any) -> Any:
    """A structure of tensors, summed over all replicas."""
    context = tf.distribute.get_replica_context()
    if context.num_replicas_in_sync == 1:
        return values
    # Across workers each tensor must name its device, which a custom gradient's may not.
    return context.all_reduce("SUM", tf.nest.map_structure(tf.identity, values))


def global_rows(rows: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The index of this replica's first row in the global batch, and that batch's size."""
    context = tf.distribute.get_replica_context()
    replica = context.replica_id_in_sync_group
    own = tf.one_hot(replica, context.num_replicas_in_sync) * tf.cast(rows, tf.float32)
    sizes = tf.cast(sum_over_replicas(own), tf.int32)
    return tf.reduce_sum(sizes[:replica]), tf.reduce_sum(sizes)


def inner_optimizer(optimizer: keras.optimizers.Optimizer) -> keras.optimizers.Optimizer:
    """The optimiser that a `LossScaleOptimizer` wraps; any other is returned as it is."""
    return getattr(optimizer, "inner_optimizer", optimizer)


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
        gradients: this replica's, of the loss from `optimizer.scale_loss`; None for a weight that
            the loss does not use.
        variables: the weights that they belong to.
        loss: the whole batch's, the same on every replica.
        clip_norm: the limit on the norm of the summed gradient.
    """
    # Adagrad would square the slices of a repeated word one by one, so they are made dense.
    variables = [
        v for v, gradient in zip(variables, gradients, strict=True) if gradient is not None
    ]
    gradients = sum_over_replicas([tf.convert_to_tensor(g) for g in gradients if g is not None])
    norm = tf.linalg.global_norm(gradients) / optimizer.scale_loss(tf.ones([]))
    finite = tf.math.is_finite(norm) & tf.math.is_finite(loss)
    inner = inner_optimizer(optimizer)
    accumulates = bool(inner.gradient_accumulation_steps)  # then their mean is clipped instead
    scale = tf.ones([]) if accumulates else clip_norm / tf.maximum(norm, clip_norm)
    scales_loss = inner is not optimizer
    if scales_loss:  # it skips a step itself, and must see the NaN to lower its scale
        scale = tf.where(finite, scale, math.nan)

    def apply(gradients: list[tf.Tensor], scale: tf.Tensor) -> None:
        optimizer.apply([gradient * scale for gradient in gradients], list(variables))

    # An optimiser talks across replicas, so the branch around it must be taken outside them. A
    # zeroed gradient is no way out: Adam would still move.
    def branch(strategy: tf.distribute.Strategy, finite: Any, *arguments: Any) -> None:
        def taken() -> None:
            with contextlib.ExitStack() as stack:
                # The gradients are summed already; Keras has no public way to say so.
                stack.enter_context(_overridden(inner, "_all_reduce_sum_gradients", list))
                if accumulates:
                    stack.enter_context(_accumulating(inner, strategy, clip_norm))
                strategy.extended.call_for_each_replica(apply, args=arguments)

        if scales_loss:
            taken()
        else:
            tf.cond(strategy.experimental_local_results(finite)[0], taken, lambda: None)

    tf.distribute.get_replica_context().merge_call(branch, args=(finite, gradients, scale))
    return norm, finite


@contextlib.contextmanager
def _accumulating(
    optimizer: keras.optimizers.Optimizer, strategy: tf.distribute.Strategy, clip_norm: float
) -> Iterator[None]:
    """Makes an optimiser clip its accumulated gradient, and update each replica's copy by itself.

    Keras accumulates inside a `tf.cond`, where replicas cannot talk to each other.
    """
    own_clipping = optimizer._clip_gradients

    def clip(gradients: list[tf.Tensor]) -> list[tf.Tensor]:
        return own_clipping(tf.clip_by_global_norm(gradients, clip_norm)[0])

    with (
        _overridden(optimizer, "_clip_gradients", clip),
        _overridden(strategy.extended, "_use_merge_call", lambda: False),
    ):
        yield


@contextlib.contextmanager
def _overridden(owner: Any, name: str, method: Callable[..., Any]) -> Iterator[None]:
    """Replaces one object's method until the block ends."""
    setattr(owner, name, method)
    try:
        yield
    finally:
        delattr(owner, name)
