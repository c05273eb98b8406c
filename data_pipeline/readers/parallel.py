"""Parallel text: one article a line in one file, and its summary on the same line of another."""

import contextlib
import itertools
import re
from collections.abc import Iterator

from data_pipeline.errors import InputError
from data_pipeline.readers.articles import read_summary_lines
from data_pipeline.readers.decoding import read_lines
from data_pipeline.readers.lines import marks_to_lines
from data_pipeline.readers.rows import ReadOptions, Row, Wanted
from data_pipeline.readers.sources import Source, open_sources

_HALF = re.compile(
    r"(?P<stem>.*)\.(?:(?P<articles>source|src)|target|tgt)(?:\.tagged|\.txt)?",
    re.IGNORECASE,
)


def is_half(source: Source) -> bool:
    """Is the file named as one of a pair, such as `train.source` and `train.target`?"""
    return bool(_HALF.fullmatch(str(source.path)))


class ParallelFiles:
    """Takes files one by one, and gives the rows of a pair when its second file comes.

    Files pair up by name. Those with other names pair up in order, the articles first.
    """

    def __init__(self, options: ReadOptions, wanted: Wanted) -> None:
        self._options = options
        self._wanted = wanted
        self._waiting: dict[str, Source] = {}

    def add(self, source: Source) -> Iterator[Row]:
        """The rows that `source` completes."""
        name = _HALF.fullmatch(str(source.path))
        key = name["stem"] if name else ""
        holds_articles = bool(name["articles"]) if name else key not in self._waiting
        if self._wanted is Wanted.SUMMARIES:
            if not (name and holds_articles):
                yield from read_summary_lines(source, self._options)
        elif self._wanted is Wanted.ARTICLES:
            if holds_articles:
                yield from self._rows(source, None)
        elif key not in self._waiting:
            self._waiting[key] = (
                source if _can_reopen(source) else source.with_content(source.read_whole())
            )
        else:
            first = self._waiting.pop(key)
            first_name = _HALF.fullmatch(str(first.path))
            if first_name and bool(first_name["articles"]) == holds_articles:
                raise InputError(f"{first.name} and {source.name}: are the same half of a pair")
            with contextlib.closing(open_sources(first.file)) as reopened:
                first = next(reopened) if _can_reopen(first) else first
                yield from self._rows(*((source, first) if holds_articles else (first, source)))

    def finish(self) -> None:
        """Refuses a file that is left without its other half."""
        for source in self._waiting.values():
            raise InputError(
                f"{source.name}: parallel text needs both files: articles and summaries"
            )

    def _rows(self, articles: Source, summaries: Source | None) -> Iterator[Row]:
        sides = [read_lines(side, self._options.encoding) for side in (articles, summaries) if side]
        lines = enumerate(itertools.zip_longest(*sides), 1)
        for number, texts in lines:
            if summaries and None in texts:
                rest = itertools.chain([texts], (more for _, more in lines))
                filled = [any(text and text.strip() for text in more) for more in rest]
                if any(filled):
                    counts = [number - 1 + len(filled) * (text is not None) for text in texts]
                    raise InputError(
                        f"{articles.name} has {counts[0]:,} lines, but {summaries.name} has "
                        f"{counts[1]:,}; each article needs its summary on the same line"
                    )
                return
            article, *references = map(marks_to_lines, texts)
            place = f"{articles.name}, line {number}"
            yield Row(
                f"{articles.name}:{number}", article, references, place, file=articles.file.path
            )


def _can_reopen(source: Source) -> bool:
    return not source.in_archive and source.file.path.is_file()
