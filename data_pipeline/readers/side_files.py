"""The side files of See et al.'s release: the lists of URLs, and `vocab`."""

import hashlib
import os
from collections.abc import Iterator

from data_pipeline.errors import InputError
from data_pipeline.readers.decoding import read_lines
from data_pipeline.readers.paths import find_files
from data_pipeline.readers.sources import open_sources


def _lines(path: str | os.PathLike[str]) -> Iterator[tuple[str, str]]:
    for file in find_files(path):
        for source in open_sources(file):
            for number, line in enumerate(read_lines(source, None), 1):
                place = f"{source.name}, line {number}"
                if line.strip():
                    yield place, line.strip()


def story_id(url: str) -> str:
    """The SHA-1 of a story's URL, which names its file."""
    return hashlib.sha1(url.encode(), usedforsecurity=False).hexdigest()


def read_story_ids(path: str | os.PathLike[str]) -> set[str]:
    """The ids of the stories that a list of URLs names."""
    return {story_id(url) for _, url in _lines(path)}


def read_word_counts(path: str | os.PathLike[str]) -> list[tuple[str, int]]:
    """A word and a count from each line. A word may hold a no-break space."""
    counts = []
    for place, line in _lines(path):
        word, _, count = line.replace("\t", " ").rpartition(" ")
        if not (word and count.isascii() and count.isdigit()):
            raise InputError(f"{place}: expected a word, a space and a count")
        counts.append((word, int(count)))
    if not counts:
        raise InputError(f"{path}: holds no words")
    return counts
