"""The callback that counts, logs, validates, saves and ends a phase."""

import logging
import math
import time
from typing import Any, NamedTuple

import keras
import numpy as np

from cbsum_tf.model.closed_book_model import ClosedBookModel
from cbsum_tf.storage.checkpoints import Checkpoint, Progress
from cbsum_tf.storage.run_folder import RunFolder
from cbsum_tf.training import budget
from cbsum_tf.training.cluster import Cluster
from cbsum_tf.training.errors import TrainingError, TrainingInterrupted
from cbsum_tf.training.interrupts import StopRequest
from cbsum_tf.training.optimizers import optimizer_variables
from cbsum_tf.training.run_log import RunLog
from cbsum_tf.training.validation import Validator, merit
from data_pipeline.dataset import Position
from data_pipeline.preparation.prepared import PreparedData

_log = logging.getLogger(__name__)


class Run(NamedTuple):
    """What all phases of a run share."""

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
        self._phase = model.config.phase(progress.phase)
        self._validator = Validator(model, run.data, run.cluster)
        self._epoch_size = run.data.epoch_size("train")
        self._clock = time.monotonic()
        self._skipped_since_reset = 0

    def on_train_batch_begin(self, batch: int, logs: Any = None) -> None:
        """Sets the learning rate."""
        if self._phase.decay != "none":
            self.model.optimizer.learning_rate = budget.learning_rate(self._phase, self._progress)

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        """Does whatever is due after a step."""
        progress = self._progress
        self._count_step(round(float(logs["skipped_steps"])))
        signal_number = self._agree_on_time_and_signal()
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

    def validate(self) -> None:
        """Validates the present weights, and notes whether they are the phase's best."""
        progress, monitor = self._progress, self._phase.monitor
        scores, examples = self._validator()
        self._reset_means()
        best = progress.best.get(progress.phase)
        improves = merit(scores, monitor) > (merit(best, monitor) if best else -math.inf)
        if improves:
            progress.best[progress.phase] = {"step": progress.step, **scores}
        progress.stale_validations = 0 if improves else progress.stale_validations + 1
        progress.validated_step = progress.step
        if self._run.log:
            self._run.log.scalars("validation", progress.phase, progress.step, scores)
            self._run.log.examples(progress.step, examples)
            _log.info(
                "Step %d: validation loss %.3f, ROUGE %.2f / %.2f / %.2f%s",
                progress.step,
                *(scores[name] for name in ("loss", "rouge1", "rouge2", "rougeL")),
                f", the best of {progress.phase}" if improves else "",
            )

    def save(self) -> None:
        """Has the chief write a checkpoint."""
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

    def _agree_on_time_and_signal(self) -> int:
        """Goes by the chief's clock, and returns the signal if any worker has had one."""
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
