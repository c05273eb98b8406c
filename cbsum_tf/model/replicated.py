"""A Keras model that trains on batches of varying length under any mirrored strategy."""

from collections.abc import Callable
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
            return traced(iterator) if is_plain else general(iterator)

        return run

    def _maybe_symbolic_build(self, iterator: Any = None, data_batch: Any = None) -> None:
        """Replaces the private hook in which Keras averages the first batch across replicas.

        That fails when their batches differ in length, and only the optimiser is left to build.
        """
        if self.optimizer is not None and not self.optimizer.built:
            with self.distribute_strategy.scope():
                self.optimizer.build(self.trainable_weights)
