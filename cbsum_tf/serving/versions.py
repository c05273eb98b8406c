"""Loads the version of an export that is served, and switches to a newer one."""

import logging
import math
import threading
from collections.abc import Iterable
from pathlib import Path

from cbsum_tf.config.defaults import ARTICLES_PER_CALL
from cbsum_tf.inference.session import Session, SessionError, as_rows
from cbsum_tf.serving.protocol import EncodedRow, Row, encode_row
from cbsum_tf.storage import export_folder
from data_pipeline import InputError

# A batch is also bounded by these, so that none keeps the other requests waiting for long.
_BATCH_BYTES = 2**20  # of articles
_BATCH_VALUES = 2**18  # of outputs: `explain` has a matrix of attention for each row

_log = logging.getLogger(__name__)


class Version:
    """One version of an export, loaded, with `serving_default` and the given signatures warmed up.

    A signature's first run takes seconds and memory, so the others are warmed up on demand.
    """

    def __init__(self, folder: Path, number: int, signatures: Iterable[str] = ()) -> None:
        if export_folder.find_version(folder) != folder:
            raise InputError(f"{folder}: is not a version that `cbsum export` wrote")
        self.number = number
        self._session = Session(folder)
        self.inputs = self._session.inputs
        self.outputs = self._session.outputs
        self.metadata = self._session.metadata
        self.decode_settings = export_folder.decode_settings(folder)
        self._row_values = {
            signature: sum(math.prod(self._row_shape(signature, name)) for name in names)
            for signature, names in self.outputs.items()
        }
        self.warm_signatures: frozenset[str] = frozenset()
        self._warming = threading.Lock()
        try:
            for signature in self.inputs.keys() & {"serving_default", *signatures}:
                self.warm_up(signature)
        except SessionError as error:
            raise export_folder.damaged(folder, error) from error

    def warm_up(self, signature: str) -> None:
        """Runs a signature for the first time, unless that is done."""
        with self._warming:
            if signature not in self.warm_signatures:
                self._session.warm_up(signature)
                self.warm_signatures |= {signature}

    def cost(self, signature: str, row: Row) -> float:
        """Returns the fraction of a batch that a row takes up."""
        return max(
            1 / ARTICLES_PER_CALL,
            len(row["article"]) / _BATCH_BYTES,
            self._row_values[signature] / _BATCH_VALUES,
        )

    def predict(self, signature: str, rows: list[Row]) -> list[EncodedRow]:
        """Runs one batch, and returns each row's outputs as JSON."""
        columns = {name: [row[name] for row in rows] for name in self.inputs[signature]}
        return list(map(encode_row, as_rows(self._session.run(signature, columns))))

    def _row_shape(self, signature: str, output: str) -> list[int]:
        shape = self.metadata[signature]["outputs"][output]["tensor_shape"]
        return [int(axis["size"]) for axis in shape["dim"][1:]]


class Versions:
    """Keeps `current` at the highest version in a folder that loads, or at one given version."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._failed: dict[int, object] = {}  # the fingerprint of each version that did not load
        self._is_fixed = export_folder.find_version(path) == path
        if self._is_fixed:
            name = path.resolve().name
            self.current = Version(path, int(name) if name.isascii() and name.isdigit() else 1)
        elif first := self._load_highest(None):
            self.current = first
        else:
            raise InputError(f"{path}: has no version that can be served")

    def refresh(self) -> None:
        """Switches to the folder's highest working version. Requests under way keep theirs."""
        if not self._is_fixed and (version := self._load_highest(self.current)):
            self.current = version
            _log.info("Serving version %d", version.number)

    def _load_highest(self, current: Version | None) -> Version | None:
        for number in reversed(export_folder.versions(self._path)):
            if current and number == current.number:
                break
            folder = self._path / str(number)
            fingerprint = _fingerprint(folder)
            if self._failed.get(number) != fingerprint:
                try:
                    return Version(folder, number, current.warm_signatures if current else ())
                except Exception as error:  # whatever is wrong with it, the server must go on
                    self._failed[number] = fingerprint
                    _log.warning("version %d is not served: %s", number, error)
        return None


def _fingerprint(folder: Path) -> object:
    """Returns the files' sizes and times, which change while a version is still being copied."""
    try:
        return sorted(
            (path, path.stat().st_size, path.stat().st_ctime_ns) for path in folder.rglob("*")
        )
    except OSError:
        return []
