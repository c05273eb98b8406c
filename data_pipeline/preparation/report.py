"""The report of `prepare`: dropped rows, and statistics of each split."""

import array
import hashlib
from collections import Counter
from typing import TYPE_CHECKING, Any

import numpy as np

from data_pipeline.errors import InputError
from data_pipeline.preparation.vocabulary import SPECIAL_TOKENS, Vocabulary
from data_pipeline.readers import Data, data_name

if TYPE_CHECKING:  # it loads TensorFlow, which `score` does without
    from data_pipeline.preparation.records import Record

# The report's word shares are those that the `paper` config would meet.
_VOCABULARY_SIZE = 50_000
_SOURCE_LENGTH = 400
_PLACES_SHOWN = 3
_MOST_REASONS = 20  # each row may name its own columns, and so have a reason of its own
_LEAST_USABLE_SHARE = 0.1


class DroppedRows:
    """Rows that could not be used, counted by reason, with the first places of each."""

    def __init__(self) -> None:
        self._reasons: dict[str, dict[str, Any]] = {}

    def add(self, reason: str, place: str) -> None:
        """Notes one row."""
        if reason not in self._reasons and len(self._reasons) >= _MOST_REASONS:
            reason = "other reasons"
        entry = self._reasons.setdefault(reason, {"count": 0, "first_places": []})
        entry["count"] += 1
        if len(entry["first_places"]) < _PLACES_SHOWN:
            entry["first_places"].append(place)

    @property
    def count(self) -> int:
        """All rows that were dropped."""
        return sum(entry["count"] for entry in self._reasons.values())

    def as_dict(self) -> dict[str, dict[str, Any]]:
        """Each reason's `count` and `first_places`."""
        return dict(self._reasons)

    def check_enough_left(self, usable: int, rows: int, data: Data) -> None:
        """Refuses data in which no row, or hardly any, is usable."""
        if usable == 0 or usable < _LEAST_USABLE_SHARE * rows:
            reasons = "; ".join(
                f"{reason} ({entry['count']:,}, first at {entry['first_places'][0]})"
                for reason, entry in self._reasons.items()
            )
            left = f"only {usable:,} of {rows:,} rows are usable" if usable else "no usable pair"
            raise InputError(f"{data_name(data)}: {left}: {reasons or 'no rows'}")


def _describe(lengths: Counter[int]) -> dict[str, float]:
    total = lengths.total()
    figures = {"mean": round(sum(length * n for length, n in lengths.items()) / total, 1)}
    for name, share in (("p5", 0.05), ("p25", 0.25), ("median", 0.5), ("p95", 0.95), ("max", 1)):
        seen = 0
        for length in sorted(lengths):
            seen += lengths[length]
            if seen >= share * total:
                figures[name] = length
                break
    return figures


class SplitStatistics:
    """Lengths and summary words of one split."""

    def __init__(self) -> None:
        self._article_lengths: Counter[int] = Counter()
        self._summary_lengths: Counter[int] = Counter()
        self._copyable: Counter[bytes] = Counter()
        self._not_copyable: Counter[bytes] = Counter()
        self._longer_summaries = 0
        self._articles = array.array("q")  # a hash of each: eight bytes a pair

    def add(self, record: "Record") -> None:
        """Notes one pair."""
        summary = record.summary_tokens.split()
        window = set(record.article_tokens.split(maxsplit=_SOURCE_LENGTH)[:_SOURCE_LENGTH])
        self._article_lengths[record.article_tokens.count(b" ") + 1] += 1
        self._summary_lengths[len(summary)] += 1
        self._longer_summaries += len(record.summary_tokens) > len(record.article_tokens)
        self._articles.frombytes(hashlib.blake2b(record.article_tokens, digest_size=8).digest())
        self._copyable.update(word for word in summary if word in window)
        self._not_copyable.update(word for word in summary if word not in window)

    def warnings(self, split: str, training: "SplitStatistics") -> list[str]:
        """Warnings of swapped columns, and of articles that also stand in the training split."""
        count, found = len(self._articles), []
        if self._longer_summaries > count / 2:
            found.append(
                f"in {self._longer_summaries:,} of {count:,} {split} pairs the summary is longer "
                "than the article; if they are swapped, see --article-column and --summary-column"
            )
        if self is not training and (seen := np.isin(self._articles, training._articles).sum()):
            found.append(
                f"{seen:,} of {count:,} {split} articles also stand in train, so scores on "
                f"{split} will be too high"
            )
        return found

    def as_dict(self, vocabulary: Vocabulary) -> dict[str, Any]:
        """The split's part of the report. Shares are of summary tokens, from 0 to 1."""
        known = {word.encode() for word in vocabulary.words[len(SPECIAL_TOKENS) : _VOCABULARY_SIZE]}
        total = self._copyable.total() + self._not_copyable.total()
        unknown_copyable, unreachable = (
            sum(count for word, count in counts.items() if word not in known)
            for counts in (self._copyable, self._not_copyable)
        )
        return {
            "count": self._article_lengths.total(),
            "article_tokens": _describe(self._article_lengths),
            "summary_tokens": _describe(self._summary_lengths),
            "summary_words": {
                "vocabulary_size": _VOCABULARY_SIZE,
                "source_length": _SOURCE_LENGTH,
                "unknown": (unknown_copyable + unreachable) / total,
                "copyable": self._copyable.total() / total,
                "unknown_and_not_copyable": unreachable / total,
            },
        }
