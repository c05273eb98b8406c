"""Keeps `prepare` from replacing a folder while runs read it.

The lock is taken on the folder itself, so it writes nothing, works on a read-only disk, and ends
with its process. It binds the processes of one machine only.
"""

import contextlib
import fcntl
import os
from collections.abc import Iterator
from pathlib import Path

from data_pipeline.errors import InputError
from data_pipeline.locations import Location, is_url


@contextlib.contextmanager
def _locked(folder: Location, operation: int) -> Iterator[None]:
    if is_url(folder) or not Path(folder).is_dir():
        yield
        return
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, operation)
        except BlockingIOError as error:
            raise InputError(
                f"{folder}: a run or another command is reading this folder; wait for it, or "
                "choose another output folder"
            ) from error
        is_current = os.path.samestat(os.fstat(descriptor), Path(folder).stat())
        # If the folder was replaced during the wait, the new one is the one to lock.
        with contextlib.nullcontext() if is_current else _locked(folder, operation):
            yield
    finally:
        os.close(descriptor)


def reading(folder: Location) -> contextlib.AbstractContextManager[None]:
    """Holds a shared lock on a prepared folder. It does nothing for a URL or a missing folder."""
    return _locked(folder, fcntl.LOCK_SH)


def replacing(folder: Location) -> contextlib.AbstractContextManager[None]:
    """Holds the exclusive lock, and refuses at once if anything is reading the folder."""
    return _locked(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
