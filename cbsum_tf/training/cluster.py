"""The devices and workers that a run uses, and the communication between workers."""

import contextlib
import json
import logging
import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
import tensorflow as tf
from official.common import distribute_utils

from cbsum_tf.training import messages
from cbsum_tf.training.errors import TrainingError
from data_pipeline import InputError

STRATEGIES = ("mirrored", "multi_worker_mirrored")

# What a collective op raises when a peer has died, restarted or never come.
_PEER_ERRORS = (
    tf.errors.UnavailableError,
    tf.errors.AbortedError,
    tf.errors.CancelledError,
    tf.errors.DeadlineExceededError,
)

_Result = TypeVar("_Result")
_log = logging.getLogger(__name__)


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
            self.strategy = self._join_workers(_own_address(), _choose_gpus(gpus))
        elif cpu_replicas is not None:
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

    def _join_workers(self, address: str, gpus: int) -> tf.distribute.Strategy:
        """Starts this worker's server, and waits for the others."""
        # TensorFlow's gRPC server always binds 0.0.0.0, whatever host TF_CONFIG names.
        _log.warning(
            "TensorFlow opens the port of %s on every network interface, without authentication. "
            "Let only the other workers reach it",
            address,
        )
        try:
            with self.reporting_lost_workers():
                return distribute_utils.get_distribution_strategy("multi_worker_mirrored", gpus)
        except tf.errors.UnknownError as error:
            raise InputError(
                f"TF_CONFIG: cannot listen at {address}; is the port in use? ({error.message})"
            ) from error

    @contextlib.contextmanager
    def reporting_lost_workers(self) -> Iterator[None]:
        """Turns the errors that follow another worker's death into one `TrainingError`."""
        try:
            yield
        except _PEER_ERRORS as error:
            if not self._has_workers:
                raise
            raise TrainingError(
                "another worker has stopped or cannot be reached. Start all workers again with the "
                "same command, and the run resumes from its last checkpoint"
            ) from error

    def total(self, values: np.ndarray) -> np.ndarray:
        """Sums `values` over the workers, which must all call this at the same point."""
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
        outcome: Any = None
        if self.is_chief:
            try:
                outcome = action()
            except messages.SENT_ERRORS as error:
                outcome = error
            message = messages.encode(outcome)
        # The others add zeros, so the sum over workers is a broadcast.
        size = int(self.total(np.array([len(message)]))[0])
        words = self.total(np.frombuffer(message.ljust(size + -size % 8, b"\0"), np.int64))
        if not self.is_chief:
            outcome = messages.decode(words.tobytes()[:size])
        if isinstance(outcome, Exception):
            raise outcome
        return outcome


def _own_address() -> str:
    """Returns this worker's host and port from `TF_CONFIG`."""
    try:
        settings = json.loads(os.environ["TF_CONFIG"])
        return settings["cluster"][settings["task"]["type"]][int(settings["task"]["index"])]
    except (LookupError, TypeError, ValueError) as error:
        raise InputError(
            "multi_worker_mirrored needs TF_CONFIG to name the cluster and this task, as in "
            '{"cluster": {"worker": ["a:2222", "b:2222"]}, "task": {"type": "worker", "index": 0}} '
            f"({type(error).__name__}: {error})"
        ) from error


def _split_cpu(count: int) -> list[str]:
    """Returns the names of `count` logical CPUs. Hides the GPUs, or ops would be placed there."""
    if count < 1:
        raise InputError(f"--cpu-replicas must be at least 1, not {count}")
    _choose_gpus([])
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
    """Makes only these GPUs visible, or leaves all with None. Returns the number visible."""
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
