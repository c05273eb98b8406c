"""Starts, resumes and trains one phase."""

import dataclasses
import logging
import sys
from typing import Any

import keras
import tensorflow as tf
from tqdm import tqdm

from cbsum_tf.config.settings import PhaseConfig
from cbsum_tf.model.weights import assign_weights
from cbsum_tf.storage.checkpoints import Checkpoint, Progress, read_checkpoint
from cbsum_tf.training import budget
from cbsum_tf.training.batches import distributed_batches
from cbsum_tf.training.errors import TrainingError
from cbsum_tf.training.keras_model import ClosedBookModel
from cbsum_tf.training.optimizers import make_optimizer, optimizer_variables
from cbsum_tf.training.plan import Plan
from cbsum_tf.training.supervisor import Run, Supervisor

_log = logging.getLogger(__name__)


def build_model(plan: Plan, progress: Progress, run: Run) -> ClosedBookModel:
    """Returns a compiled model for the phase, with weights initialised from the seed."""
    keras.utils.set_random_seed(plan.config.train.seed)
    with run.cluster.strategy.scope():
        model = ClosedBookModel(plan.config, plan.vocabulary, progress.phase, progress.use_coverage)
        model.compile(make_optimizer(plan.config.phase(progress.phase)), jit_compile=False)
        model.optimizer.build(model.trainable_weights)
    return model


def restore_model(plan: Plan, checkpoint: Checkpoint, run: Run) -> ClosedBookModel:
    """Returns a model in a checkpoint's state. An optimiser of another kind starts fresh."""
    model = build_model(plan, checkpoint.progress, run)
    origin = str(run.folder.path)
    assign_weights(model.named_weights(), checkpoint.weights, origin)
    if checkpoint.optimizer_name == plan.config.phase(model.phase).optimizer:
        assign_weights(optimizer_variables(model), checkpoint.optimizer, origin)
    return model


def start_of(phase: str, ended: Progress, run: Run) -> Checkpoint:
    """Returns the state that `phase` begins in: the best weights so far, at the next batch."""
    step = int(ended.best[ended.phase]["step"])
    best = run.cluster.from_chief(lambda: read_checkpoint(run.folder.checkpoint_at(step).path))
    _log.info("Phase %s starts from the best of %s, at step %d", phase, ended.phase, step)
    progress = dataclasses.replace(
        ended,
        phase=phase,
        use_coverage=ended.use_coverage or phase == "coverage",
        phase_step=0,
        phase_seconds=0.0,
        stale_validations=0,
        skipped_in_a_row=0,
    )
    # Coverage goes on with the same optimiser. RL's gradients are of another scale altogether.
    return best._replace(
        progress=progress, optimizer_name="" if phase == "rl" else best.optimizer_name
    )


def is_complete(plan: Plan, progress: Progress, run: Run) -> bool:
    """Returns whether the phase has ended and its last weights have been validated."""
    phase = budget.in_steps(plan.config, progress.phase, run.data.epoch_size("train"))
    ended = budget.has_ended(phase, progress)
    return ended and progress.validated_step == progress.step and progress.phase in progress.best


def train_phase(
    model: ClosedBookModel,
    progress: Progress,
    run: Run,
    show_progress: bool,
    start_step: int | None = None,
) -> None:
    """Trains until the phase ends, and updates `progress` as it goes.

    Args:
        model: from `build_model` or `restore_model`.
        progress: where the run stands.
        run: its folder, data and devices.
        show_progress: show a progress bar on a terminal.
        start_step: when the phase begins with trained weights, the step that they are from, or 0
            for another model's. They are validated first, so a phase that only harms keeps them.
    """
    phase = budget.in_steps(model.config, progress.phase, run.data.epoch_size("train"))
    supervisor = Supervisor(model, progress, run)
    if start_step is not None:
        supervisor.validate(saved_at=start_step)
        if progress.step == 0:
            supervisor.save()
    if budget.has_ended(phase, progress):  # its budget was lowered while the run was stopped
        supervisor.validate()
        supervisor.save()
    else:
        position = (progress.epoch, progress.offset)
        batches = distributed_batches(
            model, run.data, "train", seed=model.config.train.seed, epochs=None, start=position
        )
        bars = [_ProgressBar(phase, progress)] if show_progress and run.cluster.is_chief else []
        try:
            model.fit(
                batches,
                steps_per_epoch=sys.maxsize,
                callbacks=[supervisor, *bars],
                shuffle=False,
                verbose=0,
            )
        except tf.errors.DataLossError:
            run.data.verify()  # names the shard
            raise
        finally:
            for bar in bars:
                bar.bar.close()
    if progress.phase not in progress.best:
        raise TrainingError(
            f"{run.folder.path}: no validation of {progress.phase} had a finite loss"
        )


class _ProgressBar(keras.callbacks.Callback):
    """Shows steps, speed and time left. Under a time budget, the total is an estimate."""

    def __init__(self, phase: PhaseConfig, progress: Progress) -> None:
        super().__init__()
        self._phase = phase
        self._progress = progress
        self.bar = tqdm(
            desc=progress.phase,
            total=phase.steps,
            initial=progress.phase_step,
            unit=" steps",
            smoothing=0.05,
            mininterval=0.5,
            dynamic_ncols=True,
            disable=None,  # unless standard error is a terminal
        )

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        step = self._progress.phase_step
        if spent := budget.share_spent(self._phase, self._progress):
            self.bar.total = max(round(step / spent), step)
        self.bar.set_postfix_str(f"loss {float(logs['loss']):.3f}", refresh=False)
        self.bar.update(step - self.bar.n)
