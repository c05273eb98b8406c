"""Validation loss and ROUGE: for a run's phases, and as a callback for `model.fit`."""

import itertools
import statistics
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from cbsum_tf.config.defaults import ARTICLES_PER_CALL
from cbsum_tf.config.settings import Config
from cbsum_tf.inference.row_options import with_data_lengths, with_decoding
from cbsum_tf.inference.signatures import make_signatures
from cbsum_tf.metrics.rouge import NAMES, mean_rouge
from cbsum_tf.model.pointer_generator import PointerGenerator
from cbsum_tf.storage.stored_model import StoredModel
from cbsum_tf.training.batches import distributed_batches
from cbsum_tf.training.cluster import Cluster
from cbsum_tf.training.keras_model import ClosedBookModel
from data_pipeline import InputError
from data_pipeline.features import WordIds
from data_pipeline.inputs import evenly_spread, read_pairs
from data_pipeline.preparation.prepared import PreparedData
from data_pipeline.preparation.vocabulary import Vocabulary
from data_pipeline.readers import Data, ReadOptions
from data_pipeline.text.tokenizer import tokenize

STYLES = {"faithful": True, "free": False}  # each style's value of `decode.no_splices`
_EXAMPLES = 4

_Pair = tuple[str, Sequence[str]]  # an article and its references


class Validation(NamedTuple):
    """The scores by name, and a few (summary, reference) pairs to read."""

    scores: dict[str, float]
    examples: list[tuple[str, str]]


def exported_loss(scores: Mapping[str, float], config: Config) -> float:
    """Returns the loss of the exported layers: the training loss without the closed-book term."""
    return (
        scores["pointer_loss"]
        + config.loss.coverage_weight * scores.get("coverage_loss", 0.0)
        + config.loss.selection_weight * scores.get("selection_loss", 0.0)
    )


def monitored_score(scores: Mapping[str, float], config: Config, phase: str) -> float:
    """Returns the score that picks a phase's best checkpoint, signed so that higher is better."""
    if config.phase(phase).monitor == "loss":
        return -exported_loss(scores, config)
    return statistics.fmean(scores[name] for name in NAMES)


class _RougeScorer:
    """Summarises fixed articles with a network's current weights, as its export would."""

    def __init__(
        self,
        network: PointerGenerator,
        vocabulary: Vocabulary,
        config: Config,
        pairs: Iterable[_Pair],
    ) -> None:
        self._articles, self._references = zip(*pairs, strict=True)
        self._summarize = make_signatures(network, WordIds(vocabulary), config)["serving_default"]

    def __call__(self) -> Validation:
        outputs = (
            self._summarize(tf.constant(self._articles[start : start + ARTICLES_PER_CALL]))
            for start in range(0, len(self._articles), ARTICLES_PER_CALL)
        )
        summaries = itertools.chain.from_iterable(output["summary"].numpy() for output in outputs)
        pairs = list(zip(map(bytes.decode, summaries), self._references, strict=True))
        rouge = mean_rouge(pairs)
        return Validation(
            {name: rouge[name] for name in NAMES},
            [(summary, references[0]) for summary, references in pairs[:_EXAMPLES]],
        )


class RougeValidation(keras.callbacks.Callback):
    """Adds `val_rouge1`, `val_rouge2` and `val_rougeL` to the logs at the end of each epoch.

    It summarises with the decoding settings of the model's config. Length limits that the config
    leaves open come from the references. List it before the callbacks that monitor its scores.

    Args:
        data: a prepared folder, files of pairs, or a data frame.
        split: the split of a prepared folder; by default `validation`.
        articles: the most articles to summarise, evenly spaced.
        read_options: how to read files or a data frame.

    Example:
        rouge = cbsum_tf.RougeValidation("data")
        stop = keras.callbacks.EarlyStopping("val_rougeL", mode="max", restore_best_weights=True)
        model.fit(batches, epochs=10, callbacks=[rouge, stop])
    """

    def __init__(
        self,
        data: Data,
        split: str | None = None,
        *,
        articles: int = 200,
        read_options: ReadOptions | None = None,
    ) -> None:
        super().__init__()
        if articles < 1:
            raise InputError(f"articles must be at least 1, not {articles}")
        rows, _ = read_pairs(data, split, read_options)
        self._pairs = [(r.article, r.references) for r in evenly_spread(rows, len(rows), articles)]

    def on_train_begin(self, logs: Any = None) -> None:
        """Sets up the search for the model that is being fitted."""
        model = self.model
        tokens = tokenize(tf.constant([references[0] for _, references in self._pairs]))
        shortest, longest = np.percentile(tokens.words.row_lengths(), [5, 95])
        config = with_data_lengths(model.config, {"p5": int(shortest), "p95": max(int(longest), 1)})
        self._rouge = _RougeScorer(model.network, model.vocabulary, config, self._pairs)

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        """Adds the scores of the current weights to `logs`."""
        logs.update({f"val_{name}": score for name, score in self._rouge().scores.items()})


def _validation_pairs(data: PreparedData, config: Config) -> list[_Pair]:
    count, most = data.count("validation"), config.train.validation_articles
    records = evenly_spread(data.records("validation"), count, most)
    return [(record.article, record.references) for record in records]


class Validator:
    """Validates a model as it trains. Every worker must call it at the same step."""

    def __init__(self, model: ClosedBookModel, data: PreparedData, cluster: Cluster) -> None:
        config = model.config
        self._model = model
        self._cluster = cluster
        pairs = min(data.count("validation"), config.train.validation_pairs)
        self._steps = -(-pairs // config.train.batch_size)
        # The sample is the same for every seed, so that runs can be compared.
        self._batches = distributed_batches(model, data, "validation", seed=0, limit=pairs)
        self._rouge = _RougeScorer(
            model.network, model.vocabulary, config, _validation_pairs(data, config)
        )

    def __call__(self) -> Validation:
        """Measures the model's current weights. This resets the model's metrics."""
        losses = self._model.evaluate(self._batches, steps=self._steps, verbose=0, return_dict=True)
        rouge, examples = self._cluster.from_chief(self._rouge)
        return Validation({name: float(value) for name, value in losses.items()} | rouge, examples)


def rouge_in_style(model: StoredModel, data: PreparedData, style: str) -> dict[str, float]:
    """Returns a model's validation ROUGE in one of `STYLES`."""
    config = with_decoding(model, {"decode.no_splices": STYLES[style]}).config
    pairs = _validation_pairs(data, config)
    return _RougeScorer(model.network(), model.vocabulary, config, pairs)().scores
