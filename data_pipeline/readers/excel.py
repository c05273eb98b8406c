"""Excel workbooks."""

import contextlib
import itertools
import warnings
from collections.abc import Iterator
from typing import Any

from data_pipeline.errors import InputError
from data_pipeline.readers import limits
from data_pipeline.readers.rows import ReadOptions, Row, Wanted
from data_pipeline.readers.sources import Source
from data_pipeline.readers.tables import find_header, table_row


def read_excel(source: Source, options: ReadOptions, wanted: Wanted) -> Iterator[Row]:
    """Reads the first visible sheet. A formula gives the value that was saved with it."""
    rows = enumerate(_cells(source), 1)
    top = list(itertools.islice(rows, limits.ROWS_ABOVE_HEADER + 1))
    _, header_line, columns = find_header(top, f"{source.name}, first sheet", options, wanted)
    for line, cells in itertools.chain(top[header_line:], rows):
        yield from filter(None, [table_row(columns, cells, source.name, line)])


def _cells(source: Source) -> Iterator[list[Any]]:
    import openpyxl  # slow to import, and seldom needed
    from openpyxl.utils.escape import unescape

    try:
        with source.seekable() as content:
            with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
                book = openpyxl.load_workbook(content, read_only=True, data_only=True)
            with contextlib.closing(book):
                sheet = next(sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
                sheet.reset_dimensions()  # some programs write a wrong size
                for row in sheet.iter_rows():
                    # An error such as #N/A is no text.
                    values = (None if cell.data_type == "e" else cell.value for cell in row)
                    yield [unescape(value) if isinstance(value, str) else value for value in values]
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its parsers raise
        raise InputError(
            f"{source.name}: is not a readable .xlsx workbook ({error}); save it as one, or as CSV"
        ) from error
