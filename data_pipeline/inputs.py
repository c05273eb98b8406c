"""Rows from wherever a user keeps them: files, or one split of a prepared folder."""

from collections.abc import Iterator

from data_pipeline.errors import InputError
from data_pipeline.manifest import is_prepared
from data_pipeline.readers import Paths, ReadOptions, Row, Wanted, as_paths, read_rows


def read_data(
    data: Paths, split: str | None, options: ReadOptions | None, wanted: Wanted = Wanted.PAIRS
) -> Iterator[Row]:
    """Streams the rows. A prepared folder gives `split`, by default `validation`."""
    paths = as_paths(data)
    if len(paths) == 1 and is_prepared(paths[0]):
        from data_pipeline.prepared import PreparedData  # files alone need no TensorFlow

        prepared, split = PreparedData(paths[0]), split or "validation"
        prepared.shards(split)  # refused now, not at the first row
        records = prepared.records(split)
        return (Row(r.id, r.article, r.references, f"{paths[0]}, id {r.id}") for r in records)
    if split is not None:
        raise InputError("--split chooses within one prepared folder, and these are files")
    return read_rows(paths, options, wanted)
