"""Finds the jobs that are left, and runs them."""

import logging
import os
import time
from collections.abc import Container, Mapping, Sequence

import tensorflow as tf

from cbsum_tf.benchmarking.machine import usable_cores
from cbsum_tf.studies.folder import StudyFolder
from cbsum_tf.studies.jobs import Grid, Job
from cbsum_tf.studies.worker import Order
from cbsum_tf.training.child_process import Child
from cbsum_tf.training.errors import TrainingError
from data_pipeline import InputError

_POLL_SECONDS = 0.2

_log = logging.getLogger(__name__)


def jobs_left(grid: Grid, folder: StudyFolder | None, inputs: Container[str]) -> list[Job]:
    """Returns the jobs with no current result that `inputs` allow, and those that they need."""
    left: set[Job] = set()

    def is_done(job: Job, with_product: bool) -> bool:
        product = folder and with_product and folder.product(job)
        return bool(
            folder and folder.result_path(job).exists() and (not product or product.exists())
        )

    def missing(job: Job, with_product: bool) -> list[Job]:
        if is_done(job, with_product):
            return []
        return [job, *(earlier for need in job.needs.values() for earlier in missing(need, True))]

    for seeds in grid.measures.values():
        for job in seeds.values():
            chain = missing(job, False)
            if all(link.input is None or link.input in inputs for link in chain):
                left.update(chain)
    return [job for job in grid.jobs if job in left]


def slots(count: int) -> list[dict[str, str]]:
    """Returns an environment for each of `count` parallel jobs: a GPU, or a share of the cores."""
    if count < 1:
        raise InputError(f"--jobs must be at least 1, not {count}")
    if count == 1:
        return [{}]
    if gpus := len(tf.config.list_physical_devices("GPU")):
        if count > gpus:
            raise InputError(f"--jobs runs one job a GPU, and TensorFlow sees {gpus}, not {count}")
        visible = os.environ.get("CUDA_VISIBLE_DEVICES")
        names = visible.split(",") if visible else list(map(str, range(gpus)))
        return [{"CUDA_VISIBLE_DEVICES": name.strip()} for name in names[:count]]
    return [{"TF_NUM_INTRAOP_THREADS": str(max(usable_cores() // count, 1))}] * count


def run_jobs(
    jobs: Sequence[Job],
    folder: StudyFolder,
    free: list[dict[str, str]],
    data: str,
    inputs: Mapping[str, list[str]],
    imports: list[str],
) -> list[Exception]:
    """Runs the jobs in order, and returns their errors. Jobs that need a failed one are skipped."""
    waiting, unfinished = list(jobs), set(jobs)
    running: dict[Job, tuple[Child, dict[str, str]]] = {}
    errors: list[Exception] = []

    def start(job: Job, slot: dict[str, str]) -> Child:
        _log.info("%d/%d  %s", jobs.index(job) + 1, len(jobs), job.name)
        places = {"data": data, "inputs": inputs, "product": str(folder.product(job))}
        needs = {role: str(folder.product(need)) for role, need in job.needs.items()}
        order = Order(job.kind, places | {"file": job.file}, job.settings | needs, imports)
        return Child(job.name, Order.__module__, order._asdict(), folder.log(job), slot)

    try:
        while True:
            for job in [job for job in waiting if unfinished.isdisjoint(job.needs.values())]:
                if free:
                    waiting.remove(job)
                    running[job] = start(job, free[0]), free.pop(0)
            if not running:
                return errors
            time.sleep(_POLL_SECONDS)
            for job in [job for job, (child, _) in running.items() if child.has_ended()]:
                child, slot = running.pop(job)
                free.append(slot)
                try:
                    folder.save(job, child.result())
                    unfinished.remove(job)
                except (InputError, TrainingError) as error:
                    _log.warning(
                        "%s (see %s); going on with the other jobs", error, folder.log(job)
                    )
                    errors.append(error)
    finally:
        for child, _ in running.values():
            child.ask_to_stop()
        for child, _ in running.values():
            child.stop()
