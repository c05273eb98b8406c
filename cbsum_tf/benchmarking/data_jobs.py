"""Times `prepare` and the input pipeline. Neither has matrix products, so neither has a floor."""

import statistics
from pathlib import Path
from typing import Any

from cbsum_tf.benchmarking import machine, workload
from cbsum_tf.config.loading import load_config
from data_pipeline.preparation.prepare import prepare
from data_pipeline.preparation.prepared import PreparedData
from data_pipeline.readers import ReadOptions

_ENOUGH_SECONDS = 30  # a run that long needs no warm-up and no repeat
_BATCHES = 128


def time_preparing(
    files: list[str], options: ReadOptions, output: Path, runs: int
) -> dict[str, Any]:
    """Prepares `output`, up to `runs` times."""
    times: list[float] = []
    while len(times) < runs and sum(times) < _ENOUGH_SECONDS:
        times.append(
            machine.seconds(
                lambda: prepare(files, output, validation_fraction=0, read_options=options)
            )
        )
    taken, count = statistics.median(times[1:] or times), PreparedData(output).count("train")
    return {"seconds": taken, "per_second": count / taken, "count": count}


def time_pipeline(data: PreparedData, steps: int) -> dict[str, Any]:
    """Reads the batches of `small`. The seconds are per batch."""
    config = load_config("small")
    stream = iter(workload.training_batches(data, workload.full_vocabulary(data, config), config))

    def read() -> None:
        for _ in range(_BATCHES):
            next(stream)

    # The mean, since only some of the rounds refill the shuffle buffer.
    taken = statistics.fmean([machine.seconds(read) for _ in range(1 + steps)][1:]) / _BATCHES
    return {"seconds": taken, "per_second": config.train.batch_size / taken}
