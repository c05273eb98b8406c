"""`train`: carries a run through its phases, from wherever it stands."""

import contextlib
import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cbsum_tf.config.loading import ConfigSource, Overrides, parse_overrides
from cbsum_tf.config.settings import PHASES
from cbsum_tf.model.auxiliary import find_auxiliary_decoder
from cbsum_tf.model.closed_book_model import ClosedBookModel
from cbsum_tf.storage.checkpoints import Checkpoint, Progress
from cbsum_tf.storage.run_folder import RunFolder
from cbsum_tf.storage.stored_model import ModelPath, StoredModel, load_model
from cbsum_tf.training import phases as phase_steps
from cbsum_tf.training.cluster import Cluster
from cbsum_tf.training.interrupts import StopRequest
from cbsum_tf.training.plan import Plan, check_same_run, plan_fine_tuning, plan_new_model
from cbsum_tf.training.run_log import RunLog
from cbsum_tf.training.supervisor import Run
from cbsum_tf.training.warm_start import inherit_encoder, inherit_weights
from data_pipeline import InputError
from data_pipeline.preparation.prepared import PreparedData

_log = logging.getLogger(__name__)


def train(
    config: ConfigSource | Sequence[ConfigSource],
    data: str | os.PathLike[str],
    output: str | os.PathLike[str],
    *,
    overrides: Overrides = (),
    phases: Sequence[str] | None = None,
    steps: int | None = None,
    init: ModelPath | None = None,
    extend_vocabulary: int = 0,
    strategy: str = "mirrored",
    gpus: Sequence[int] | None = None,
    cpu_replicas: int | None = None,
    progress: bool = False,
) -> dict[str, Any]:
    """Trains a run in the folder `output`, or resumes it. It sets Keras's global random seed.

    Args:
        config: what `load_config` takes, or a list of such. An empty list means `small`, or with
            `init` the overlay `fine-tune` on that model's own recipe.
        data: a prepared folder.
        output: the run's folder.
        overrides: as for `load_config`.
        phases: replaces `train.phases`.
        steps: ends each phase after exactly so many steps.
        init: a run or an export to fine-tune.
        extend_vocabulary: with `init`, the most words of `data` to add to its vocabulary.
        strategy: `mirrored`, or `multi_worker_mirrored` with `TF_CONFIG`.
        gpus: the GPUs to use, by index; by default all that are visible.
        cpu_replicas: split the CPU into so many replicas.
        progress: show a progress bar.

    Returns:
        The run's `steps` and `skipped_steps`, and under `best` each phase's best `step` with its
        validation scores.

    Raises:
        InputError: an argument cannot be used.
        TrainingError: the run has diverged, or cannot be saved.
        TrainingInterrupted: Ctrl-C or SIGTERM; the run is saved.
    """
    sources: list[Any] = list(config) if isinstance(config, list | tuple) else [config]
    values = parse_overrides(overrides) | _shorthand(phases, steps)
    if extend_vocabulary < 0 or (extend_vocabulary and init is None):
        raise InputError("--extend-vocabulary needs --init, and a number of words of at least 0")
    prepared = PreparedData(data)
    prepared.shards("train"), prepared.shards("validation")  # refused now, not at first use
    cluster = Cluster(strategy, gpus, cpu_replicas)  # before any op fixes TensorFlow's devices

    parent = None if init is None else cluster.from_chief(lambda: load_model(init))
    if parent is None:
        plan = plan_new_model(sources, values, prepared)
    else:
        plan = plan_fine_tuning(sources, values, prepared, parent, extend_vocabulary)
    if plan.config.loss.closed_book_weight:
        find_auxiliary_decoder(plan.config.model.auxiliary_decoder)
    if plan.config.train.fixed_encoder and not (plan.config.train.encoder_from or parent):
        raise InputError(
            "train.fixed_encoder needs a trained encoder: --set train.encoder_from=RUN"
        )
    _log.info("Devices: %s", cluster)

    folder = RunFolder(Path(output))
    with contextlib.ExitStack() as stack:
        cluster.from_chief(lambda: stack.enter_context(folder.lock()))
        resumed = cluster.from_chief(lambda: _open(folder, plan, prepared))
        log = None
        if cluster.is_chief:
            step = resumed.progress.step if resumed else 0
            log = stack.enter_context(contextlib.closing(RunLog(folder.path, step)))
        run = Run(folder, prepared, cluster, stack.enter_context(StopRequest()), log)
        ended = _train_phases(plan, run, resumed, parent, progress)
    return {"steps": ended.step, "skipped_steps": ended.skipped_steps, "best": ended.best}


