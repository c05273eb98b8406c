"""Files and folders that appear whole under their final name, or not at all."""

import contextlib
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any

from data_pipeline.errors import InputError

_PARTIAL = ".partial"


def _partial_name(path: Path) -> Path:
    return path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}{_PARTIAL}")


def check_not_an_input(output: Path, inputs: Iterable[Path]) -> None:
    """Refuses an output that would replace one of the files that it is made from."""
    if output.is_file() and any(path.exists() and output.samefile(path) for path in inputs):
        raise InputError(f"{output}: is also an input; choose another name for the output")


def remove_partial_files(folder: Path) -> None:
    """Removes what killed writers left in `folder`. No other process may be writing there."""
    for path in folder.glob(f".*{_PARTIAL}"):
        path.unlink()


@contextlib.contextmanager
def atomic_file(path: Path, binary: bool = False) -> Iterator[IO[Any]]:
    """Opens a file that replaces `path` when the block ends well. Text is UTF-8, as given."""
    if path.is_dir():
        raise InputError(f"{path}: is a folder, so a file cannot be written there")
    path.parent.mkdir(parents=True, exist_ok=True)
    text: dict[str, Any] = {} if binary else {"encoding": "utf-8", "newline": ""}
    mode = "wb" if binary else "w"
    if path.exists() and not path.is_file():  # a pipe or device: renaming would destroy it
        with path.open(mode, **text) as stream:
            yield stream
        return
    path = path.resolve()
    partial = _partial_name(path)
    try:
        with partial.open(mode, **text) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        if error.errno is not None and error.filename in (None, str(partial)):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    """Writes `text` to `path` atomically."""
    with atomic_file(path) as file:
        file.write(text)


@contextlib.contextmanager
def atomic_folder(path: Path, replace: bool = False) -> Iterator[Path]:
    """Gives an empty folder that becomes `path` when the block ends well."""
    path = path.resolve()
    partial = _partial_name(path)
    partial.mkdir(parents=True)
    try:
        yield partial
        if replace and path.exists():
            earlier = path.rename(path.with_name(f"{path.name}.{uuid.uuid4().hex[:8]}.earlier"))
            try:
                partial.rename(path)
            except BaseException:
                earlier.rename(path)
                raise
            shutil.rmtree(earlier)
        else:
            partial.rename(path)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
