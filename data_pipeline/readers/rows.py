"""The options that readers take, and the rows that they give."""

import dataclasses
import enum
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple


class Wanted(enum.Flag):
    """Which texts a caller needs of each row."""

    ARTICLES = 1
    SUMMARIES = 2
    PAIRS = 3


class Row(NamedTuple):
    """One row of input. A row that cannot be used is still given, with its `problem`."""

    id: str
    article: str = ""
    references: Sequence[str] = ()
    place: str = ""  # file and line, for messages
    problem: str = ""
    file: Path | None = None  # the file on disk that it came from
    title: str = ""  # of a document, if it has one


@dataclasses.dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read files. What is left out is detected.

    Attributes:
        input_format: one of `FORMATS`.
        encoding: such as `windows-1252`; by default UTF-8. A byte-order mark overrides it.
        delimiter: the character between the cells of a CSV file.
        quoting: False if a CSV or TSV file quotes no cell, so that quotation marks are text.
        sheets: the sheets of a workbook to read.
        id_column: the column of ids. Rows without one are named by file and line.
        article_columns: the column of articles; several are joined, a line each.
        summary_column: the column of reference summaries.
    """

    input_format: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    quoting: bool = True
    sheets: Sequence[str] = ()
    id_column: str | None = None
    article_columns: Sequence[str] = ()
    summary_column: str | None = None
