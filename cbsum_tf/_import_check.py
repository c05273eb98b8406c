"""Refuses a user's own `data_pipeline`, which Python would import in place of cbsum's.

The package imports this first, so that the user's file is never run.
"""

import importlib.util
import sys
from pathlib import Path

_spec = importlib.util.find_spec("data_pipeline")
_folders = list(_spec.submodule_search_locations or ()) if _spec else []
if _spec and not any(Path(folder, "readers", "formats.py").is_file() for folder in _folders):
    _message = (
        f"{_folders[0] if _folders else _spec.origin} hides cbsum's own package `data_pipeline`; "
        "rename it, or work in another folder"
    )
    if sys.argv[:1] == ["-m"] and __package__ in sys.orig_argv:  # `python -m cbsum_tf`
        sys.stderr.write(f"cbsum: error: {_message}\n")
        sys.exit(2)
    raise ImportError(_message)
