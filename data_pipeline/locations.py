"""Local paths, and URLs such as `gs://bucket/data` that are read through `tf.io.gfile`.

`pathlib` would collapse a URL's two slashes, so a URL is always kept as a string.
"""

import os
import re
from pathlib import Path

from data_pipeline.errors import InputError

Location = str | os.PathLike[str]

_URL = re.compile(r"[A-Za-z][A-Za-z\d+.-]+://")


def is_url(location: object) -> bool:
    """Is this a string such as `gs://bucket/data`?"""
    return isinstance(location, str) and bool(_URL.match(location))


def local_path(location: Location, what: str) -> Path:
    """Returns the path, and refuses a URL. `what` names the thing in the message: "a run"."""
    if is_url(location):
        raise InputError(f"{location}: {what} must be on a local or mounted disk, not at a URL")
    return Path(location)


def join(folder: Location, name: str) -> Location:
    """The location of a file in a folder."""
    return f"{str(folder).rstrip('/')}/{name}" if is_url(folder) else Path(folder, name)


def file_size(location: Location) -> int | None:
    """The size of a file in bytes; None if there is no such file."""
    if not is_url(location):
        return Path(location).stat().st_size if Path(location).is_file() else None
    import tensorflow as tf

    try:
        status = tf.io.gfile.stat(location)
    except tf.errors.NotFoundError:
        return None
    except tf.errors.OpError as error:
        raise InputError(f"{location}: cannot be read: {error.message}") from error
    return None if status.is_directory else status.length


def read_bytes(location: Location) -> bytes:
    """The content of a file. Only a URL loads TensorFlow."""
    if not is_url(location):
        return Path(location).read_bytes()
    import tensorflow as tf

    try:
        with tf.io.gfile.GFile(location, "rb") as file:
            return file.read()
    except tf.errors.OpError as error:
        raise InputError(f"{location}: cannot be read: {error.message}") from error
