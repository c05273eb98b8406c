"""Parquet."""

import itertools
from collections.abc import Iterator
from typing import Any

from data_pipeline.errors import InputError
from data_pipeline.readers.columns import (
    ROWS_SAMPLED,
    Cells,
    ColumnError,
    Columns,
    find_columns,
    to_rows,
)
from data_pipeline.readers.rows import ReadOptions, Row, Wanted
from data_pipeline.readers.sources import Source, check_expansion


def read_parquet(source: Source, options: ReadOptions, wanted: Wanted) -> Iterator[Row]:
    """Streams the columns that are needed."""
    import pyarrow.parquet  # slow to import, and seldom needed

    try:
        with source.seekable() as content:
            size = content.seek(0, 2)
            table = pyarrow.parquet.ParquetFile(content, buffer_size=2**20)
            groups = map(table.metadata.row_group, range(table.num_row_groups))
            check_expansion(source.name, size, sum(group.total_byte_size for group in groups))
            columns = find_columns(table.schema_arrow.names, options, wanted)
            yield from to_rows(_cells(table, columns, source.name), source.name, options)
    except ColumnError as error:
        raise InputError(f"{source.name}: {error}") from error
    except (pyarrow.ArrowException, OSError, UnicodeDecodeError) as error:
        raise InputError(f"{source.name}: is not a readable Parquet file ({error})") from error


def _cells(table: Any, columns: Columns, name: str) -> Iterator[Cells]:
    """The first rows also have the other columns of text, which `to_rows` compares."""

    def read(names: list[str], batch_size: int) -> Iterator[dict[str, Any]]:
        batches = table.iter_batches(batch_size, columns=list(dict.fromkeys(names)))
        return (fields for batch in batches for fields in batch.to_pylist())

    used = [columns.names[number] for number in columns.used()]
    texts = [field.name for field in table.schema_arrow if "string" in str(field.type)]
    rows = itertools.chain(
        itertools.islice(read(used + texts, ROWS_SAMPLED), ROWS_SAMPLED),
        itertools.islice(read(used, 256), ROWS_SAMPLED, None),
    )
    for number, fields in enumerate(rows, 1):
        values = [fields.get(column) for column in columns.names]
        yield Cells(columns, values, f"{name}:{number}", f"{name}, row {number}")
