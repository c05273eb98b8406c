"""Process-wide settings. The command makes them before TensorFlow loads; the library does not."""

import faulthandler
import io
import logging
import os
import signal
import sys
from typing import Any

from absl import logging as absl_logging
from tqdm import tqdm

from cbsum_tf.cli import log_filter
from cbsum_tf.config.speed_settings import apply_speed_settings


class _Messages(logging.Handler):
    """Writes the library's messages to standard error, above any progress bar."""

    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        tqdm.write(prefix + record.getMessage(), sys.stderr)


class _MessageFile(io.FileIO):
    """Ignores write errors, so that a run is still saved after Ctrl-C has ended a `tee`."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError:
            return len(data)


def set_up(verbose: bool) -> None:
    """Makes the settings. Unless `verbose`, TensorFlow's log shows only failures."""
    os.environ["KERAS_BACKEND"] = "tensorflow"
    # Without this, TensorFlow takes all of each GPU's memory at once.
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    apply_speed_settings()
    # An exception, unlike the default action, lets half-written files be removed.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    messages = _MessageFile(os.dup(2) if sys.stderr else os.devnull, "w")
    sys.stderr = io.TextIOWrapper(messages, "utf-8", "backslashreplace", write_through=True)
    if not verbose:
        _silence_tensorflow()
    for package in ("cbsum_tf", "data_pipeline"):
        logger = logging.getLogger(package)
        logger.addHandler(_Messages())
        logger.setLevel(logging.INFO)
        logger.propagate = False


def _silence_tensorflow() -> None:
    # Some of its C++ code writes to descriptor 2 whatever the log level. Python writes to a copy
    # of that descriptor, so the original can lead through a filter, which ends with this process.
    reader, writer = os.pipe()
    os.posix_spawn(
        sys.executable,
        [sys.executable, "-I", "-S", log_filter.__file__],
        os.environ,
        file_actions=[
            (os.POSIX_SPAWN_DUP2, reader, 0),
            (os.POSIX_SPAWN_DUP2, sys.stderr.fileno(), 1),
            (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0),
        ],
        setsigmask=[signal.SIGINT, signal.SIGTERM],
    )
    os.dup2(writer, 2)
    for descriptor in {reader, writer} - {2}:
        os.close(descriptor)
    faulthandler.enable(sys.stderr)
    absl_logging.set_verbosity(absl_logging.ERROR)
    logging.getLogger("tensorflow").disabled = True
