"""Expands paths, folders and patterns into files."""

import glob
import os
from collections.abc import Sequence
from pathlib import Path, PurePath
from typing import NamedTuple

from data_pipeline.errors import InputError
from data_pipeline.locations import local_path

Paths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]
STANDARD_INPUT = Path("-")


class InputFile(NamedTuple):
    """A file to read."""

    path: Path
    in_folder: bool


def as_paths(paths: Paths) -> list[Path]:
    """One path or several, as a list. A URL is refused."""
    given = [paths] if isinstance(paths, str | os.PathLike) else paths
    return [local_path(path, "an input file") for path in given]


def is_litter(path: PurePath) -> bool:
    """Is this one of the files that systems and editors leave in folders and archives?"""
    return path.name in ("Thumbs.db", "desktop.ini") or any(
        part.startswith((".", "~$", "__MACOSX")) and part != ".." for part in path.parts
    )


def find_files(paths: Paths) -> list[InputFile]:
    """Expands patterns and folders, each in the order of its names."""
    files: list[InputFile] = []
    for argument in as_paths(paths):
        matches = [argument]
        if argument != STANDARD_INPUT and not argument.exists():
            matches = sorted(map(Path, glob.glob(str(argument), recursive=True)))  # noqa: PTH207
            if not matches:
                raise InputError(f"{argument}: no such file")
        found: dict[Path, InputFile] = {}
        for match in matches:
            for path in sorted(match.rglob("*")) if match.is_dir() else ():
                if not (path.is_dir() or is_litter(path.relative_to(match))):
                    found[path] = InputFile(path, True)
            if not match.is_dir():
                found.setdefault(match, InputFile(match, False))
        if not found:
            raise InputError(f"{argument}: this folder holds no files")
        files += found.values()
    return files
