"""Turns TensorFlow's errors for a full or read-only disk into `OSError`."""

import contextlib
import errno
import os
from collections.abc import Iterator
from pathlib import Path

import tensorflow as tf

_CODES = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EACCES, errno.EROFS)


@contextlib.contextmanager
def write_errors(path: Path) -> Iterator[None]:
    """Turns such a failure inside the block into an `OSError` that names `path`."""
    try:
        yield
    except (tf.errors.OpError, OSError) as error:
        for code in _CODES:
            if os.strerror(code) in str(error):
                raise OSError(code, os.strerror(code), str(path)) from error
        raise
