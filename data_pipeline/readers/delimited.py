"""CSV and TSV."""

import csv
import itertools
import re
from collections.abc import Iterator
from typing import Any

from data_pipeline.errors import InputError
from data_pipeline.readers import limits
from data_pipeline.readers.columns import Cells, Columns, to_rows
from data_pipeline.readers.decoding import read_lines
from data_pipeline.readers.lines import is_fence
from data_pipeline.readers.rows import ReadOptions, Row, Wanted
from data_pipeline.readers.sources import Source
from data_pipeline.readers.tables import find_header, is_blank, row_values

DELIMITERS = ",\t;|"
_NO_DELIMITER = "\x1f"
_DECLARED = re.compile(r'"?sep=([^"\s]|\t)"?\s*', re.IGNORECASE)  # Excel's first line


def read_delimited(source: Source, options: ReadOptions, wanted: Wanted) -> Iterator[Row]:
    """Reads a table whose delimiter is the one that makes a header of one of its first lines."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.ROW_SIZE))
    lines = read_lines(source, options.encoding)
    top = list(itertools.islice(lines, limits.ROWS_ABOVE_HEADER + 1))
    declared = _DECLARED.fullmatch(top[0]) if top else None
    delimiters = options.delimiter or (declared[1] if declared else DELIMITERS)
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
        hints = ", or see --delimiter" * bool(top)
        if top and wanted is Wanted.ARTICLES and not options.input_format:
            hints += "; if it is one article, give --input-format text"
        raise InputError(f"{error}{hints}") from error

    # With one column, people see no need to quote text that has commas.
    delimiter = tried[index][1] if len(columns.names) > 1 else _NO_DELIMITER
    body = itertools.chain(top[header_line:], lines)
    table = _cells(body, header_line, delimiter, columns, source.name, options.quoting)
    return to_rows(table, source.name, options)


def _cells(
    lines: Iterator[str],
    header_line: int,
    delimiter: str,
    columns: Columns,
    name: str,
    quoted: bool,
) -> Iterator[Cells | Row]:
    """The rows under the header. A misplaced quotation mark ends the reading.

    After such a mark, nobody can tell where rows begin, so going on would merge and invent rows.
    """
    marks = 0  # quotation marks in the current row

    def counted() -> Iterator[str]:
        nonlocal marks
        for text in lines:
            marks += text.count('"') * quoted
            yield text

    quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    reader = csv.reader(
        counted(), delimiter=delimiter, quoting=quoting, skipinitialspace=True, strict=True
    )
    width, line = len(columns.names), header_line + 1
    try:
        for cells in reader:
            # The parser accepts a closing mark whose opening one is missing.
            if marks % 2 and (len(cells) != width or any(cell.endswith('"') for cell in cells)):
                raise csv.Error("unpaired quotation mark")
            row_id, place = f"{name}:{line}", f"{name}, line {line}"
            if not is_blank(cells[width:]):
                problem = (
                    f"more cells than the header's {width}; text with {delimiter!r} needs quotes"
                )
                yield Row(row_id, place=place, problem=problem)
            elif (values := row_values(columns, cells)) and not is_fence("".join(cells)):
                yield Cells(columns, values, row_id, place)
            marks, line = 0, header_line + reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            raise InputError(
                f"{name}, line {line}: is longer than the limit of {limits.ROW_SIZE:,} characters, "
                "or has a quotation mark that is never closed"
            ) from error
        raise InputError(
            f"{name}, line {line}: a quotation mark in this row is out of place, or never closed; "
            'inside a quoted cell write it twice (""), or give --no-quoting if no cell is quoted'
        ) from error
