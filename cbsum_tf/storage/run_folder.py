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
    """A checkpoint's path, with the step and phase that its name gives."""

    step: int
    phase: str
    path: Path


class RunFolder:
    """A run's description and checkpoints. Only the holder of `lock` may write."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._checkpoints = path / "checkpoints"

    def exists(self) -> bool:
        """Returns whether a run has been started here."""
        return (self.path / _MANIFEST_NAME).is_file()

    @contextlib.contextmanager
    def lock(self) -> Iterator[None]:
        """Locks the folder, and removes what a killed writer left half-written."""
        with lock_folder(self.path, self.exists(), "run"):
            remove_partial_files(self.path)
            remove_partial_files(self._checkpoints)
            yield

    def describe(self, config: Config, vocabulary: Vocabulary, origin: dict[str, Any]) -> None:
        """Stores the resolved config, the vocabulary, and the run's `data` and `base` model."""
        write_manifest(self.path / _MANIFEST_NAME, FORMAT_VERSION, origin)
        write_description(self.path, config, vocabulary)

    def origin(self) -> dict[str, Any]:
        """Returns what `describe` stored about the data and the base model."""
        return read_manifest(self.path / _MANIFEST_NAME, FORMAT_VERSION)

    def description(self) -> tuple[Config, Vocabulary]:
        """Returns the stored config and vocabulary."""
        read_manifest(self.path / _MANIFEST_NAME, FORMAT_VERSION)
        return read_description(self.path)

    def checkpoints(self) -> list[CheckpointFile]:
        """Returns the checkpoint files, the oldest first."""
        matches = ((_CHECKPOINT_NAME.fullmatch(p.name), p) for p in self._checkpoints.glob("*.npz"))
        return sorted(CheckpointFile(int(name[1]), name[2], path) for name, path in matches if name)

    def checkpoint_at(self, step: int) -> CheckpointFile:
        """Returns the checkpoint file of a step."""
        files = self.checkpoints()
        for file in files:
            if file.step == step:
                return file
        kept = ", ".join(f"{file.step} ({file.phase})" for file in files)
        raise InputError(f"{self.path}: has no checkpoint of step {step}, only of {kept}")

    def newest(self, set_damaged_aside: bool = False) -> Checkpoint | None:
        """Returns the newest undamaged checkpoint, if there is one."""
        for file in reversed(self.checkpoints()):
            try:
                return read_checkpoint(file.path)
            except DamagedCheckpointError as error:
                _log.warning("%s; going back to the one before", error)
                if set_damaged_aside:
                    file.path.replace(file.path.with_suffix(".damaged"))
        return None

    def save(self, checkpoint: Checkpoint, keep: int) -> None:
        """Writes a checkpoint, and removes all of its phase but the last `keep` and the best."""
        progress = checkpoint.progress
        name = f"step-{progress.step:08d}-{progress.phase}.npz"
        write_checkpoint(self._checkpoints / name, checkpoint)

        files = [file for file in self.checkpoints() if file.phase == progress.phase]
        needed = {file.step for file in files[-keep:]}
        # A run may resume from any of these, and then needs the best checkpoint as of that step.
        for file in files[-keep:]:
            with contextlib.suppress(DamagedCheckpointError):
                known = read_checkpoint(file.path, arrays=False).progress.best
                needed |= {int(best["step"]) for best in known.values()}
        for file in files:
            if file.step not in needed:
                file.path.unlink()
