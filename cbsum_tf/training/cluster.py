"""The devices and workers that a run uses, and how the workers agree."""

import json
import os
import pickle
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np
import tensorflow as tf
from official.common import distribute_utils

from cbsum_tf.training.errors import TrainingError
from data_pipeline import InputError

STRATEGIES = ("mirrored", "multi_worker_mirrored")

_Result = TypeVar("_Result")


class Cluster:
    """A strategy over this process's devices, and over other workers' if `TF_CONFIG` names any.

    Only the chief touches the run folder. It sends the others what they need, so they need no
    shared disk.

    Args:
        strategy: one of `STRATEGIES`.
        gpus: the GPUs to use, by index; by default all that are visible.
        cpu_replicas: split the CPU into so many devices, and use no GPU.
    """

    def __init__(
        self, strategy: str, gpus: Sequence[int] | None = None, cpu_replicas: int | None = None
    ) -> None:
        if strategy not in STRATEGIES:
            raise InputError(f"--strategy must be one of {', '.join(STRATEGIES)}, not {strategy!r}")
        self._has_workers = strategy == "multi_worker_mirrored"
        if cpu_replicas is not None and (gpus or self._has_workers):
            raise InputError(
                "--cpu-replicas cannot be combined with --gpus or with several workers"
            )
        if self._has_workers:
            _check_tf_config()
        if cpu_replicas is not None:
            self.strategy = tf.distribute.MirroredStrategy(
                _split_cpu(cpu_replicas), tf.distribute.ReductionToOneDevice()
            )
        else:
            self.strategy = distribute_utils.get_distribution_strategy(strategy, _choose_gpus(gpus))
        self.is_chief: bool = self.strategy.extended.should_checkpoint

    def __str__(self) -> str:
        devices = ", ".join(d.split("device:")[-1] for d in self.strategy.extended.worker_devices)
        replicas = self.strategy.num_replicas_in_sync
        workers = " on this worker" if self._has_workers else ""
        return (
            f"{devices}{workers} ({replicas} {'replica' if replicas == 1 else 'replicas in all'})"
        )

    def total(self, values: np.ndarray) -> np.ndarray:
        """The sum of each worker's `values`. Every worker must call this at the same point."""
        if not self._has_workers:
            return values
        local = len(self.strategy.extended.worker_devices)
        spread = self.strategy.experimental_distribute_values_from_function(
            lambda context: tf.constant(values * (context.replica_id_in_sync_group % local == 0))
        )
        return self.strategy.reduce("SUM", spread, axis=None).numpy()

    def from_chief(self, action: Callable[[], _Result]) -> _Result:
        """Runs `action` on the chief. Every worker gets its result, or raises its error."""
        if not self._has_workers:
            return action()
        message = b""
        if self.is_chief:
            try:
                message = pickle.dumps((action(), None))
            except (InputError, TrainingError, OSError) as failure:
                message = pickle.dumps((None, failure))
        size = int(self.total(np.array([len(message)]))[0])
        words = np.frombuffer(message.ljust(size + -size % 8, b"\0"), np.int64)
        result, error = pickle.loads(self.total(words).tobytes()[:size])
        if error is not None:
            raise error
        return result


def _check_tf_config() -> None:
    try:
        settings = json.loads(os.environ["TF_CONFIG"])
        settings["cluster"][settings["task"]["type"]][int(settings["task"]["index"])]
    except (LookupError, TypeError, ValueError) as error:
        raise InputError(
            "multi_worker_mirrored needs TF_CONFIG to name the cluster and this task, as in "
            '{"cluster": {"worker": ["a:2222", "b:2222"]}, "task": {"type": "worker", "index": 0}} '
            f"({type(error).__name__}: {error})"
        ) from error


def _split_cpu(count: int) -> list[str]:
    if count < 1:
        raise InputError(f"--cpu-replicas must be at least 1, not {count}")
    try:
        parts = [tf.config.LogicalDeviceConfiguration()] * count
        tf.config.set_logical_device_configuration(tf.config.list_physical_devices("CPU")[0], parts)
    except RuntimeError as error:
        if len(tf.config.list_logical_devices("CPU")) < count:
            raise InputError(
                f"the CPU cannot be split into {count} replicas once TensorFlow has run an op; "
                "train in a new process"
            ) from error
    return [f"CPU:{number}" for number in range(count)]


def _choose_gpus(indices: Sequence[int] | None) -> int:
    if indices is not None:
        present = tf.config.list_physical_devices("GPU")
        for index in indices:
            if not 0 <= index < len(present):
                raise InputError(f"--gpus: there is no GPU {index}; TensorFlow sees {len(present)}")
        try:
            tf.config.set_visible_devices([present[index] for index in sorted(set(indices))], "GPU")
        except RuntimeError as error:
            raise InputError("GPUs cannot be chosen once TensorFlow has run an op") from error
    return len(tf.config.get_visible_devices("GPU"))
