"""JSON and JSON Lines. People save either under the other's name, so the content decides."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from data_pipeline.errors import InputError
from data_pipeline.readers import limits
from data_pipeline.readers.columns import Cells, cells_of_fields, to_rows
from data_pipeline.readers.decoding import preview, read_lines, read_text
from data_pipeline.readers.lines import is_fence
from data_pipeline.readers.rows import ReadOptions, Row, Wanted
from data_pipeline.readers.sources import Source

_SPACE = re.compile(r"\s*")
# A list of objects or strings, or an object that goes on past its first line.
_DOCUMENT = re.compile(r"""\s*(?:\[\s*(?:[{"]|\]\s*$)|\{[^\n}]*\n(?!\s*\{)|\{[^\n}]*\[\s*\n)""")
_SEVERAL_LINES = re.compile(r"\s*\{[^\n]*\n\s*\S")
_TOO_DEEP = f"JSON nested deeper than the limit of {limits.JSON_DEPTH}"


class _RepeatedKeyError(Exception):
    """An object has a key twice, so one of its values would be lost."""


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise _RepeatedKeyError(f"the key {key[:60]!r} stands twice in one JSON object")
    return fields


# Numbers stay as they are written, so that the id 1.10 is not 1.1. Without `strict`, a string may
# hold the raw tabs and line breaks that people paste into it.
_DECODER = json.JSONDecoder(strict=False, parse_float=str, parse_int=str, object_pairs_hook=_object)


def read_json(source: Source, options: ReadOptions, wanted: Wanted) -> Iterator[Row]:
    """Streams JSON Lines; a JSON document is read whole."""
    start = preview(source, options.encoding)
    is_named_json = (options.input_format or source.path.suffix.lower()[1:]) == "json"
    if _DOCUMENT.match(start) or (is_named_json and not _SEVERAL_LINES.match(start)):
        items, unit = _document_items(source, options, wanted), "item"
    else:
        items, unit = _line_items(source, options), "line"

    def table() -> Iterator[Cells | Row]:
        for number, value, problem in items:
            row_id, place = f"{source.name}:{number}", f"{source.name}, {unit} {number}"
            if problem or not isinstance(value, dict):
                yield Row(row_id, place=place, problem=problem or "not a JSON object")
            else:
                yield cells_of_fields(value, row_id, place, options, wanted)

    return to_rows(table(), source.name, options)


def _line_items(source: Source, options: ReadOptions) -> Iterator[tuple[int, Any, str]]:
    """Each line's number, and its value or else its problem."""
    for number, line in enumerate(read_lines(source, options.encoding), 1):
        if line.strip() and not is_fence(line):
            try:
                item = number, _DECODER.decode(line.strip().removesuffix(",")), ""
            except ValueError:
                item = number, None, "not valid JSON"
            except _RepeatedKeyError as error:
                item = number, None, str(error)
            except RecursionError:
                item = number, None, _TOO_DEEP
            yield item


def _document_items(
    source: Source, options: ReadOptions, wanted: Wanted
) -> Iterator[tuple[int, Any, str]]:
    text = read_text(source, options.encoding, limits.WHOLE_FILE_SIZE)
    values, position = [], 0
    try:
        while (position := _SPACE.match(text, position).end()) < len(text):  # type: ignore[union-attr]
            value, position = _DECODER.raw_decode(text, position)
            values.append(value)
    except ValueError as error:
        raise InputError(f"{source.name}: is not valid JSON: {error}") from error
    except _RepeatedKeyError as error:
        raise InputError(f"{source.name}: {error}") from error
    except RecursionError as error:
        raise InputError(f"{source.name}: {_TOO_DEEP}") from error
    if len(values) == 1 and isinstance(values[0], list):
        values = values[0]
    elif len(values) == 1 and isinstance(values[0], dict):
        values = _rows_of_object(values[0], source.name, options, wanted)
    return ((number, value, "") for number, value in enumerate(values, 1))


def _rows_of_object(
    document: dict[str, Any], name: str, options: ReadOptions, wanted: Wanted
) -> list[Any]:
    """The rows in the one shape of the object that has the wanted columns."""

    def is_readable(fields: Any) -> bool:
        cells = (
            cells_of_fields(fields, "", "", options, wanted) if isinstance(fields, dict) else None
        )
        if not isinstance(cells, Cells) or cells.row().problem:
            return False
        return cells.columns.id is None or not isinstance(cells.values[cells.columns.id], list)

    shapes = _shapes(document)
    fitting = {shape: rows for shape, rows in shapes.items() if any(map(is_readable, rows[:20]))}
    if len(fitting) > 1:
        raise InputError(
            f"{name}: its shape is unclear: it could be {' or '.join(fitting)}; save the rows "
            "alone, as a list of objects or as JSON Lines"
        )
    # If none fits, the rows of the likeliest shape say which column they lack.
    return next(iter((fitting or shapes).values()))


def _shapes(document: dict[str, Any]) -> dict[str, list[Any]]:
    """Each way in which the object could hold rows, with those rows, the likeliest first."""
    shapes: dict[str, list[Any]] = {
        f"the list {key!r}": value
        for key, value in document.items()
        if isinstance(value, list) and value and isinstance(value[0], dict)
    }
    parts = list(document.values())
    if parts and all(isinstance(part, dict) for part in parts):
        index = dict.fromkeys(key for part in parts for key in part)
        is_numbered = all(key.isdigit() for key in index)
        if all(len(part) == len(index) for part in parts):  # {column: {index: value}}
            shapes["a data frame's columns"] = [
                ({} if is_numbered else {"id": key})
                | {column: part[key] for column, part in document.items()}
                for key in index
            ]
        shapes["rows by their ids"] = [{"id": key, **part} for key, part in document.items()]
    if parts and all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts):
        rows = [dict(zip(document, values, strict=True)) for values in zip(*parts, strict=True)]
        if len(rows) == 1:
            return shapes | {"a single row": rows}
        shapes["a list for each column"] = rows
    return shapes | {"a single row": [document]}
