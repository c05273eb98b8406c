"""The text, vocabulary and batches that the jobs are timed on."""

import itertools
import random
from collections.abc import Iterator

import tensorflow as tf

from cbsum_tf.config.settings import Config
from data_pipeline.dataset import make_dataset
from data_pipeline.preparation.prepared import PreparedData
from data_pipeline.preparation.vocabulary import Entry, Vocabulary

_WORDS = 100_000


def generated_pairs(count: int) -> Iterator[dict[str, str]]:
    """Nonsense with the lengths of news, and word frequencies by Zipf's law."""
    generator = random.Random(0)
    words = [f"w{number}" for number in range(_WORDS)]
    totals = list(itertools.accumulate(1 / rank for rank in range(1, _WORDS + 1)))
    for _ in range(count):
        article = generator.choices(words, cum_weights=totals, k=450)
        summary = generator.sample(article, generator.randint(25, 75))
        sentences = (" ".join(article[start : start + 25]) for start in range(0, 450, 25))
        text = " ".join(f"{sentence.capitalize()}." for sentence in sentences)
        yield {"article": text, "summary": " ".join(summary)}


def full_vocabulary(data: PreparedData, config: Config) -> Vocabulary:
    """The data's words, padded to the config's size, so that any data times the same model."""
    found = data.vocabulary(config.model.vocabulary_size)
    missing = config.model.vocabulary_size - len(found)
    return Vocabulary([*found.entries, *(Entry(f"[{number}]") for number in range(missing))])


def training_batches(data: PreparedData, vocabulary: Vocabulary, config: Config) -> tf.data.Dataset:
    """The endless stream that training reads."""
    return make_dataset(
        data,
        vocabulary,
        batch_size=config.train.batch_size,
        max_source_length=config.model.max_source_length,
        max_target_length=config.model.max_target_length,
        sentences=config.loss.selection_weight > 0,
        epochs=None,
    )
