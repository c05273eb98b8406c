"""The JSON manifest of a prepared folder, a run or an export, with its format version."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from data_pipeline.atomic import write_text
from data_pipeline.errors import InputError
from data_pipeline.locations import Location, file_size, join, read_bytes

# Raise this whenever the same text would give other tokens, and keep the earlier rules for
# what was stored with them.
TOKENIZER_VERSION = 1
PREPARED_NAME = "prepared.json"


def is_prepared(path: Location) -> bool:
    """Is `path` a folder that `prepare` wrote?"""
    return file_size(join(path, PREPARED_NAME)) is not None


def write_manifest(path: Path, format_version: int, content: Mapping[str, Any]) -> None:
    """Writes `content`, stamped with the format's version and the tokeniser's."""
    stamped = {"format_version": format_version, "tokenizer_version": TOKENIZER_VERSION, **content}
    write_text(path, json.dumps(stamped, indent=2) + "\n")


def read_manifest(path: Location, format_version: int) -> dict[str, Any]:
    """Reads a manifest, and refuses one that is damaged or from a newer release."""
    try:
        content = json.loads(read_bytes(path))
        for key, known in (
            ("format_version", format_version),
            ("tokenizer_version", TOKENIZER_VERSION),
        ):
            if content[key] > known:
                raise InputError(
                    f"{path}: {key} is {content[key]}, and this release reads up to {known}; "
                    "upgrade cbsum"
                )
    except (json.JSONDecodeError, UnicodeDecodeError, KeyError, TypeError) as error:
        raise InputError(f"{path}: is damaged ({type(error).__name__}: {error})") from error
    return content
