"""Excel workbooks."""

import contextlib
import itertools
import logging
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

from data_pipeline.errors import InputError
from data_pipeline.readers import limits
from data_pipeline.readers.columns import Cells, Columns, plain_name, to_rows
from data_pipeline.readers.rows import ReadOptions, Row, Wanted
from data_pipeline.readers.sources import Source
from data_pipeline.readers.tables import find_header, is_blank, row_values

_log = logging.getLogger(__name__)


class _Table(NamedTuple):
    """A worksheet that has the wanted columns."""

    sheet: Any
    header_line: int
    columns: Columns

    def column_names(self) -> list[str]:
        """The names of the columns that are read."""
        return [plain_name(self.columns.names[number]) for number in self.columns.used()]


def read_excel(source: Source, options: ReadOptions, wanted: Wanted) -> Iterator[Row]:
    """Reads the chosen sheets, or else every visible one that has the columns.

    A formula gives the value that was saved with it.
    """
    import openpyxl  # slow to import, and seldom needed

    try:
        with source.seekable() as content:
            with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
                book = openpyxl.load_workbook(content, read_only=True, data_only=True)
            with contextlib.closing(book):
                tables = _find_tables(book.worksheets, source.name, options, wanted)
                first_visible = next(s for s in book.worksheets if s.sheet_state == "visible")
                for table in tables:
                    is_first = table.sheet is first_visible
                    name = source.name if is_first else f"{source.name}, sheet {table.sheet.title}"
                    prefix = source.name if is_first else f"{source.name}:{table.sheet.title}"
                    yield from to_rows(_cells(table, name, prefix), name, options)
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its parsers raise
        raise InputError(
            f"{source.name}: is not a readable .xlsx workbook ({error}); save it as one, or as CSV"
        ) from error


def _find_tables(
    sheets: list[Any], name: str, options: ReadOptions, wanted: Wanted
) -> list[_Table]:
    by_title = {sheet.title.casefold(): sheet for sheet in sheets}
    for title in options.sheets:
        if title.casefold() not in by_title:
            raise InputError(f"{name}: has no sheet {title!r}, only {_titles(sheets)}; see --sheet")
    chosen = [by_title[title] for title in dict.fromkeys(map(str.casefold, options.sheets))]
    tables, skipped, errors = [], [], []
    for sheet in chosen or sheets:
        top = list(itertools.islice(enumerate(_values(sheet), 1), limits.ROWS_ABOVE_HEADER + 1))
        if not chosen and all(is_blank(cells) for _, cells in top):
            continue
        if not chosen and sheet.sheet_state != "visible":
            skipped.append(sheet)
            continue
        try:
            _, line, columns = find_header(top, f"{name}, sheet {sheet.title}", options, wanted)
        except InputError as error:
            if chosen:
                raise
            skipped.append(sheet)
            errors.append(error)
        else:
            tables.append(_Table(sheet, line, columns))
    if not tables:
        cause = errors[0] if errors else f"{name}: has no rows on a visible sheet"
        others = f"; its sheets are {_titles(sheets)}, and --sheet chooses" * (len(sheets) > 1)
        raise InputError(f"{cause}{others}")
    if not chosen and any(table.column_names() != tables[0].column_names() for table in tables):
        titles = _titles([table.sheet for table in tables])
        raise InputError(f"{name}: the sheets {titles} have different columns; choose with --sheet")
    if skipped:
        _log.warning(
            "%s: read the sheets %s, but not %s, which are hidden or lack the columns; see --sheet",
            *(name, _titles([table.sheet for table in tables]), _titles(skipped)),
        )
    return tables


def _titles(sheets: list[Any]) -> str:
    return ", ".join(repr(sheet.title) for sheet in sheets)


def _cells(table: _Table, name: str, id_prefix: str) -> Iterator[Cells]:
    for line, cells in enumerate(_values(table.sheet), 1):
        if line > table.header_line and (values := row_values(table.columns, cells)):
            yield Cells(table.columns, values, f"{id_prefix}:{line}", f"{name}, line {line}")


def _values(sheet: Any) -> Iterator[list[Any]]:
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # some programs write a wrong size
    for row in sheet.iter_rows():
        values = (None if cell.data_type == "e" else cell.value for cell in row)  # "e" is #N/A
        yield [unescape(value) if isinstance(value, str) else value for value in values]
