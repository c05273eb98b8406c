"""Locks a run's or a study's folder against a second writer."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import filelock

from data_pipeline import InputError


@contextlib.contextmanager
def lock_folder(path: Path, is_started: bool, kind: str) -> Iterator[None]:
    """Locks a started run or study, or an empty folder. The lock ends with its process."""
    if path.is_file() or (not is_started and any(path.glob("[!.]*"))):
        raise InputError(f"{path}: exists and is not a {kind}; choose another output folder")
    path.mkdir(parents=True, exist_ok=True)
    try:
        held = filelock.FileLock(path / ".lock").acquire(blocking=False)
    except filelock.Timeout as error:
        raise InputError(f"{path}: another process is training this {kind}") from error
    with held:
        yield
