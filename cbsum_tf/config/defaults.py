"""Defaults and paths for the code that must start without importing TensorFlow."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
# The wheel carries the configs and the model inside the package; a checkout has them beside it.
HOME = _PACKAGE if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent

ARTICLES_PER_CALL = 32  # callers batch so many: enough to keep the matrix products efficient

BUNDLED = "bundled"  # the MODEL that comes with the package

DEFAULT_NAME = "cbsum"  # of the model, in a server's routes
DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 8501
DEFAULT_MAX_BODY_BYTES = 4 * 2**20
DEFAULT_MAX_QUEUE = 256  # articles
DEFAULT_TIMEOUT = 120.0  # seconds that a client waits for a reply
