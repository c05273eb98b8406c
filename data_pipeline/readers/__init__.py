"""Users' files as rows of articles and summaries. Importing this does not load TensorFlow."""

from data_pipeline.readers.formats import FORMATS, read_rows
from data_pipeline.readers.paths import Paths, as_paths, find_files
from data_pipeline.readers.rows import ReadOptions, Row, Wanted

__all__ = [
    "FORMATS",
    "Paths",
    "ReadOptions",
    "Row",
    "Wanted",
    "as_paths",
    "find_files",
    "read_rows",
]
