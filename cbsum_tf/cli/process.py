"""Process-wide settings, which the command makes before TensorFlow loads, and the library never."""

import ctypes
import faulthandler
import logging
import os
import platform
import signal
import sys

from absl import logging as absl_logging
from tqdm import tqdm

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


class _Messages(logging.Handler):
    """Writes the library's messages to standard error, above any progress bar."""

    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        tqdm.write(prefix + record.getMessage(), sys.stderr)


def set_up(verbose: bool) -> None:
    """Makes the settings. Unless `verbose`, TensorFlow's own messages go nowhere."""
    os.environ["KERAS_BACKEND"] = "tensorflow"
    _reuse_big_buffers()
    # An exception, unlike the default action, lets half-written files be removed.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    if not verbose:
        _silence_tensorflow()
    for package in ("cbsum_tf", "data_pipeline"):
        logger = logging.getLogger(package)
        logger.addHandler(_Messages())
        logger.setLevel(logging.INFO)
        logger.propagate = False


def _reuse_big_buffers() -> None:
    """Stops glibc from handing each big tensor back to the kernel, to be faulted in again."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 2**30)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)
        libc.mallopt(_M_ARENA_MAX, 1)


def _silence_tensorflow() -> None:
    # Some of its C++ code writes to descriptor 2 whatever the log level, so Python gets a copy
    # of that descriptor, and the original leads nowhere.
    sys.stderr.flush()
    sys.stderr = os.fdopen(os.dup(2), "w", buffering=1, encoding="utf-8", errors="backslashreplace")
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 2)
    os.close(nowhere)
    faulthandler.enable(sys.stderr)
    absl_logging.set_verbosity(absl_logging.ERROR)
    logging.getLogger("tensorflow").disabled = True
