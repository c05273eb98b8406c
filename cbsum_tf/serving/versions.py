"""The version of an export that is being served, and the watch for a newer one."""

import gc
import logging
import math
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from google.protobuf import json_format

from cbsum_tf.config.defaults import ARTICLES_PER_CALL
from cbsum_tf.inference import warm_up
from cbsum_tf.serving.protocol import EncodedRow, Row, encode_rows
from cbsum_tf.storage import export_folder
from data_pipeline import InputError

# A batch is also bounded by these, so that none keeps the other requests waiting for long.
_BATCH_BYTES = 2**20  # of articles
_BATCH_VALUES = 2**18  # of outputs: `explain` has a matrix of attention for each row

_log = logging.getLogger(__name__)


class Version:
    """One version, loaded and warmed up."""

    def __init__(self, folder: Path, number: int) -> None:
        self.number = number
        if export_folder.find_version(folder) != folder:
            raise InputError(f"{folder}: is not a version that `cbsum export` wrote")
        self._loaded = export_folder.load_saved_model(folder)
        stored = export_folder.meta_graph(folder).signature_def
        self.metadata: dict[str, Any] = {
            name: json_format.MessageToDict(
                signature,
                preserving_proto_field_name=True,
                always_print_fields_with_no_presence=True,
            )
            for name, signature in stored.items()
        }
        offered = {name: stored[name] for name in self._loaded.signatures}
        self.inputs = {
            name: {
                key: tf.as_dtype(signature.inputs[key].dtype).name
                for key in sorted(signature.inputs)
            }
            for name, signature in offered.items()
        }
        self.outputs = {name: sorted(signature.outputs) for name, signature in offered.items()}
        self._row_values = {
            name: sum(
                math.prod(dim.size for dim in output.tensor_shape.dim[1:])
                for output in signature.outputs.values()
            )
            for name, signature in offered.items()
        }
        for name, inputs in warm_up.requests():
            self._loaded.signatures[name](**inputs)

    def cost(self, signature: str, row: Row) -> float:
        """Returns the fraction of a batch that a row takes up."""
        return max(
            1 / ARTICLES_PER_CALL,
            len(row["article"]) / _BATCH_BYTES,
            self._row_values[signature] / _BATCH_VALUES,
        )

    def predict(self, signature: str, rows: list[Row]) -> list[EncodedRow]:
        """Runs one batch, and returns each row's outputs as JSON."""
        columns = {
            name: tf.constant([row[name] for row in rows], kind)
            for name, kind in self.inputs[signature].items()
        }
        outputs = self._loaded.signatures[signature](**columns)
        decode = np.frompyfunc(bytes.decode, 1, 1)
        return encode_rows(
            {
                name: (decode(each.numpy()) if each.dtype == tf.string else each.numpy()).tolist()
                for name, each in outputs.items()
            }
        )


class Versions:
    """Keeps `current` at the highest version in a folder that loads, or at one given version."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._refused: dict[int, object] = {}  # by number, the state of the files that failed
        self._is_fixed = export_folder.find_version(path) == path
        if self._is_fixed:
            name = path.resolve().name
            self.current = Version(path, int(name) if name.isascii() and name.isdigit() else 1)
        elif first := self._load_highest(None):
            self.current = first
        else:
            raise InputError(f"{path}: has no version that can be served")

    def refresh(self) -> None:
        """Changes to another version if the folder calls for it. Requests under way keep theirs."""
        if not self._is_fixed and (version := self._load_highest(self.current.number)):
            self.current = version
            _log.info("Serving version %d", version.number)
            gc.collect()  # a loaded model refers to itself, so earlier ones would linger

    def _load_highest(self, serving: int | None) -> Version | None:
        for number in reversed(export_folder.versions(self._path)):
            if number == serving:
                break
            folder = self._path / str(number)
            state = _state(folder)
            if self._refused.get(number) != state:
                try:
                    return Version(folder, number)
                except Exception as error:  # whatever is wrong with it, the server must go on
                    self._refused[number] = state
                    _log.warning("version %d is not served: %s", number, error)
        return None


def _state(folder: Path) -> object:
    """Changes while a version is still being copied, so that it is tried again."""
    try:
        return sorted(
            (path, path.stat().st_size, path.stat().st_ctime_ns) for path in folder.rglob("*")
        )
    except OSError:
        return []
