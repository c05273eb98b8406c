"""`train`: starts or resumes a run, and takes it through its phases."""

import contextlib
import logging
import os
from collections.abc import Sequence
from typing import Any

from cbsum_tf.config.loading import ConfigSource, Overrides, parse_overrides
from cbsum_tf.config.settings import PHASES, Config
from cbsum_tf.metrics.rouge import NAMES
from cbsum_tf.model.auxiliary import find_auxiliary_decoder
from cbsum_tf.storage.checkpoints import Checkpoint, Progress
from cbsum_tf.storage.run_folder import RunFolder
from cbsum_tf.storage.stored_model import ModelPath, StoredModel, load_model
from cbsum_tf.training import phases as phase_steps
from cbsum_tf.training import provenance
from cbsum_tf.training.cluster import Cluster
from cbsum_tf.training.keras_model import ClosedBookModel
from cbsum_tf.training.plan import Plan, check_same_run, plan_fine_tuning, plan_new_model
from cbsum_tf.training.run_log import RunLog
from cbsum_tf.training.supervisor import Run, StopRequest
from cbsum_tf.training.validation import STYLES, exported_loss, rouge_in_style
from cbsum_tf.training.warm_start import inherit_encoder, inherit_weights, inherit_word_vectors
from data_pipeline import InputError
from data_pipeline.locations import local_path
from data_pipeline.preparation.locking import reading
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
    compare_styles: bool = False,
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
        compare_styles: end by measuring validation ROUGE in both styles, as the command does.
        progress: show a progress bar, if standard error is a terminal.

    Returns:
        The run's `steps` and `skipped_steps`, and under `best` each phase's best `step` with its
        validation scores. A `phase_step` of 0 there means that the phase did not improve on the
        weights that it started with. With `compare_styles`, also the model's own `style`, and under
        `styles` its ROUGE in the `faithful` and in the `free` one.

    Raises:
        InputError: an argument cannot be used.
        TrainingError: the run has diverged, or cannot be saved.
        TrainingInterrupted: Ctrl-C or SIGTERM; the run is saved.
    """
    sources: list[Any] = list(config) if isinstance(config, list | tuple) else [config]
    values = parse_overrides(overrides) | _shorthand(phases, steps)
    if extend_vocabulary < 0 or (extend_vocabulary and init is None):
        raise InputError("--extend-vocabulary needs --init, and a number of words of at least 0")
    folder = RunFolder(local_path(output, "a run"))

    with reading(data), contextlib.ExitStack() as stack:
        prepared = PreparedData(data)
        prepared.shards("train"), prepared.shards("validation")  # refused now, not at first use
        cluster = Cluster(strategy, gpus, cpu_replicas)  # before any op fixes TensorFlow's devices
        stack.enter_context(cluster.reporting_lost_workers())
        parent = None if init is None else cluster.from_chief(lambda: load_model(init))
        plan = _plan(sources, values, prepared, parent, extend_vocabulary)
        _log.info("Devices: %s", cluster)
        cluster.from_chief(lambda: stack.enter_context(folder.lock()))
        resumed = cluster.from_chief(lambda: _resume(folder, plan))
        source = plan.config.train.encoder_from
        encoder = cluster.from_chief(lambda: load_model(source)) if source and not resumed else None
        cluster.from_chief(lambda: _describe(folder, plan, prepared, resumed, parent or encoder))
        resumed_step = resumed.progress.step if resumed else -1
        log = None
        if cluster.is_chief:
            log = RunLog(folder.path, resumed.progress if resumed else None)
            stack.callback(log.close)
        with StopRequest() as stop_request:
            run = Run(folder, prepared, cluster, stop_request, log)
            ended = _train_phases(plan, run, resumed, parent, encoder, progress)
        best = {
            phase: scores | {"exported_loss": exported_loss(scores, plan.config)}
            for phase, scores in ended.best.items()
        }
        report = {"steps": ended.step, "skipped_steps": ended.skipped_steps, "best": best}
        if compare_styles:
            # Scores from before a resumption may be of other decoding settings.
            known = best[ended.phase] if best[ended.phase]["step"] > resumed_step else None
            report |= cluster.from_chief(lambda: _both_styles(run, plan.config, known))
    return report


def _plan(
    sources: Sequence[ConfigSource],
    overrides: dict[str, Any],
    data: PreparedData,
    parent: StoredModel | None,
    new_words: int,
) -> Plan:
    """Returns the run's config and vocabulary, and refuses settings that cannot be trained."""
    if parent is None:
        plan = plan_new_model(sources, overrides, data)
    else:
        plan = plan_fine_tuning(sources, overrides, data, parent, new_words)
    if plan.config.loss.closed_book_weight:
        find_auxiliary_decoder(plan.config.model.auxiliary_decoder)
    if plan.config.train.fixed_encoder and not (plan.config.train.encoder_from or parent):
        raise InputError(
            "train.fixed_encoder needs a trained encoder: --set train.encoder_from=RUN"
        )
    return plan


