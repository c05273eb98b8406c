"""Words, their ids, their counts and their usual spelling."""

import io
import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from data_pipeline.atomic import atomic_file
from data_pipeline.errors import InputError
from data_pipeline.locations import Location, read_bytes

PAD_ID, UNKNOWN_ID, START_ID, STOP_ID = range(4)
# No text gives these tokens: the tokeniser lower-cases, and cuts brackets off.
SPECIAL_TOKENS = ("[PAD]", "[UNK]", "[START]", "[STOP]")
FILE_NAME = "vocabulary.tsv"


class Entry(NamedTuple):
    """One word of a vocabulary."""

    word: str
    occurrences: int = 0
    usual_form: str = ""  # inside a sentence, in text that has capitals; "" if never seen so

    @classmethod
    def parse(cls, line: str) -> "Entry":
        """Reads a line of a vocabulary file."""
        word, count, form = line.rstrip("\r\n").split("\t")
        return cls(word, int(count), form)

    def line(self) -> str:
        """The word, its count and its usual form, between tabs."""
        return f"{self.word}\t{self.occurrences}\t{self.usual_form}\n"


class Vocabulary:
    """An ordered list of words. Ids count from 0, and the four special tokens come first."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        self.entries = tuple(entries)
        self.words = (*SPECIAL_TOKENS, *(entry.word for entry in self.entries))
        self.usual_forms = (*SPECIAL_TOKENS, *(entry.usual_form for entry in self.entries))

    def __len__(self) -> int:
        return len(self.words)

    @classmethod
    def load(cls, path: Location, size: int | None = None, min_count: int = 0) -> "Vocabulary":
        """Reads the first words of a file: at most `size` ids, special tokens included."""
        entries = (entry for entry in read_entries(path) if entry.occurrences >= min_count)
        return cls(itertools.islice(entries, size and size - len(SPECIAL_TOKENS)))

    def save(self, path: Path) -> None:
        """Writes one entry a line."""
        with atomic_file(path) as file:
            file.writelines(entry.line() for entry in self.entries)

    def extended(self, other: "Vocabulary", count: int) -> "Vocabulary":
        """These words with their ids unchanged, then up to `count` that only `other` has."""
        known = set(self.words)
        new = (entry for entry in other.entries if entry.word not in known)
        return Vocabulary([*self.entries, *itertools.islice(new, count)])


def read_entries(path: Location) -> Iterator[Entry]:
    """The entries of a vocabulary file, in order."""
    with io.BytesIO(read_bytes(path)) as file:
        for number, line in enumerate(file, 1):
            try:
                yield Entry.parse(line.decode())
            except ValueError as error:
                raise InputError(
                    f"{path}, line {number}: expected a word, a count and a form between tabs"
                ) from error
