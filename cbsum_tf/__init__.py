"""cbsum: a pointer-generator summariser whose encoder also trains a closed-book decoder."""

from typing import TYPE_CHECKING

from cbsum_tf import _import_check  # noqa: F401
from data_pipeline import InputError, ReadOptions
from data_pipeline.lazy import lazy_attributes

if TYPE_CHECKING:
    from cbsum_tf.analysis.explanation import explain
    from cbsum_tf.analysis.memory import analyze_memory
    from cbsum_tf.analysis.ratings import make_rating_sheet, tally_ratings
    from cbsum_tf.analysis.saliency import analyze_saliency
    from cbsum_tf.analysis.text import analyze_text
    from cbsum_tf.benchmarking.runner import benchmark
    from cbsum_tf.cli.demonstration import demo
    from cbsum_tf.config.loading import load_config
    from cbsum_tf.config.settings import Config
    from cbsum_tf.inference.evaluation import evaluate
    from cbsum_tf.inference.exporter import export
    from cbsum_tf.inference.files import summarize
    from cbsum_tf.inference.remote import ServerError
    from cbsum_tf.inference.summarizer import Summarizer, Summary
    from cbsum_tf.metrics.scoring import compare, rouge, score
    from cbsum_tf.model.auxiliary import AuxiliaryDecoder, Targets, register_auxiliary_decoder
    from cbsum_tf.model.encoder import Encoding
    from cbsum_tf.serving.server import serve
    from cbsum_tf.studies.runner import study
    from cbsum_tf.training.errors import TrainingError, TrainingInterrupted
    from cbsum_tf.training.keras_model import ClosedBookModel
    from cbsum_tf.training.recipe import train
    from cbsum_tf.training.validation import RougeValidation
    from data_pipeline.preparation.prepare import prepare

__version__ = "0.2.0"

__all__ = [
    "AuxiliaryDecoder",
    "ClosedBookModel",
    "Config",
    "Encoding",
    "InputError",
    "ReadOptions",
    "RougeValidation",
    "ServerError",
    "Summarizer",
    "Summary",
    "Targets",
    "TrainingError",
    "TrainingInterrupted",
    "analyze_memory",
    "analyze_saliency",
    "analyze_text",
    "benchmark",
    "compare",
    "demo",
    "evaluate",
    "explain",
    "export",
    "load_config",
    "make_rating_sheet",
    "prepare",
    "register_auxiliary_decoder",
    "rouge",
    "score",
    "serve",
    "study",
    "summarize",
    "tally_ratings",
    "train",
]

__getattr__ = lazy_attributes(
    __name__,
    {
        "AuxiliaryDecoder": "cbsum_tf.model.auxiliary",
        "ClosedBookModel": "cbsum_tf.training.keras_model",
        "Config": "cbsum_tf.config.settings",
        "Encoding": "cbsum_tf.model.encoder",
        "RougeValidation": "cbsum_tf.training.validation",
        "ServerError": "cbsum_tf.inference.remote",
        "Summarizer": "cbsum_tf.inference.summarizer",
        "Summary": "cbsum_tf.inference.summarizer",
        "Targets": "cbsum_tf.model.auxiliary",
        "TrainingError": "cbsum_tf.training.errors",
        "TrainingInterrupted": "cbsum_tf.training.errors",
        "analyze_memory": "cbsum_tf.analysis.memory",
        "analyze_saliency": "cbsum_tf.analysis.saliency",
        "analyze_text": "cbsum_tf.analysis.text",
        "benchmark": "cbsum_tf.benchmarking.runner",
        "compare": "cbsum_tf.metrics.scoring",
        "demo": "cbsum_tf.cli.demonstration",
        "evaluate": "cbsum_tf.inference.evaluation",
        "explain": "cbsum_tf.analysis.explanation",
        "export": "cbsum_tf.inference.exporter",
        "load_config": "cbsum_tf.config.loading",
        "make_rating_sheet": "cbsum_tf.analysis.ratings",
        "prepare": "data_pipeline.preparation.prepare",
        "register_auxiliary_decoder": "cbsum_tf.model.auxiliary",
        "rouge": "cbsum_tf.metrics.scoring",
        "score": "cbsum_tf.metrics.scoring",
        "serve": "cbsum_tf.serving.server",
        "study": "cbsum_tf.studies.runner",
        "summarize": "cbsum_tf.inference.files",
        "tally_ratings": "cbsum_tf.analysis.ratings",
        "train": "cbsum_tf.training.recipe",
    },
)
