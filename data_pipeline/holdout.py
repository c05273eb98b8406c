"""Sets pairs aside for validation and test, in one pass."""

import hashlib
from collections.abc import Iterator

from data_pipeline.errors import InputError
from data_pipeline.records import Record


class Holdout:
    """Gives each pair a split by a seeded hash, so that copies of an article all get the same.

    Chance may leave a small corpus with no validation pair. So until one turns up, each article
    that comes closer than any before it waits, and the closest is used if none does.
    """

    def __init__(self, validation_fraction: float, test_fraction: float, seed: int) -> None:
        if not (
            min(validation_fraction, test_fraction) >= 0 < 1 - validation_fraction - test_fraction
        ):
            raise InputError(
                f"the validation fraction ({validation_fraction}) and the test fraction "
                f"({test_fraction}) must each be at least 0, and together under 1"
            )
        self._validation_fraction = validation_fraction
        self._test_fraction = test_fraction
        self._seed = seed
        self._wants_validation = validation_fraction > 0
        self._waiting: list[tuple[float, Record]] = []
        self._has_training = False

    def split_of(self, record: Record) -> str | None:
        """The record's split, or None if it waits for `finish`."""
        key = b"%d " % self._seed + record.article_tokens
        draw = int.from_bytes(hashlib.blake2b(key, digest_size=6).digest()) / 2**48
        if draw >= 1 - self._test_fraction:
            return "test"
        if draw < self._validation_fraction:
            self._wants_validation = False
            return "validation"
        if self._wants_validation and (not self._waiting or draw <= self._waiting[-1][0]):
            self._waiting.append((draw, record))
            return None
        self._has_training = True
        return "train"

    def finish(self) -> Iterator[tuple[str, Record]]:
        """The records that waited, with their splits. A lone article stays in training."""
        draws = {draw for draw, _ in self._waiting}
        can_spare = self._wants_validation and (self._has_training or len(draws) > 1)
        for draw, record in self._waiting:
            yield "validation" if can_spare and draw == min(draws) else "train", record
