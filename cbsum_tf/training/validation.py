"""Validation loss and ROUGE, on the same sample of pairs each time."""

import statistics
from typing import NamedTuple

import tensorflow as tf

from cbsum_tf.config.defaults import ARTICLES_PER_CALL
from cbsum_tf.inference.signatures import make_signatures
from cbsum_tf.metrics.rouge import NAMES, mean_rouge
from cbsum_tf.model.closed_book_model import ClosedBookModel
from cbsum_tf.training.batches import distributed_batches
from cbsum_tf.training.cluster import Cluster
from data_pipeline.features import WordIds
from data_pipeline.inputs import evenly_spread
from data_pipeline.preparation.prepared import PreparedData

_EXAMPLES = 4


class Validation(NamedTuple):
    """The scores by name, and a few (summary, reference) pairs to read."""

    scores: dict[str, float]
    examples: list[tuple[str, str]]


def merit(scores: dict[str, float], monitor: str) -> float:
    """The monitored score, such that higher is better."""
    return (
        -scores["loss"] if monitor == "loss" else statistics.fmean(scores[name] for name in NAMES)
    )


class Validator:
    """Validates a model as it trains. Every worker must call it at the same step."""

    def __init__(self, model: ClosedBookModel, data: PreparedData, cluster: Cluster) -> None:
        settings, count = model.config.train, data.count("validation")
        self._model = model
        self._cluster = cluster
        pairs = min(count, settings.validation_pairs)
        self._steps = -(-pairs // settings.batch_size)
        # The sample is the same for every seed, so that runs can be compared.
        self._batches = distributed_batches(model, data, "validation", seed=0, limit=pairs)
        self._records = list(
            evenly_spread(data.records("validation"), count, settings.validation_articles)
        )
        signatures = make_signatures(model.network, WordIds(model.vocabulary), model.config)
        self._summarize = signatures["serving_default"]

    def __call__(self) -> Validation:
        """Measures the model's present weights. This resets the model's metrics."""
        losses = self._model.evaluate(self._batches, steps=self._steps, verbose=0, return_dict=True)
        return self._cluster.from_chief(lambda: self._with_rouge(losses))

    def _with_rouge(self, losses: dict[str, float]) -> Validation:
        summaries: list[str] = []
        for start in range(0, len(self._records), ARTICLES_PER_CALL):
            articles = [
                record.article for record in self._records[start : start + ARTICLES_PER_CALL]
            ]
            summaries += map(
                bytes.decode, self._summarize(tf.constant(articles))["summary"].numpy()
            )
        pairs = [(s, record.references) for s, record in zip(summaries, self._records, strict=True)]
        rouge = mean_rouge(pairs)
        return Validation(
            {name: float(value) for name, value in losses.items()} | {n: rouge[n] for n in NAMES},
            [(summary, references[0]) for summary, references in pairs[:_EXAMPLES]],
        )
