"""Estimates the jobs' times on this CPU from their matrix products; see docs/performance.md."""

import functools
import time
from typing import Any

import numpy as np

from cbsum_tf.benchmarking.floors import Floors
from cbsum_tf.config.loading import load_config
from cbsum_tf.config.settings import Config
from cbsum_tf.studies.jobs import Job
from cbsum_tf.training import budget
from data_pipeline.preparation.prepared import PreparedData

# A job's time divided by that of its matrix products, as measured with `small` and `paper`.
_TRAINING, _SELF_CRITICAL, _SEARCH = 1.8, 2.6, 4.0
_START_SECONDS = 10.0
_OTHER_SECONDS = {"keywords": 60.0, "memory": 10.0}
# CNN/Daily Mail, for a plan without data.
_COUNTS = {"train": 287_000, "validation": 13_368, "test": 11_490, "duc": 567}
_TOKENS = {"article_tokens": 781, "summary_tokens": 56}


@functools.cache
def _product_rate() -> float:
    """Returns the CPU's FLOP/s. It uses NumPy, as TensorFlow would take the jobs' GPU memory."""
    matrix, times = np.ones((2048, 2048), np.float32), []
    for _ in range(3):
        start = time.perf_counter()
        np.matmul(matrix, matrix)
        times.append(time.perf_counter() - start)
    return 2 * len(matrix) ** 3 / min(times)


def estimate_seconds(job: Job, data: PreparedData | None) -> float:
    """Returns the estimated time of a whole job that has all cores to itself."""
    splits: dict[str, Any] = data.report["splits"] if data else {}
    tokens = {name: splits["train"][name]["mean"] for name in _TOKENS} if splits else _TOKENS
    seconds = _OTHER_SECONDS.get(job.kind, 0.0)
    if job.kind == "train":
        pairs = data.epoch_size("train") if data else _COUNTS["train"]
        seconds = _training(load_config(job.settings["changes"]), tokens, pairs)
    elif job.kind == "decode":
        config = load_config(job.needs["model"].settings["changes"], job.settings["changes"])
        articles = job.settings["articles"]
        count = splits[articles]["count"] if articles in splits else _COUNTS[articles]
        seconds = min(count, job.settings["most"] or count) * _decoding(config, tokens)
    return _START_SECONDS + seconds


def _sizes(config: Config, tokens: dict[str, Any]) -> tuple[Floors, np.ndarray, np.ndarray]:
    model = config.model
    return (
        Floors(model, model.vocabulary_size, "coverage" in config.train.phases),
        np.array([min(tokens["article_tokens"], model.max_source_length)]),
        np.array([min(tokens["summary_tokens"], model.max_target_length)]),
    )


def _decoding(config: Config, tokens: dict[str, Any]) -> float:
    floors, source, target = _sizes(config, tokens)
    return _SEARCH * floors.search(source, target, config.decode.beam_size) / _product_rate()


def _training(config: Config, tokens: dict[str, Any], pairs: int) -> float:
    floors, source, target = _sizes(config, tokens)
    name, train = config.train.phases[-1], config.train
    phase = budget.in_steps(config, name, pairs)
    pair = _TRAINING * floors.cross_entropy(
        source, target, 1 + (config.loss.closed_book_weight > 0)
    )
    validation = train.validation_pairs * pair / 3 / _product_rate()
    validation += train.validation_articles * _decoding(config, tokens)
    pair += _SELF_CRITICAL * floors.self_critical(source, target) * (name == "rl")
    step = train.batch_size * pair / _product_rate() + validation / phase.validate_every
    # A phase that only its patience ends lasts at least so long.
    steps = phase.steps or ((phase.patience or 0) + 1) * phase.validate_every
    if phase.minutes and not phase.steps:
        return 60 * phase.minutes
    return min(steps * step, 60 * (phase.minutes or np.inf))
