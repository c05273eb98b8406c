"""What CSV files and worksheets share: a header somewhere near the top, then rows of cells."""

from collections.abc import Iterable, Sequence
from typing import Any

from data_pipeline.errors import InputError
from data_pipeline.readers.columns import ColumnError, Columns, find_columns
from data_pipeline.readers.rows import ReadOptions, Wanted


def _as_names(cells: Sequence[Any]) -> list[str]:
    return ["" if cell is None else str(cell).strip() for cell in cells]


def is_blank(cells: Sequence[Any]) -> bool:
    """Are all the cells empty?"""
    return not any(_as_names(cells))


def find_header(
    candidates: Iterable[tuple[int, Sequence[Any]]],
    place: str,
    options: ReadOptions,
    wanted: Wanted,
) -> tuple[int, int, Columns]:
    """Finds the header among (line, cells) candidates, and returns its index, line and columns.

    A title such as "Article" may pass for a header of one column, so a wider one wins over it.
    """
    found, failures = [], []
    for index, (line, cells) in enumerate(candidates):
        width = sum(map(bool, _as_names(cells)))
        try:
            found.append(
                (width == 1, line, -width, index, find_columns(_as_names(cells), options, wanted))
            )
        except ColumnError as error:
            if width:
                failures.append((width == 1, line, -width, str(error)))
    if found:
        _, line, _, index, columns = min(found)
        return index, line, columns
    if not failures:
        raise InputError(f"{place}: is empty")
    _, line, _, cause = min(failures)
    raise InputError(f"{place}, line {line}: found no header: {cause}")


def row_values(columns: Columns, cells: Sequence[Any]) -> list[Any] | None:
    """One value for each column; None for an empty row, or for the header again."""
    if is_blank(cells) or _as_names(cells) == list(columns.names):
        return None
    width = len(columns.names)
    return [*cells, *[None] * width][:width]
