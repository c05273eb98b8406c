"""The memory similarity test of section 6.1 and Table 5."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from cbsum_tf.metrics import significance
from cbsum_tf.storage.stored_model import ModelPath, load_model
from data_pipeline import InputError
from data_pipeline.features import WordIds, longest_row, pad_words
from data_pipeline.inputs import read_pairs
from data_pipeline.readers import Data, ReadOptions, Row, as_data
from data_pipeline.readers.lines import with_full_stops
from data_pipeline.text.tokenizer import tokenize

STATES = ("reduced", "unreduced")
_CHARACTERS_PER_CALL = 200_000  # with padding; also the limit of one text, which is read whole

_log = logging.getLogger(__name__)


def analyze_memory(
    models: ModelPath | Sequence[ModelPath],
    data: Data,
    *,
    split: str | None = None,
    limit: int | None = None,
    read_options: ReadOptions | None = None,
) -> dict[str, Any]:
    """The cosine between the encoder's final cell states after a whole article and its reference.

    Args:
        models: one model, or two to compare.
        data: files of pairs, pairs in memory, or a prepared folder. A pair with a text of over
            200,000 characters is `dropped`.
        split: the split of a prepared folder; by default `validation`.
        limit: use only the first so many rows.
        read_options: how to read files.

    Returns:
        The `count`, and under `models`, for the `reduced` and the `unreduced` state: the mean
        `similarity`, its `interval`, the `mismatched` control with another article's summary, and
        their `margin`. Two models also get paired `tests` of the similarity and of the margin.
    """
    given: list[Any] = list(models) if isinstance(models, list | tuple) else [models]
    names = [str(model) for model in given]
    if len(names) > 2 or (limit is not None and limit < 2):
        raise InputError("memory similarity takes one or two models, and a --limit of at least 2")
    data = as_data(data)
    rows, dropped = read_pairs(data, split, read_options, limit)
    for row in filter(_is_too_long, rows):
        dropped.add(f"longer than the limit of {_CHARACTERS_PER_CALL:,} characters", row.place)
    rows = [row for row in rows if not _is_too_long(row)]
    dropped.check_enough_left(len(rows), len(rows), data)
    results = [similarities(model, rows) for model in given]
    report: dict[str, Any] = {"count": len(rows), "dropped": dropped.as_dict(), "models": []}
    for name, result in zip(names, results, strict=True):
        report["models"].append({"model": name, **{s: _figures(*result[s]) for s in STATES}})
    if len(results) == 2:
        report["tests"] = {
            state: {
                "similarity": significance.paired_test(*(r[state][0] for r in results)),
                "margin": significance.paired_test(*(r[state][0] - r[state][1] for r in results)),
            }
            for state in STATES
        }
    return report


def _is_too_long(row: Row) -> bool:
    return max(len(row.article), len(row.references[0])) > _CHARACTERS_PER_CALL


def similarities(model: ModelPath, rows: Sequence[Row]) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """For each state, each article's cosine with its own summary, and with another's.

    Pairs over the limit of length are left out.
    """
    place, rows = rows[0].place, [row for row in rows if not _is_too_long(row)]
    if len(rows) < 2:
        raise InputError(f"{place}: is the only pair, and the control needs another")
    texts = [row.article for row in rows] + [with_full_stops(row.references[0]) for row in rows]
    return {state: _cosines(cells) for state, cells in final_cells(model, texts).items()}


def final_cells(model: ModelPath, texts: Sequence[str]) -> dict[str, np.ndarray]:
    """The top layer's cell state after each whole text: [N, H] reduced, and [N, 2H] unreduced."""
    stored = load_model(model)
    network, word_ids = stored.network(), WordIds(stored.vocabulary)

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string)], autograph=False)
    def cells(batch: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        words = tokenize(batch).words
        encoding = network.encode(word_ids.source_ids(pad_words(words, longest_row(words))))
        return encoding.memory[-1].cell, encoding.final.cell

    _log.info("Reading %s texts with %s", f"{len(texts):,}", model)
    order = sorted(range(len(texts)), key=lambda number: -len(texts[number]))
    parts, start = [], 0
    while start < len(order):
        size = min(max(_CHARACTERS_PER_CALL // len(texts[order[start]]), 1), 128)
        parts.append(cells(tf.constant([texts[number] for number in order[start : start + size]])))
        start += size
    columns = (np.concatenate(column)[np.argsort(order)] for column in zip(*parts, strict=True))
    return dict(zip(STATES, columns, strict=True))


def _cosines(cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From N articles' states and then their summaries': each with its own, and with another's."""
    lengths = np.linalg.norm(cells.astype(np.float64), axis=1, keepdims=True)
    articles, summaries = np.split(cells / np.maximum(lengths, 1e-30), 2)
    # Neighbours in a file are often about one event, so the other summary is drawn at random.
    ring = np.random.default_rng(0).permutation(len(articles))
    others = np.roll(ring, 1)[np.argsort(ring)]
    return (articles * summaries).sum(1), (articles * summaries[others]).sum(1)


def _figures(matched: np.ndarray, mismatched: np.ndarray) -> dict[str, Any]:
    return {
        "similarity": float(matched.mean()),
        "interval": significance.interval(matched),
        "mismatched": float(mismatched.mean()),
        "margin": float(matched.mean() - mismatched.mean()),
    }
