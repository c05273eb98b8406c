"""Rules that give each pair its split, in one pass."""

import hashlib
import os
from collections.abc import Iterator, Mapping

from data_pipeline.errors import InputError
from data_pipeline.readers import Row
from data_pipeline.readers.side_files import read_story_ids

SPLITS = ("train", "validation", "test")


class SplitRule:
    """The base rule, which gives every pair the same split."""

    def __init__(self, split: str) -> None:
        self._split = split

    def split_of(self, row: Row, article_tokens: bytes) -> str | None:
        """The pair's split; None if the rule keeps the row back for `finish`."""
        return self._split

    def finish(self) -> Iterator[tuple[str, Row]]:
        """The rows that were kept back, with their splits."""
        return iter(())

    def warnings(self) -> list[str]:
        """Warnings for the report, once all rows have been seen."""
        return []


class Holdout(SplitRule):
    """Splits by a seeded hash, so that copies of an article all get the same split.

    By chance, a small corpus may get no validation pair. So until it has one, the articles with
    the lowest hashes so far are kept back, and at the end the lowest goes to validation.
    """

    def __init__(self, validation_fraction: float, test_fraction: float, seed: int) -> None:
        total = validation_fraction + test_fraction
        if min(validation_fraction, test_fraction) < 0 or not total < 1:
            raise InputError(
                f"the validation fraction ({validation_fraction}) and the test fraction "
                f"({test_fraction}) must each be at least 0, and together under 1"
            )
        self._validation_fraction = validation_fraction
        self._test_fraction = test_fraction
        self._seed = seed
        self._wants_validation = validation_fraction > 0
        self._kept: list[tuple[float, Row]] = []
        self._has_training = False

    def split_of(self, row: Row, article_tokens: bytes) -> str | None:
        digest = hashlib.blake2b(b"%d " % self._seed + article_tokens, digest_size=6).digest()
        draw = int.from_bytes(digest) / 2**48
        if draw >= 1 - self._test_fraction:
            return "test"
        if draw < self._validation_fraction:
            self._wants_validation = False
            return "validation"
        if self._wants_validation and (not self._kept or draw <= self._kept[-1][0]):
            self._kept.append((draw, row))
            return None
        self._has_training = True
        return "train"

    def finish(self) -> Iterator[tuple[str, Row]]:
        draws = {draw for draw, _ in self._kept}
        can_spare = self._wants_validation and (self._has_training or len(draws) > 1)
        for draw, row in self._kept:
            yield "validation" if can_spare and draw == min(draws) else "train", row


class UrlLists(SplitRule):
    """Splits by the lists of URLs that define the official splits of CNN/Daily Mail."""

    def __init__(self, lists: Mapping[str, str | os.PathLike[str]]) -> None:
        if not {"train", "validation"} <= set(lists) <= set(SPLITS):
            raise InputError("URL lists are needed for train and validation, and may add test")
        self._lists = lists
        self._ids = {split: read_story_ids(lists[split]) for split in SPLITS if split in lists}
        self._found = dict.fromkeys(self._ids, 0)

    def lists(self, row: Row) -> bool:
        """Does any list name the row?"""
        return any(row.id in ids for ids in self._ids.values())

    def split_of(self, row: Row, article_tokens: bytes) -> str | None:
        split = next(split for split in reversed(self._ids) if row.id in self._ids[split])
        self._found[split] += 1
        return split

    def warnings(self) -> list[str]:
        return [
            f"{self._lists[split]}: {len(ids) - self._found[split]:,} of {len(ids):,} stories "
            "are missing or unusable"
            for split, ids in self._ids.items()
            if self._found[split] < len(ids)
        ]
