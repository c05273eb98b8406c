"""One job, in a process of its own, so that its peak memory is its own."""

from pathlib import Path
from typing import Any, NamedTuple

from cbsum_tf.benchmarking.names import TRAINING
from cbsum_tf.training.child_process import serve
from data_pipeline import ReadOptions


class Order(NamedTuple):
    """What a worker is to do. The job `prepare` writes the data that the later jobs read."""

    job: str
    folder: str
    config: str
    steps: int
    files: list[str]
    read_options: dict[str, Any]
    prepare_runs: int


def _figures(order: Order) -> dict[str, Any]:
    options = ReadOptions(**order.read_options)
    if order.job == "bundled":  # it must run before `import tensorflow`, as it does for users
        from cbsum_tf.benchmarking.bundled_job import time_bundled

        return time_bundled(order.files, options, Path(order.folder), min(order.steps, 3))
    from cbsum_tf.benchmarking import data_jobs, decoding_job, machine, training_job
    from data_pipeline.preparation.prepared import PreparedData

    name, data = order.job, Path(order.folder, "data")
    if name == "prepare":
        found = {name: data_jobs.time_preparing(order.files, options, data, order.prepare_runs)}
    elif name == "pipeline":
        found = {name: data_jobs.time_pipeline(PreparedData(data), order.steps)}
    elif name == "decode":
        export = Path(order.folder, "export")
        found = decoding_job.time_decoding(PreparedData(data), order.config, export, order.steps)
    else:
        job = TRAINING[name]
        found = {
            name: training_job.time_training(PreparedData(data), order.config, job, order.steps)
        }
    return {job: figures | {"peak_gb": machine.peak_gb()} for job, figures in found.items()}


if __name__ == "__main__":
    serve(lambda **order: _figures(Order(**order)))
