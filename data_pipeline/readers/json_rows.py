"""JSON and JSON Lines. People save either under the other's name, so the content decides."""

import itertools
import json
import re
from collections.abc import Iterator
from typing import Any

from data_pipeline.errors import InputError
from data_pipeline.readers import limits
from data_pipeline.readers.columns import row_of_fields
from data_pipeline.readers.decoding import preview, read_lines, read_text
from data_pipeline.readers.rows import ReadOptions, Row, Wanted
from data_pipeline.readers.sources import Source

_DECODER = json.JSONDecoder(strict=False)  # people paste raw tabs and line breaks into strings
_SPACE = re.compile(r"\s*")
# A list of objects, or an object that goes on past its first line.
_DOCUMENT = re.compile(r"""\s*(?:\[\s*(?:\{|\]\s*$)|\{[^\n}]*\n(?!\s*\{)|\{[^\n}]*\[\s*\n)""")
_SEVERAL_LINES = re.compile(r"\s*\{[^\n]*\n\s*\S")
_TOO_DEEP = f"JSON nested deeper than the limit of {limits.JSON_DEPTH}"


def read_json(source: Source, options: ReadOptions, wanted: Wanted) -> Iterator[Row]:
    """Streams JSON Lines; a JSON document is read whole."""
    start = preview(source, options.encoding)
    is_named_json = (options.input_format or source.path.suffix.lower()[1:]) == "json"
    if _DOCUMENT.match(start) or (is_named_json and not _SEVERAL_LINES.match(start)):
        items, unit = _document_items(source, options), "item"
    else:
        items, unit = _line_items(source, options), "line"
    for number, value, problem in items:
        row_id, place = f"{source.name}:{number}", f"{source.name}, {unit} {number}"
        if problem or not isinstance(value, dict):
            yield Row(row_id, place=place, problem=problem or "not a JSON object")
        elif _is_too_deep(value):
            yield Row(row_id, place=place, problem=_TOO_DEEP)
        else:
            yield row_of_fields(_flattened(value), row_id, place, options, wanted)


def _line_items(source: Source, options: ReadOptions) -> Iterator[tuple[int, Any, str]]:
    for number, line in enumerate(read_lines(source, options.encoding), 1):
        if line.strip():
            try:
                item = number, _DECODER.decode(line.strip().removesuffix(",")), ""
            except ValueError:
                item = number, None, "not valid JSON"
            except RecursionError:
                item = number, None, _TOO_DEEP
            yield item


def _document_items(source: Source, options: ReadOptions) -> Iterator[tuple[int, Any, str]]:
    text = read_text(source, options.encoding, limits.WHOLE_FILE_SIZE)
    values, position = [], 0
    try:
        while (position := _SPACE.match(text, position).end()) < len(text):  # type: ignore[union-attr]
            value, position = _DECODER.raw_decode(text, position)
            values.append(value)
    except ValueError as error:
        raise InputError(f"{source.name}: is not valid JSON: {error}") from error
    except RecursionError as error:
        raise InputError(f"{source.name}: {_TOO_DEEP}") from error
    rows = _rows_of(values[0], source.name) if len(values) == 1 else values
    return zip(itertools.count(1), rows, itertools.repeat(""))


def _rows_of(document: Any, name: str) -> list[Any]:
    """The rows of a list, of an object that wraps one list, or of a data frame's columns."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    tables = [
        k for k, v in document.items() if isinstance(v, list) and v and isinstance(v[0], dict)
    ]
    # A row may hold a list of objects too, but it has an article's worth of text beside it.
    is_row = any(isinstance(value, str) and len(value) > 200 for value in document.values())
    if tables and not is_row:
        if len(tables) > 1:
            raise InputError(f"{name}: holds several lists ({', '.join(tables)}); save each apart")
        return document[tables[0]]
    parts = list(document.values())
    if parts and all(isinstance(part, dict) for part in parts):
        if all(key.isdigit() for key in parts[0]):  # {column: {row number: value}}
            return [
                {column: part.get(key) for column, part in document.items()} for key in parts[0]
            ]
        return [{"id": key, **part} for key, part in document.items()]
    if parts and all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts):
        return [dict(zip(document, values, strict=True)) for values in zip(*parts, strict=True)]
    return [document]


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(limits.JSON_DEPTH):
        members = (m for v in level for m in (v.values() if isinstance(v, dict) else v))
        if not (level := [member for member in members if isinstance(member, dict | list)]):
            return False
    return True


def _flattened(fields: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested fields get names such as `story.text`."""
    flat: dict[str, Any] = {}
    for key, value in fields.items():
        flat |= (
            _flattened(value, f"{prefix}{key}.")
            if isinstance(value, dict)
            else {prefix + key: value}
        )
    return flat
