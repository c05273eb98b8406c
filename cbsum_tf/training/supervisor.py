"""The callback that counts, logs, validates, saves and ends a phase."""

import logging
import math
import signal
import threading
import time
from types import FrameType
from typing import Any, NamedTuple, Self

import keras
import numpy as np

from cbsum_tf.storage.checkpoints import Checkpoint, Progress
from cbsum_tf.storage.run_folder import RunFolder
from cbsum_tf.training import budget
from cbsum_tf.training.cluster import Cluster
from cbsum_tf.training.errors import TrainingError, TrainingInterrupted
from cbsum_tf.training.keras_model import ClosedBookModel
from cbsum_tf.training.optimizers import optimizer_variables
from cbsum_tf.training.run_log import RunLog
from cbsum_tf.training.validation import Validator, exported_loss, monitored_score
from data_pipeline.dataset import Position
from data_pipeline.preparation.prepared import PreparedData

_log = logging.getLogger(__name__)


class StopRequest:
    """A context in which the first Ctrl-C or SIGTERM only sets `signal_number`.

    The supervisor then saves after the current step. A second signal has its usual effect.
    """

    def __init__(self) -> None:
        self.signal_number = 0
        self._previous_handlers: dict[int, Any] = {}

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                self._previous_handlers[number] = signal.signal(number, self._record)
        return self

    def __exit__(self, *_: object) -> None:
        while self._previous_handlers:
            signal.signal(*self._previous_handlers.popitem())

    def _record(self, number: int, _: FrameType | None) -> None:
        self.signal_number = number
        self.__exit__()
        _log.info("Saving after this step. Interrupt again to stop at once.")


class Run(NamedTuple):
    """The folder, data, devices and log that all phases of a run use."""

    folder: RunFolder
    data: PreparedData
    cluster: Cluster
    stop_request: StopRequest
    log: RunLog | None  # only the chief has one


