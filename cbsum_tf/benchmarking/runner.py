"""Runs the jobs one after another, and gathers their figures."""

import dataclasses
import logging
import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cbsum_tf.benchmarking import floors, machine, workload
from cbsum_tf.benchmarking.names import JOBS
from cbsum_tf.benchmarking.worker import Order
from cbsum_tf.config.loading import load_config
from cbsum_tf.inference.output import save
from cbsum_tf.training.child_process import Child
from data_pipeline import InputError, ReadOptions
from data_pipeline.readers import Paths, as_paths

_GENERATED_PAIRS = 2048

_log = logging.getLogger(__name__)


def benchmark(
    data: Paths | None = None,
    *,
    config: str | os.PathLike[str] = "paper",
    only: Sequence[str] | None = None,
    steps: int = 7,
    read_options: ReadOptions | None = None,
) -> dict[str, Any]:
    """Times each job in a new process, with the command's speed settings.

    Args:
        data: files of pairs, or for the job `bundled` of articles; by default, generated text.
        config: the sizes of the model, by name or file. The job `bundled` has its own.
        only: the jobs to run; by default all.
        steps: how many steps are timed.
        read_options: how to read the files.

    Returns:
        The `machine`, the `config`, the `method`, and under `jobs` each one's `seconds`, rows
        `per_second` and `peak_gb`. Those with matrix products add the `floor_multiple` and the
        `gflops` behind it, and training adds `compile_seconds`.
    """
    if unknown := [name for name in only or () if name not in JOBS]:
        raise InputError(f"no job {unknown[0]!r}; there are {', '.join(JOBS)}")
    if steps < 1:
        raise InputError(f"--steps must be at least 1, not {steps}")
    load_config(config)
    wanted = only or JOBS
    jobs: dict[str, Any] = {}
    with tempfile.TemporaryDirectory(prefix="cbsum-") as folder:
        given, generated = [*map(str, as_paths(data or []))], Path(folder, "generated.jsonl")
        needs_pairs = set(wanted) != {"bundled"}
        if needs_pairs and not given:
            save(workload.generated_pairs(_GENERATED_PAIRS), generated, "jsonl")
        options = dataclasses.asdict(read_options or ReadOptions())
        runs = 4 if "prepare" in wanted else 1
        for name in JOBS:
            if name in wanted or (name == "prepare" and needs_pairs):
                _log.info("Timing %s" if name in wanted else "Running %s", name)
                files = given or ([] if name == "bundled" else [str(generated)])
                order = Order(name, folder, str(config), steps, files, options, runs)
                found = Child(name, Order.__module__, order._asdict(), Path(folder, "log")).result()
                jobs |= found if name in wanted else {}
    return {
        "machine": machine.describe(),
        "config": str(config),
        "method": floors.FORMULA,
        "jobs": jobs,
    }
