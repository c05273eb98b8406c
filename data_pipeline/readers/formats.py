"""Chooses a reader for each file."""

import itertools
import json
import logging
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from data_pipeline.errors import InputError
from data_pipeline.readers import streams
from data_pipeline.readers.columns import to_row
from data_pipeline.readers.rows import ReadOptions, Row

Paths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]

_log = logging.getLogger(__name__)


def _read_json_lines(path: Path, options: ReadOptions, pairs: bool) -> Iterator[Row]:
    name = streams.display_name(path)
    with streams.open_text(path, options.encoding) as lines:
        for number, line in enumerate(lines, 1):
            if not line.strip():
                continue
            row_id, place = f"{name}:{number}", f"{name}, line {number}"
            try:
                fields = json.loads(line, strict=False)
            except (ValueError, RecursionError):
                yield Row(row_id, place=place, problem="not valid JSON")
                continue
            if not isinstance(fields, dict):
                yield Row(row_id, place=place, problem="not a JSON object")
                continue
            row = to_row(fields, row_id, place, options, pairs)
            if not line.isascii() and streams.UNDECODED.search(line):
                row = Row(row.id, place=place, problem=f"not {lines.encoding} text; see --encoding")
            yield row


def _read_text(path: Path, options: ReadOptions, pairs: bool) -> Iterator[Row]:
    name = streams.display_name(path)
    if pairs:
        raise InputError(f"{name}: plain text holds an article but no summary; see --input-format")
    with streams.open_text(path, options.encoding) as file:
        article, unread = streams.UNDECODED.subn("\ufffd", file.read())
    if unread:
        _log.warning("%s: %d bytes are not %s text; see --encoding", name, unread, file.encoding)
    yield Row(name, article, (), name)


_Reader = Callable[[Path, ReadOptions, bool], Iterator[Row]]
_READERS: dict[str, _Reader] = {"jsonl": _read_json_lines, "text": _read_text}
_SUFFIXES = {".jsonl": "jsonl", ".ndjson": "jsonl", ".txt": "text", ".text": "text", ".md": "text"}
FORMATS = tuple(_READERS)


def _choose_reader(path: Path, options: ReadOptions, pairs: bool) -> _Reader:
    if path != streams.STANDARD_INPUT and (not path.exists() or path.is_dir()):
        raise InputError(
            f"{path}: {'is a folder, not a file' if path.exists() else 'no such file'}"
        )
    inner = path.with_suffix("") if path.suffix.lower() in streams.COMPRESSION_SUFFIXES else path
    unnamed = ("jsonl" if pairs else "text") if not inner.suffix else None
    name = options.input_format or _SUFFIXES.get(inner.suffix.lower(), unnamed)
    if name not in _READERS:
        raise InputError(f"{path}: unknown format; --input-format takes {', '.join(FORMATS)}")
    return _READERS[name]


def as_paths(paths: Paths) -> list[Path]:
    """One path or several, as a list."""
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(p) for p in paths]


def read_rows(
    paths: Paths, options: ReadOptions | None = None, pairs: bool = True
) -> Iterator[Row]:
    """Streams the rows of files, `-` being standard input. All are checked before any is read.

    With `pairs` false, only articles are wanted.
    """
    options = options or ReadOptions()
    try:
        "".encode(options.encoding or "utf-8")
    except LookupError as error:
        raise InputError(f"--encoding: {error}") from error
    readers = [(_choose_reader(path, options, pairs), path) for path in as_paths(paths)]
    return itertools.chain.from_iterable(read(path, options, pairs) for read, path in readers)
