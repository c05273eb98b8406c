"""Users' files to TFRecords, and TFRecords to batches of ids."""

from typing import TYPE_CHECKING

from data_pipeline.errors import InputError
from data_pipeline.lazy import lazy_attributes
from data_pipeline.readers import Document, ReadOptions, read_document

if TYPE_CHECKING:
    from data_pipeline.dataset import make_dataset
    from data_pipeline.preparation.prepare import prepare
    from data_pipeline.preparation.prepared import PreparedData
    from data_pipeline.preparation.vocabulary import Vocabulary
    from data_pipeline.text.sentences import split_sentences

__all__ = [
    "Document",
    "InputError",
    "PreparedData",
    "ReadOptions",
    "Vocabulary",
    "make_dataset",
    "prepare",
    "read_document",
    "split_sentences",
]

__getattr__ = lazy_attributes(
    __name__,
    {
        "PreparedData": "data_pipeline.preparation.prepared",
        "Vocabulary": "data_pipeline.preparation.vocabulary",
        "make_dataset": "data_pipeline.dataset",
        "prepare": "data_pipeline.preparation.prepare",
        "split_sentences": "data_pipeline.text.sentences",
    },
)
