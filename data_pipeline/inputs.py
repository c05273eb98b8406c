"""Rows from files, from memory, or from one split of a prepared folder."""

import itertools
from collections.abc import Iterable, Iterator
from typing import TypeVar

from data_pipeline.errors import InputError
from data_pipeline.preparation.manifest import is_prepared
from data_pipeline.preparation.report import DroppedRows
from data_pipeline.readers import Data, MemoryRows, ReadOptions, Row, Wanted, as_data, read_rows

_Item = TypeVar("_Item")


def read_data(
    data: Data, split: str | None, options: ReadOptions | None, wanted: Wanted = Wanted.PAIRS
) -> Iterator[Row]:
    """Streams the rows. A prepared folder gives `split`, by default `validation`."""
    paths = as_data(data)
    if not isinstance(paths, MemoryRows) and len(paths) == 1 and is_prepared(paths[0]):
        from data_pipeline.preparation.prepared import PreparedData  # loads TensorFlow

        prepared, split = PreparedData(paths[0]), split or "validation"
        prepared.shards(split)  # refused now, not at the first row
        records = prepared.records(split)
        return (Row(r.id, r.article, r.references, f"{paths[0]}, id {r.id}") for r in records)
    if split is not None:
        raise InputError("--split chooses within one prepared folder, and this data is not one")
    return read_rows(paths, options, wanted)


def read_pairs(
    data: Data,
    split: str | None = None,
    options: ReadOptions | None = None,
    limit: int | None = None,
) -> tuple[list[Row], DroppedRows]:
    """Of the first `limit` rows, those that have an article and a reference, and the others."""
    data, rows, dropped = as_data(data), [], DroppedRows()
    for row in itertools.islice(read_data(data, split, options), limit):
        if row.problem or not (row.article and row.references):
            lack = "empty summary" if row.article else "empty article"
            dropped.add(row.problem or lack, row.place)
        else:
            rows.append(row)
    dropped.check_enough_left(len(rows), len(rows) + dropped.count, data)
    return rows, dropped


def evenly_spread(items: Iterable[_Item], count: int, most: int | None) -> Iterator[_Item]:
    """At most so many of `count` items, at equal distances."""
    size = min(count, most or count)
    places = {number * count // size for number in range(size)}
    return (item for place, item in enumerate(items) if place in places)
