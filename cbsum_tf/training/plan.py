"""What a run trains: its resolved config, its vocabulary and the weights that it starts from."""

import logging
from collections.abc import Sequence
from typing import Any, NamedTuple

from cbsum_tf.config.loading import ConfigSource, flat_values, load_config
from cbsum_tf.config.settings import Config
from cbsum_tf.inference.row_options import with_data_lengths
from cbsum_tf.model.closed_book_model import AUXILIARY_PREFIX
from cbsum_tf.storage.stored_model import StoredModel
from data_pipeline import InputError
from data_pipeline.preparation.prepared import PreparedData
from data_pipeline.preparation.vocabulary import Vocabulary

_FINE_TUNING = "fine-tune"
# These replace a parent's settings. Any other config lies over them.
_WHOLE_RECIPES = ("paper", "small", "tiny", "news")
_SIZES = ("embedding_size", "hidden_size", "attention_size", "layers", "tie_embeddings")
# A change in one of these, or in `model.*`, would make the rest of a run another experiment.
_FIXED = (
    "model.",
    "loss.closed_book_weight",
    "loss.selection_weight",
    "loss.cut_",
    "train.seed",
    "train.fixed_encoder",
    "train.encoder_from",
)

_log = logging.getLogger(__name__)


class Plan(NamedTuple):
    """A run's config, with no value left open, and its vocabulary."""

    config: Config
    vocabulary: Vocabulary


def plan_new_model(
    sources: Sequence[ConfigSource], overrides: dict[str, Any], data: PreparedData
) -> Plan:
    """Plans a model that is trained from scratch."""
    config = load_config(*(sources or ["small"]), overrides=overrides)
    return _finish(config, _words(data, config, config.model.vocabulary_size), data)


def plan_fine_tuning(
    sources: Sequence[ConfigSource],
    overrides: dict[str, Any],
    data: PreparedData,
    parent: StoredModel,
    new_words: int,
) -> Plan:
    """Plans a model that goes on from `parent`, with up to `new_words` more words."""
    sources = sources or [_FINE_TUNING]
    recipes = [source for source in sources if source in _WHOLE_RECIPES]
    overlays = [source for source in sources if source not in _WHOLE_RECIPES]
    of_other_data: dict[str, Any] = {
        "decode": {"min_length": None, "max_length": None},
        "train": {"encoder_from": None, "word_vectors": None, "fixed_encoder": False},
    }
    has_head = any(name.startswith(AUXILIARY_PREFIX) for name in parent.weights)
    no_head = {} if has_head else {"loss": {"closed_book_weight": 0}}
    base: Sequence[Any] = recipes or [parent.config, of_other_data]
    config = load_config(*base, no_head, *overlays, overrides=overrides)

    sizes = {name: getattr(parent.config.model, name) for name in _SIZES}
    for name, size in sizes.items():
        if overrides.get(f"model.{name}", size) != size:
            raise InputError(f"--set: model.{name} comes from {parent.name}, where it is {size}")
    candidates = _words(data, config) if new_words else Vocabulary(())
    vocabulary = parent.vocabulary.extended(candidates, new_words)
    config = load_config(config, {"model": {**sizes, "vocabulary_size": max(len(vocabulary), 5)}})
    return _finish(config, vocabulary, data)


def _words(data: PreparedData, config: Config, size: int | None = None) -> Vocabulary:
    model = config.model
    if model.min_articles > 1:
        return data.shareable_vocabulary(size, model.min_count, model.min_articles)
    return data.vocabulary(size, model.min_count)


def _finish(config: Config, vocabulary: Vocabulary, data: PreparedData) -> Plan:
    lengths = data.report["splits"]["train"]["summary_tokens"]
    return Plan(with_data_lengths(config, lengths), vocabulary)


def check_same_run(plan: Plan, stored: Plan, run_name: str) -> None:
    """Refuses to resume with another model or vocabulary, and logs the changes that it allows."""
    before, now = flat_values(stored.config), flat_values(plan.config)
    changes = {
        key: f"{key} was {before[key]} and is now {now[key]}"
        for key in now
        if now[key] != before[key]
    }
    refused = [change for key, change in changes.items() if key.startswith(_FIXED)]
    if not refused and plan.vocabulary.words != stored.vocabulary.words:
        refused = ["the data gives another vocabulary than the run's vocabulary.tsv"]
    if refused:
        raise InputError(
            f"{run_name}: cannot resume, as {'; '.join(refused)}. --config {run_name}/config.yaml "
            "gives its own settings. Or choose another output folder; --init goes on from this "
            "run's weights"
        )
    for change in changes.values():
        _log.info("Changed since this run last trained: %s", change)
