"""Process-wide settings, which the command makes before TensorFlow loads, and the library never."""

import faulthandler
import io
import logging
import os
import signal
import sys
from typing import Any

from absl import logging as absl_logging
from tqdm import tqdm

from cbsum_tf.config.speed_settings import apply_speed_settings


class _Messages(logging.Handler):
    """Writes the library's messages to standard error, above any progress bar."""

    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        tqdm.write(prefix + record.getMessage(), sys.stderr)


class _MessageFile(io.FileIO):
    """Drops what it cannot write. Ctrl-C ends a `tee` at once, and the run has yet to be saved."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError:
            return len(data)


def set_up(verbose: bool) -> None:
    """Makes the settings. Unless `verbose`, TensorFlow's own messages go nowhere."""
    os.environ["KERAS_BACKEND"] = "tensorflow"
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
    # Some of its C++ code writes to descriptor 2 whatever the log level. Python has a copy of that
    # descriptor, so the original can lead nowhere.
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 2)
    os.close(nowhere)
    faulthandler.enable(sys.stderr)
    absl_logging.set_verbosity(absl_logging.ERROR)
    logging.getLogger("tensorflow").disabled = True
