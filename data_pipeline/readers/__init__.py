"""Users' files as rows of articles and summaries. Nothing here imports TensorFlow."""

from data_pipeline.readers.formats import FORMATS, Paths, as_paths, read_rows
from data_pipeline.readers.rows import ReadOptions, Row

__all__ = ["FORMATS", "Paths", "ReadOptions", "Row", "as_paths", "read_rows"]