def _shorthand(phases: Sequence[str] | None, steps: int | None) -> dict[str, Any]:
    """Returns the settings that `--phases` and `--steps` stand for."""
    values: dict[str, Any] = {} if phases is None else {"train.phases": phases}
    if steps is not None:
        if steps < 1:
            raise InputError(f"--steps must be at least 1, not {steps}")
        for name in PHASES:
            values |= {f"{name}.{limit}": None for limit in ("epochs", "minutes", "patience")}
            values[f"{name}.steps"] = steps
    return values


def _resume(folder: RunFolder, plan: Plan) -> Checkpoint | None:
    """Returns the checkpoint to resume from, if any. Refuses a plan that does not fit the run."""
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
    return resumed


def _describe(
    folder: RunFolder,
    plan: Plan,
    data: PreparedData,
    resumed: Checkpoint | None,
    base: StoredModel | None,
) -> None:
    """Writes the run's config, vocabulary and origin. Refuses to resume on other data."""
    origin = provenance.describe_data(data)
    if resumed is None:
        origin["base"] = base and provenance.describe_base(base)
    else:
        stored = folder.origin()
        provenance.check_same_data(stored, origin, str(folder.path), str(data.path))
        origin["base"] = stored.get("base")
        progress = resumed.progress
        _log.info("Resuming at step %d, in the phase %s", progress.step, progress.phase)
    folder.describe(plan.config, plan.vocabulary, origin)


def _train_phases(
    plan: Plan,
    run: Run,
    resumed: Checkpoint | None,
    parent: StoredModel | None,
    encoder: StoredModel | None,
    show: bool,
) -> Progress:
    wanted = plan.config.train.phases
    if resumed is None:
        use_coverage = wanted[0] == "coverage" or (parent is not None and parent.use_coverage)
        progress = Progress(wanted[0], use_coverage)
        model = _first_model(plan, progress, run, parent, encoder)
        phase_steps.train_phase(model, progress, run, show, None if parent is None else 0)
    else:
        progress = resumed.progress
        # A phase that is no longer asked for needs only a best checkpoint for the next to start.
        is_passed = progress.phase not in wanted and progress.phase in progress.best
        if not (is_passed or phase_steps.is_complete(plan, progress, run)):
            phase_steps.train_phase(
                phase_steps.restore_model(plan, resumed, run), progress, run, show
            )
    for name in PHASES[PHASES.index(progress.phase) + 1 :]:
        if name in wanted:
            start_step = int(progress.best[progress.phase]["step"])
            start = phase_steps.start_of(name, progress, run)
            progress = start.progress
            model = phase_steps.restore_model(plan, start, run)
            phase_steps.train_phase(model, progress, run, show, start_step)
    return progress


def _first_model(
    plan: Plan,
    progress: Progress,
    run: Run,
    parent: StoredModel | None,
    encoder: StoredModel | None,
) -> ClosedBookModel:
    model = phase_steps.build_model(plan, progress, run)
    if parent is not None:
        inherit_weights(model, parent)
    elif plan.config.train.word_vectors:
        inherit_word_vectors(model, plan.config.train.word_vectors)
    if encoder is not None:
        inherit_encoder(model, encoder)
    _log.info(
        "%s parameters. Vocabulary of %s; %.1f%% of the training text's words are unknown to it",
        f"{model.count_params():,}",
        f"{len(plan.vocabulary):,}",
        100 * run.data.unknown_share(plan.vocabulary),
    )
    return model


def _both_styles(run: Run, config: Config, known: dict[str, float] | None) -> dict[str, Any]:
    """Measures the run's result in both styles. `known` are its scores in its own style."""
    model = load_model(run.folder.path)
    own = "faithful" if config.decode.no_splices else "free"
    styles = {
        style: {name: known[name] for name in NAMES}
        if known and style == own
        else rouge_in_style(model, run.data, style)
        for style in STYLES
    }
    return {"style": own, "styles": styles}
