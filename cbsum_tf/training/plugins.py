"""Imports the modules in which users register auxiliary decoders."""

import importlib
import runpy
import sys
from pathlib import Path

from data_pipeline import InputError


def import_plugin(name: str) -> Path | None:
    """Runs a `.py` file or imports a module, also from the working folder. Returns its source."""
    if name.endswith(".py"):
        if not Path(name).is_file():
            raise InputError(f"--import {name}: no such file")
        runpy.run_path(name, run_name=Path(name).stem)
        return Path(name)
    sys.path.append(str(Path.cwd()))
    try:
        file = getattr(importlib.import_module(name), "__file__", None)
    except ModuleNotFoundError as error:
        raise InputError(f"--import {name}: {error}") from error
    return Path(file) if file and file.endswith(".py") else None
