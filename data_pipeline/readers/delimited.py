"""CSV and TSV."""

import csv
import itertools
import re
from collections import deque
from collections.abc import Iterator

from data_pipeline.errors import InputError
from data_pipeline.readers import limits
from data_pipeline.readers.decoding import read_lines
from data_pipeline.readers.rows import ReadOptions, Row, Wanted
from data_pipeline.readers.sources import Source
from data_pipeline.readers.tables import find_header, is_blank, table_row

_DELIMITERS = ",\t;|"
_DECLARED = re.compile(r'"?sep=([^"\s]|\t)"?\s*', re.IGNORECASE)  # Excel's first line


def read_delimited(source: Source, options: ReadOptions, wanted: Wanted) -> Iterator[Row]:
    """Reads a table whose delimiter is the one that makes a header of one of its first lines."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.ROW_SIZE))
    lines = read_lines(source, options.encoding)
    top = list(itertools.islice(lines, limits.ROWS_ABOVE_HEADER + 1))
    declared = _DECLARED.fullmatch(top[0]) if top else None
    delimiters = options.delimiter or (declared[1] if declared else _DELIMITERS)
    if source.path.suffix.lower() in (".tsv", ".tab") or options.input_format == "tsv":
        delimiters = "".join(sorted(delimiters, key=lambda delimiter: delimiter != "\t"))
    tried = list(itertools.product(range(1 + bool(declared), len(top) + 1), delimiters))
    candidates = (
        (line, next(csv.reader([top[line - 1]], delimiter=delimiter, skipinitialspace=True), []))
        for line, delimiter in tried
    )
    try:
        index, header_line, columns = find_header(candidates, source.name, options, wanted)
    except InputError as error:
        raise InputError(f"{error}, or see --delimiter" if top else str(error)) from error

    delimiter, width = tried[index][1], len(columns.names)
    numbered = enumerate(itertools.chain(top[header_line:], lines), header_line + 1)
    for line, text, cells in _records(numbered, delimiter):
        if width == 1 and (cells is None or not is_blank(cells[1:])):
            cells = [text]  # with one column, people see no need for quotes
        elif cells is None and delimiter == "\t" and text.count("\t") == width - 1:
            cells = text.split("\t")  # plain TSV has no quoting: the mark belongs to the text
        if cells is None:
            problem = "a quotation mark is out of place, or never closed"
        elif not is_blank(cells[width:]):
            problem = f"more cells than the header's {width}; text with {delimiter!r} needs quotes"
        else:
            yield from filter(None, [table_row(columns, cells, source.name, line)])
            continue
        yield Row(f"{source.name}:{line}", place=f"{source.name}, line {line}", problem=problem)


def _records(
    lines: Iterator[tuple[int, str]], delimiter: str
) -> Iterator[tuple[int, str, list[str] | None]]:
    """Each record's line number, first line and cells; no cells if its quotes are wrong.

    Reading then goes on at the next line, so that one stray mark cannot swallow later rows.
    """
    again: deque[tuple[int, str]] = deque()
    taken: list[tuple[int, str]] = []

    def take() -> str:
        taken.append(again.popleft() if again else next(lines))
        return taken[-1][1]

    reader = csv.reader(iter(take, None), delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        taken.clear()
        try:
            cells: list[str] | None = next(reader)
        except StopIteration:
            return
        except csv.Error:
            cells = None
            again.extendleft(reversed(taken[1:]))
            reader = csv.reader(iter(take, None), reader.dialect)
        yield taken[0][0], taken[0][1].rstrip("\n"), cells