def _shorthand(phases: Sequence[str] | None, steps: int | None) -> dict[str, Any]:
    values: dict[str, Any] = {} if phases is None else {"train.phases": phases}
    if steps is not None:
        if steps < 1:
            raise InputError(f"--steps must be at least 1, not {steps}")
        for name in PHASES:
            values |= {f"{name}.steps": steps, f"{name}.minutes": None, f"{name}.patience": None}
    return values


def _open(folder: RunFolder, plan: Plan, data: PreparedData) -> Checkpoint | None:
    """Describes the run in its folder, and returns the checkpoint to resume from, if any."""
    resumed = None
    if folder.checkpoints():
        check_same_run(plan, Plan(*folder.description()), str(folder.path))
        resumed = folder.newest(set_damaged_aside=True)
    if resumed is not None:
        progress = resumed.progress
        for name in PHASES[: PHASES.index(progress.phase)]:
            if name in plan.config.train.phases and name not in progress.best:
                raise InputError(
                    f"{folder.path}: has reached the phase {progress.phase} without {name}, and "
                    "cannot go back; start another run with --init"
                )
        _log.info("Resuming at step %d, in the phase %s", progress.step, progress.phase)
    sizes = {
        name: {"count": split["count"]}
        | {key: split[key]["mean"] for key in ("article_tokens", "summary_tokens")}
        for name, split in data.report["splits"].items()
    }
    folder.describe(*plan, sizes)
    return resumed


def _train_phases(
    plan: Plan, run: Run, resumed: Checkpoint | None, parent: StoredModel | None, show: bool
) -> Progress:
    wanted = plan.config.train.phases
    if resumed is None:
        use_coverage = wanted[0] == "coverage" or (parent is not None and parent.use_coverage)
        progress = Progress(wanted[0], use_coverage)
        phase_steps.train_phase(_first_model(plan, progress, run, parent), progress, run, show)
    else:
        progress = resumed.progress
        # A phase that is no longer asked for needs only a best checkpoint for the next to start.
        is_passed = progress.phase not in wanted and progress.phase in progress.best
        if not (is_passed or phase_steps.is_complete(plan, progress)):
            phase_steps.train_phase(
                phase_steps.restore_model(plan, resumed, run), progress, run, show
            )
    for name in PHASES[PHASES.index(progress.phase) + 1 :]:
        if name in wanted:
            start = phase_steps.start_of(name, progress, run)
            progress = start.progress
            phase_steps.train_phase(
                phase_steps.restore_model(plan, start, run), progress, run, show
            )
    return progress


def _first_model(
    plan: Plan, progress: Progress, run: Run, parent: StoredModel | None
) -> ClosedBookModel:
    model = phase_steps.build_model(plan, progress, run)
    if parent is not None:
        inherit_weights(model, parent)
    if source := plan.config.train.encoder_from:
        inherit_encoder(model, run.cluster.from_chief(lambda: load_model(source)))
    _log.info(
        "%s parameters. Vocabulary of %s; %.1f%% of the training text's words are unknown to it",
        f"{model.count_params():,}",
        f"{len(plan.vocabulary):,}",
        100 * run.data.unknown_share(plan.vocabulary),
    )
    return model
