"""Files and folders that appear whole under their final name, or not at all."""

import contextlib
import functools
import os
import re
import shutil
import stat
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any

from data_pipeline.errors import InputError

_PARTIAL = ".partial"
_DESCRIPTORS = re.compile(r"/dev/fd|/proc/\d+(?:/task/\d+)?/fd")


def _partial_name(path: Path) -> Path:
    return path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}{_PARTIAL}")


def check_not_an_input(output: Path, inputs: Iterable[Path]) -> None:
    """Refuses an output that is one of the files that it is made from. `-` is standard input."""
    files = (Path("/dev/stdin") if str(path) == "-" else path for path in inputs)
    if output.is_file() and any(path.exists() and output.samefile(path) for path in files):
        raise InputError(f"{output}: is also an input; choose another name for the output")


def _descriptor(path: Path) -> int | None:
    """The open file descriptor that a name such as /dev/stdout stands for, if any."""
    while path.exists():
        if _DESCRIPTORS.fullmatch(str(path.parent.resolve())):
            return int(path.name)
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


def _copy_permissions(earlier: Path, new: Path) -> None:
    """Gives `new` the mode of what it will replace, and its owner and group where allowed."""
    if earlier.exists():
        status = earlier.stat()
        mode = stat.S_IMODE(status.st_mode) | (stat.S_IRWXU if new.is_dir() else 0)
        with contextlib.suppress(PermissionError):
            os.chown(new, -1, status.st_gid)
            os.chown(new, status.st_uid, -1)
        if new.stat().st_gid != status.st_gid:
            mode &= ~stat.S_IRWXG  # those rights were meant for another group
        with contextlib.suppress(PermissionError):  # some file systems have no modes
            new.chmod(mode)


def remove_partial_files(folder: Path) -> None:
    """Removes what killed writers left in `folder`. No other process may be writing there."""
    for path in folder.glob(f".*{_PARTIAL}"):
        path.unlink()


@contextlib.contextmanager
def atomic_file(path: Path, binary: bool = False) -> Iterator[IO[Any]]:
    """Opens a file that replaces `path` when the block ends without an error.

    It keeps the earlier file's permissions. Text is UTF-8, with line ends as given. A pipe, a
    device or an open descriptor such as /dev/stdout is written to directly.
    """
    if path.is_dir():
        raise InputError(f"{path}: is a folder, so a file cannot be written there")
    path.parent.mkdir(parents=True, exist_ok=True)
    text: dict[str, Any] = {} if binary else {"encoding": "utf-8", "newline": ""}
    mode = "wb" if binary else "w"
    descriptor = _descriptor(path)
    if descriptor is not None or (path.exists() and not path.is_file()):
        # Opening a descriptor by its name would empty the file behind it.
        number = os.open(path, os.O_WRONLY) if descriptor is None else os.dup(descriptor)
        with os.fdopen(number, mode, **text) as stream:
            yield stream
        return
    path = path.resolve()
    partial = _partial_name(path)
    try:
        rights = 0o600 if path.exists() else 0o666  # private until it has the earlier file's mode
        with open(partial, mode, opener=functools.partial(os.open, mode=rights), **text) as file:
            _copy_permissions(path, partial)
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
    """Gives an empty folder that becomes `path` when the block ends without an error."""
    path = path.resolve()
    partial = _partial_name(path)
    partial.mkdir(parents=True)
    try:
        _copy_permissions(path, partial)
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
