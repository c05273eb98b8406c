"""Encodes what the chief sends to the other workers, as JSON and NumPy arrays.

Unlike a pickle, a message can only build the types that are listed here, and runs no code.
"""

import dataclasses
import io
import json
from typing import Any

import numpy as np

from cbsum_tf.config.loading import load_config
from cbsum_tf.config.settings import Config
from cbsum_tf.storage.checkpoints import Checkpoint, Progress
from cbsum_tf.storage.stored_model import StoredModel
from cbsum_tf.training.errors import TrainingError
from data_pipeline import InputError
from data_pipeline.preparation.vocabulary import Entry, Vocabulary

SENT_ERRORS = (InputError, TrainingError, OSError)

_BUILDERS: dict[str, Any] = {
    "dict": dict,
    "Checkpoint": lambda fields: Checkpoint(*fields),
    "StoredModel": lambda fields: StoredModel(*fields),
    "Progress": lambda fields: Progress(**fields),
    "Config": load_config,
    "Vocabulary": lambda lines: Vocabulary(map(Entry.parse, lines)),
    **{error.__name__: error for error in SENT_ERRORS},
}


def encode(value: Any) -> bytes:
    """Returns `value` as an `.npz` archive. Plain tuples become lists."""
    arrays: list[np.ndarray] = []
    text = json.dumps(_to_json(value, arrays))
    buffer = io.BytesIO()
    np.savez(buffer, *arrays, json=np.frombuffer(text.encode(), np.uint8))
    return buffer.getvalue()


def decode(message: bytes) -> Any:
    """The inverse of `encode`."""
    with np.load(io.BytesIO(message), allow_pickle=False) as archive:
        builders = _BUILDERS | {"array": lambda index: archive[f"arr_{index}"]}
        return json.loads(
            archive["json"].tobytes(), object_hook=lambda item: builders[item["type"]](item["of"])
        )


def _to_json(value: Any, arrays: list[np.ndarray]) -> Any:
    """Returns JSON in which each object is a `type` and its content. Arrays go to `arrays`."""
    kind, content = type(value).__name__, value
    if isinstance(value, np.ndarray | np.generic):
        arrays.append(np.asarray(value))
        kind, content = "array", len(arrays) - 1
    elif isinstance(value, dict):
        kind, content = "dict", list(value.items())
    elif isinstance(value, Checkpoint | StoredModel):
        content = list(value)
    elif isinstance(value, Progress):
        content = dataclasses.asdict(value)
    elif isinstance(value, Config):
        content = value.as_dict()
    elif isinstance(value, Vocabulary):
        content = [entry.line() for entry in value.entries]
    elif isinstance(value, SENT_ERRORS):
        kind = next(error.__name__ for error in SENT_ERRORS if isinstance(value, error))
        content = str(value)
    elif isinstance(value, list | tuple):
        return [_to_json(item, arrays) for item in value]
    else:
        return value
    return {"type": kind, "of": _to_json(content, arrays)}
