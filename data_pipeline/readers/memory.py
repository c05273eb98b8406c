"""Rows in memory: a data frame, or any iterable of mappings."""

import itertools
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from data_pipeline.errors import InputError
from data_pipeline.locations import is_url
from data_pipeline.readers.columns import Cells, ColumnError, cells_of_fields, find_columns, to_rows
from data_pipeline.readers.paths import Paths, find_files
from data_pipeline.readers.rows import ReadOptions, Row, Wanted


class MemoryRows(NamedTuple):
    """A data frame or an iterable of mappings, and what messages call it."""

    rows: Any
    label: str


Data = Paths | Iterable[Mapping[str, Any]] | MemoryRows


def is_frame(data: object) -> bool:
    """Is this a pandas data frame? pandas is not imported to find out."""
    return hasattr(data, "columns") and hasattr(data, "itertuples")


def as_data(data: Data, label: str = "data") -> list[Path | str] | MemoryRows:
    """Returns a list of paths (a URL stays a string), or the rows in memory under `label`.

    This takes the first item from an iterator, so use the result in place of `data`.
    """
    given: Any = [data] if isinstance(data, str | os.PathLike) else data
    if isinstance(given, MemoryRows):
        return given
    if is_frame(given):
        return MemoryRows(given, label)
    if isinstance(given, Mapping) or not isinstance(given, Iterable):
        raise InputError(
            f"{label}: expected paths, a data frame or an iterable of mappings (one for each row), "
            f"not {type(given).__name__}"
        )
    rest = iter(given)
    first = list(itertools.islice(rest, 1))
    items = itertools.chain(first, rest) if rest is given else given
    if all(isinstance(item, str | os.PathLike) for item in first):
        return [path if is_url(path) else Path(path) for path in items]
    return MemoryRows(items, label)


def data_name(data: Data) -> str:
    """What messages call the result of `as_data`."""
    data = as_data(data)
    return data.label if isinstance(data, MemoryRows) else ", ".join(map(str, data))


def files_of(data: Data) -> list[Path]:
    """The local files that the result of `as_data` names."""
    data = as_data(data)
    paths = [] if isinstance(data, MemoryRows) else [path for path in data if not is_url(path)]
    return [file.path for file in find_files(paths)]


def read_memory(data: MemoryRows, options: ReadOptions, wanted: Wanted) -> Iterator[Row]:
    """One row for each, in order. A missing value is an empty text."""
    read = _frame_cells if is_frame(data.rows) else _mapping_cells
    return to_rows(read(data, options, wanted), data.label, options)


def _frame_cells(data: MemoryRows, options: ReadOptions, wanted: Wanted) -> Iterator[Cells]:
    frame, label = data
    if frame.index.name is not None and frame.index.name not in frame.columns:
        frame = frame.reset_index()  # as after `set_index("id")`
    try:
        columns = find_columns(list(map(str, frame.columns)), options, wanted)
    except ColumnError as error:
        raise InputError(f"{label}: {error}") from error
    for number, values in enumerate(frame.itertuples(index=False, name=None), 1):
        yield Cells(columns, values, f"{label}:{number}", f"{label}, row {number}")


def _mapping_cells(data: MemoryRows, options: ReadOptions, wanted: Wanted) -> Iterator[Cells | Row]:
    for number, fields in enumerate(data.rows, 1):
        row_id, place = f"{data.label}:{number}", f"{data.label}, row {number}"
        if isinstance(fields, Mapping):
            yield cells_of_fields(fields, row_id, place, options, wanted)
        else:
            yield Row(row_id, place=place, problem="not a mapping of column names to values")
