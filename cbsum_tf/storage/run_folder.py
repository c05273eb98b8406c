"""The folder that `train` writes."""

import contextlib
import logging
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from cbsum_tf.config.settings import Config
from cbsum_tf.storage.checkpoints import (
    Checkpoint,
    DamagedCheckpointError,
    read_checkpoint,
    write_checkpoint,
)
from cbsum_tf.storage.description import read_description, write_description
from cbsum_tf.storage.locking import lock_folder
from data_pipeline import InputError
from data_pipeline.atomic import remove_partial_files
from data_pipeline.preparation.manifest import read_manifest, write_manifest
from data_pipeline.preparation.vocabulary import Vocabulary

FORMAT_VERSION = 2
_MANIFEST_NAME = "run.json"
_CHECKPOINT_NAME = re.compile(r"step-(\d+)-([a-z]+)\.npz")

_log = logging.getLogger(__name__)


class CheckpointFile(NamedTuple):
    """A checkpoint, by its file's name."""

    step: int
    phase: str
    path: Path


class RunFolder:
    """A run's description and checkpoints. Only the holder of `lock` may write."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._checkpoints = path / "checkpoints"

    def exists(self) -> bool:
        """Has a run been started here?"""
        return (self.path / _MANIFEST_NAME).is_file()

    @contextlib.contextmanager
    def lock(self) -> Iterator[None]:
        """Keeps other writers out."""
        with lock_folder(self.path, self.exists(), "run"):
            remove_partial_files(self.path)
            remove_partial_files(self._checkpoints)
            yield

    def describe(self, config: Config, vocabulary: Vocabulary, data: dict[str, Any]) -> None:
        """Stores the resolved config, the vocabulary and figures about the data."""
        write_manifest(self.path / _MANIFEST_NAME, FORMAT_VERSION, {"data": data})
        write_description(self.path, config, vocabulary)

    def data(self) -> dict[str, Any] | None:
        """The figures that `describe` stored."""
        return read_manifest(self.path / _MANIFEST_NAME, FORMAT_VERSION).get("data")

    def description(self) -> tuple[Config, Vocabulary]:
        """The stored config and vocabulary."""
        read_manifest(self.path / _MANIFEST_NAME, FORMAT_VERSION)
        return read_description(self.path)

    def checkpoints(self) -> list[CheckpointFile]:
        """The checkpoint files, the oldest first."""
        matches = ((_CHECKPOINT_NAME.fullmatch(p.name), p) for p in self._checkpoints.glob("*.npz"))
        return sorted(CheckpointFile(int(name[1]), name[2], path) for name, path in matches if name)

    def checkpoint_at(self, step: int) -> CheckpointFile:
        """The checkpoint file of a step."""
        files = self.checkpoints()
        for file in files:
            if file.step == step:
                return file
        kept = ", ".join(f"{file.step} ({file.phase})" for file in files)
        raise InputError(f"{self.path}: has no checkpoint of step {step}, only of {kept}")

    def newest(self, set_damaged_aside: bool = False) -> Checkpoint | None:
        """The newest checkpoint that is whole, if there is one."""
        for file in reversed(self.checkpoints()):
            try:
                return read_checkpoint(file.path)
            except DamagedCheckpointError as error:
                _log.warning("%s; going back to the one before", error)
                if set_damaged_aside:
                    file.path.replace(file.path.with_suffix(".damaged"))
        return None

    def save(self, checkpoint: Checkpoint, keep: int) -> None:
        """Writes a checkpoint. Then only each phase's last `keep` stay, and the best ones."""
        progress = checkpoint.progress
        name = f"step-{progress.step:08d}-{progress.phase}.npz"
        write_checkpoint(self._checkpoints / name, checkpoint)

        files = [file for file in self.checkpoints() if file.phase == progress.phase]
        needed = {file.step for file in files[-keep:]}
        # A run may go back to any of these, and then needs the best that that one knew.
        for file in files[-keep:]:
            with contextlib.suppress(DamagedCheckpointError):
                known = read_checkpoint(file.path, arrays=False).progress.best
                needed |= {int(best["step"]) for best in known.values()}
        for file in files:
            if file.step not in needed:
                file.path.unlink()
