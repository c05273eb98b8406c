"""Parquet."""

from collections.abc import Iterator

from data_pipeline.errors import InputError
from data_pipeline.readers.columns import ColumnError, find_columns
from data_pipeline.readers.rows import ReadOptions, Row, Wanted
from data_pipeline.readers.sources import Source, check_expansion


def read_parquet(source: Source, options: ReadOptions, wanted: Wanted) -> Iterator[Row]:
    """Streams the columns that are needed, and no others."""
    import pyarrow.parquet  # slow to import, and seldom needed

    try:
        with source.seekable() as content:
            size = content.seek(0, 2)
            table = pyarrow.parquet.ParquetFile(content, buffer_size=2**20)
            groups = map(table.metadata.row_group, range(table.num_row_groups))
            check_expansion(source.name, size, sum(group.total_byte_size for group in groups))
            names = table.schema_arrow.names
            columns = find_columns(names, options, wanted)
            used = {columns.id, *columns.articles, *columns.summaries}
            batches = table.iter_batches(256, columns=[n for i, n in enumerate(names) if i in used])
            rows = (fields for batch in batches for fields in batch.to_pylist())
            for number, fields in enumerate(rows, 1):
                values = [fields.get(name) for name in names]
                yield columns.row(values, f"{source.name}:{number}", f"{source.name}, row {number}")
    except ColumnError as error:
        raise InputError(f"{source.name}: {error}") from error
    except (pyarrow.ArrowException, OSError, UnicodeDecodeError) as error:
        raise InputError(f"{source.name}: is not a readable Parquet file ({error})") from error