class Supervisor(keras.callbacks.Callback):
    """Keeps `progress` up to date through one phase of `model.fit`, on every worker alike."""

    def __init__(self, model: ClosedBookModel, progress: Progress, run: Run) -> None:
        super().__init__()
        self.set_model(model)
        self._progress = progress
        self._run = run
        self._settings = model.config.train
        self._epoch_size = run.data.epoch_size("train")
        self._phase = budget.in_steps(model.config, progress.phase, self._epoch_size)
        self._validator = Validator(model, run.data, run.cluster)
        self._clock = time.monotonic()
        self._skipped_since_reset = 0

    def on_train_batch_begin(self, batch: int, logs: Any = None) -> None:
        """Sets the learning rate."""
        if self._phase.decay != "none":
            self.model.optimizer.learning_rate = budget.learning_rate(self._phase, self._progress)

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        """Counts the step, and logs, validates, saves or stops when that is due."""
        progress = self._progress
        self._count_step(round(float(logs["skipped_steps"])))
        signal_number = self._synchronize()
        validates = progress.phase_step % self._phase.validate_every == 0
        validates |= budget.has_ended(self._phase, progress)
        saves = progress.phase_step % self._settings.checkpoint_every == 0
        if validates or progress.phase_step % self._settings.log_every == 0:
            self._log_means(logs)
        if validates:
            self.validate()
        if validates or saves or signal_number:
            self.save()
        if signal_number:
            raise TrainingInterrupted(
                f"{self._run.folder.path}: saved at step {progress.step}; the same command resumes",
                signal_number,
            )
        self.model.stop_training = budget.has_ended(self._phase, progress)

    def validate(self, saved_at: int | None = None) -> None:
        """Validates the current weights, and records them if they are the phase's best.

        Args:
            saved_at: the step of the checkpoint that holds these weights, if it is an earlier one.
        """
        progress, config = self._progress, self.model.config
        scores, examples = self._validator()
        scores = scores | {"exported_loss": exported_loss(scores, config)}
        self._reset_means()
        best = progress.best.get(progress.phase)
        to_beat = monitored_score(best, config, progress.phase) if best else -math.inf
        improves = monitored_score(scores, config, progress.phase) > to_beat
        if improves:
            step = progress.step if saved_at is None else saved_at
            place = {"step": step, "phase_step": progress.phase_step}
            progress.best[progress.phase] = place | scores
        progress.stale_validations = 0 if improves else progress.stale_validations + 1
        progress.validated_step = progress.step
        if self._run.log:
            self._run.log.scalars("validation", progress.phase, progress.step, scores)
            self._run.log.examples(progress.step, examples)
            role = "best" if progress.phase_step else "start"
            _log.info(
                "Step %d: validation loss %.3f, ROUGE %.2f / %.2f / %.2f%s",
                progress.step,
                *(scores[name] for name in ("exported_loss", "rouge1", "rouge2", "rougeL")),
                f", the {role} of {progress.phase}" if improves else "",
            )

    def save(self) -> None:
        """Writes a checkpoint on the chief."""
        self._run.cluster.from_chief(self._write_checkpoint)

    def _write_checkpoint(self) -> None:
        weights, optimizer = (
            {name: variable.numpy() for name, variable in variables.items()}
            for variables in (self.model.named_weights(), optimizer_variables(self.model))
        )
        for name, array in (weights | optimizer).items():
            if not np.isfinite(array).all():
                raise self._divergence(f"{name} is no longer finite, so it was not saved")
        checkpoint = Checkpoint(self._progress, weights, self._phase.optimizer, optimizer)
        try:
            self._run.folder.save(checkpoint, self._settings.keep_checkpoints)
        except OSError as error:
            raise TrainingError(
                f"{error.filename or self._run.folder.path}: {error.strerror}. The earlier "
                "checkpoints are whole; make room, and the same command resumes"
            ) from error

    def _divergence(self, cause: str) -> TrainingError:
        return TrainingError(
            f"{self._run.folder.path}, step {self._progress.step}: {cause}. Lower "
            f"{self._progress.phase}.learning_rate; the run resumes from its last checkpoint"
        )

    def _count_step(self, skipped_since_reset: int) -> None:
        progress = self._progress
        progress.step += 1
        progress.phase_step += 1
        progress.epoch, progress.offset = Position(progress.epoch, progress.offset).after_batch(
            self._settings.batch_size, self._epoch_size
        )
        skipped = skipped_since_reset > self._skipped_since_reset
        self._skipped_since_reset = skipped_since_reset
        progress.skipped_steps += skipped
        progress.skipped_in_a_row = progress.skipped_in_a_row + 1 if skipped else 0
        if progress.skipped_in_a_row >= self._settings.max_skipped_steps:
            raise self._divergence(
                f"{progress.skipped_in_a_row} steps in a row had a non-finite loss or gradient"
            )

    def _synchronize(self) -> int:
        """Adds the chief's elapsed time to the phase, and returns any worker's stop signal."""
        cluster, own_signal = self._run.cluster, self._run.stop_request.signal_number
        earlier, self._clock = self._clock, time.monotonic()
        seconds, signals, signalled = cluster.total(
            np.array([(self._clock - earlier) * cluster.is_chief, own_signal, own_signal > 0])
        )
        self._progress.phase_seconds += float(seconds)
        return own_signal or round(signals / max(signalled, 1))

    def _log_means(self, logs: dict[str, Any]) -> None:
        if self._run.log:
            values = {name: float(value) for name, value in logs.items()}
            values["skipped_steps"] = self._progress.skipped_steps
            values["learning_rate"] = float(self.model.optimizer.learning_rate.numpy())
            self._run.log.scalars("train", self._progress.phase, self._progress.step, values)
        self._reset_means()

    def _reset_means(self) -> None:
        self.model.reset_metrics()
        self._skipped_since_reset = 0
