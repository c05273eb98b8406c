"""Users' files and data frames as rows of articles and summaries. This loads no TensorFlow."""

from data_pipeline.readers.detection import DOCUMENT_SUFFIXES
from data_pipeline.readers.documents import Document
from data_pipeline.readers.formats import FORMATS, read_document, read_rows
from data_pipeline.readers.memory import Data, MemoryRows, as_data, data_name, files_of, is_frame
from data_pipeline.readers.paths import Paths, as_paths, find_files
from data_pipeline.readers.rows import ReadOptions, Row, Wanted

__all__ = [
    "DOCUMENT_SUFFIXES",
    "FORMATS",
    "Data",
    "Document",
    "MemoryRows",
    "Paths",
    "ReadOptions",
    "Row",
    "Wanted",
    "as_data",
    "as_paths",
    "data_name",
    "files_of",
    "find_files",
    "is_frame",
    "read_document",
    "read_rows",
]
