"""`study`: plans a grid of runs, does what is left of it, and writes the tables."""

import logging
import os
from collections.abc import Sequence
from typing import Any

from cbsum_tf.analysis.squad import read_squad
from cbsum_tf.metrics.meteor import Meteor
from cbsum_tf.model.auxiliary import find_auxiliary_decoder
from cbsum_tf.studies import scheduler
from cbsum_tf.studies.design import StudySource, load_design
from cbsum_tf.studies.estimate import estimate_seconds
from cbsum_tf.studies.folder import StudyFolder
from cbsum_tf.studies.jobs import INPUTS, Grid, Job
from cbsum_tf.studies.report import PAGE_NAME, write_report
from cbsum_tf.training.plugins import import_plugin
from data_pipeline import InputError
from data_pipeline.inputs import read_pairs
from data_pipeline.locations import local_path
from data_pipeline.preparation.locking import reading
from data_pipeline.preparation.prepared import PreparedData
from data_pipeline.readers import Paths, as_paths, find_files

_log = logging.getLogger(__name__)


def study(
    config: StudySource | Sequence[StudySource],
    data: str | os.PathLike[str] | None = None,
    output: str | os.PathLike[str] | None = None,
    *,
    jobs: int = 1,
    dry_run: bool = False,
    tables_only: bool = False,
    duc: Paths | None = None,
    questions: Paths | None = None,
    squad: Paths | None = None,
    imports: Sequence[str] = (),
) -> dict[str, Any]:
    """Runs a study in the folder `output`, or resumes it. Each job has a process of its own.

    Args:
        config: `paper`, `small`, `claim`, a study file, or a list of these that override in order.
        data: a prepared folder, with a test split if a table needs one.
        output: the study's folder.
        jobs: how many run at one time: one a GPU, or else on a share of the cores each.
        dry_run: only plan. This needs neither `data` nor `output`.
        tables_only: only write the tables of the results so far. This needs no `data`.
        duc: DUC-2002, for Table 3.
        questions: the cloze `.question` files, for Table 9.
        squad: a SQuAD file, for Table 9.
        imports: modules or `.py` files that register auxiliary decoders.

    Returns:
        The `plan`, with the `name`, `kind` and estimated `seconds` of each job that was left, and
        their sum `seconds`. Unless it is a dry run, also the `tables` by number, and their `page`.

    Raises:
        InputError: an argument cannot be used.
        TrainingError: a job failed. The others have run, and the tables are written.
    """
    design = load_design([config] if isinstance(config, str | os.PathLike) else config)
    grid = Grid(design, list(filter(None, map(import_plugin, imports))))
    if dry_run and tables_only:
        raise InputError("--dry-run and --tables-only exclude each other")
    if not dry_run and (output is None or (data is None and not tables_only)):
        raise InputError(f"a study needs --output{' and --data' * (not tables_only)}")
    given = dict(zip(INPUTS, (duc, questions, squad), strict=True))
    inputs = {name: list(map(str, as_paths(paths))) for name, paths in given.items() if paths}
    prepared = None if data is None else PreparedData(data)
    folder = None if output is None else StudyFolder(local_path(output, "a study"))
    if folder and prepared:
        folder.check_data(prepared)
    if folder and tables_only and not folder.exists():
        raise InputError(f"{output}: is not a study's folder")
    slots = scheduler.slots(jobs)

    left = scheduler.jobs_left(grid, folder, inputs)
    plan = [
        {"name": j.name, "kind": j.kind, "seconds": estimate_seconds(j, prepared)} for j in left
    ]
    report: dict[str, Any] = {"plan": plan, "seconds": sum(job["seconds"] for job in plan)}
    if dry_run or folder is None:
        return report
    errors = []
    if prepared and not tables_only:
        _check_needs(left, prepared, inputs)
        with reading(prepared.path), folder.lock(prepared):
            _log.info("%s", describe_plan(report))
            errors = scheduler.run_jobs(left, folder, slots, str(data), inputs, list(imports))
    report |= {"tables": write_report(grid, folder), "page": str(folder.path / PAGE_NAME)}
    if errors:
        raise errors[0]
    return report


def describe_plan(report: dict[str, Any]) -> str:
    """Returns the jobs that are left and their estimated times, as text."""
    plan = report["plan"]
    lines = [f"{_duration(job['seconds']):>9}  {job['kind']:<8}  {job['name']}" for job in plan]
    total = f"{len(plan)} jobs to run, in about {_duration(report['seconds'])} on this CPU."
    return "\n".join([*lines, total if plan else "No job is left to run."])


def _duration(seconds: float) -> str:
    units = (("days", 86_400), ("h", 3600), ("min", 60))
    name, size = next((unit for unit in units if seconds >= 2 * unit[1]), ("s", 1))
    return f"{seconds / size:.{1 if size > 60 else 0}f} {name}"


def _check_needs(jobs: Sequence[Job], data: PreparedData, inputs: dict[str, list[str]]) -> None:
    """Checks the jobs' inputs now, so that none fails on them hours later."""
    for job in jobs:
        if job.settings.get("articles") in ("validation", "test"):
            data.shards(job.settings["articles"])
        if head := job.settings.get("changes", {}).get("model.auxiliary_decoder"):
            find_auxiliary_decoder(head)
    if any(job.settings.get("meteor") for job in jobs):
        try:
            Meteor()
        except InputError as error:
            raise InputError(f"{error}. Or give the study `meteor: false`") from error
    checks: dict[str, Any] = {"duc": read_pairs, "questions": find_files, "squad": read_squad}
    for name, paths in inputs.items():
        checks[name](paths)
