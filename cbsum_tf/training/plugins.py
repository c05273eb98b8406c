"""Imports the modules in which users register auxiliary decoders."""

import importlib
import runpy
import sys
from pathlib import Path

from data_pipeline import InputError


def import_plugin(name: str) -> None:
    """Runs a `.py` file, or imports a module, which may be in the working folder."""
    if name.endswith(".py"):
        if not Path(name).is_file():
            raise InputError(f"--import {name}: no such file")
        runpy.run_path(name, run_name=Path(name).stem)
        return
    sys.path.append(str(Path.cwd()))
    try:
        importlib.import_module(name)
    except ModuleNotFoundError as error:
        raise InputError(f"--import {name}: {error}") from error
