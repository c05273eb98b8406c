"""Parses and formats the JSON of TensorFlow Serving's predict route."""

import base64
import itertools
import json
import math
import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

Row = dict[str, Any]
EncodedRow = dict[str, bytes]  # each output as JSON
Inputs = Mapping[str, str]  # a signature's inputs, each with its type: string, int32 or float32

_INT32 = np.iinfo(np.int32)
_LARGEST_FLOAT = float(np.finfo(np.float32).max)
# A string, or a sign that starts another value. An unclosed string matches too, in linear time.
_JSON_ITEM = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|[,\[{]', re.DOTALL)
_ITEMS_PER_ROW = 32  # a row of the widest signature has 20
_ENCODER = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":"))


class RequestError(Exception):
    """A request that is refused, with its HTTP status."""

    def __init__(self, message: str, status: int = 400) -> None:
        super().__init__(message)
        self.status = status


class Request(NamedTuple):
    """A predict request that has been checked."""

    signature: str
    rows: list[Row]
    by_columns: bool  # it came as `inputs`, and is answered with `outputs`


def parse_request(body: bytes, signatures: Mapping[str, Inputs], max_rows: int) -> Request:
    """Parses and checks a body. As in TensorFlow Serving, strings may hold any bytes."""
    # Parsed JSON can take a hundred times its size in memory, so its items are counted first.
    items = _JSON_ITEM.finditer(body)
    if next(itertools.islice(items, _ITEMS_PER_ROW * (max_rows + 1), None), None):
        raise _too_many_rows(max_rows)
    try:
        content = json.loads(body.decode(errors="surrogateescape"))
    except (ValueError, RecursionError) as error:
        raise RequestError(f"the body is not JSON: {error}") from error
    if not isinstance(content, dict):
        raise RequestError("the body must be a JSON object")
    signature = content.get("signature_name", "")
    if not isinstance(signature, str):
        raise RequestError("signature_name must be a string")
    signature = signature or "serving_default"
    if signature not in signatures:
        raise RequestError(
            f"no signature {_describe(signature)}; there are {', '.join(signatures)}"
        )
    if ("instances" in content) == ("inputs" in content):
        raise RequestError('the body must have exactly one of "instances" and "inputs"')

    inputs, by_columns = signatures[signature], "inputs" in content
    rows = (
        _columns(content["inputs"], inputs) if by_columns else _rows(content["instances"], inputs)
    )
    if len(rows) > max_rows:
        raise _too_many_rows(max_rows)
    checked = [
        {
            name: _typed_value(row[name], kind, f"row {number}, {name}")
            for name, kind in inputs.items()
        }
        for number, row in enumerate(rows)
    ]
    return Request(signature, checked, by_columns)


def encode_row(row: Row) -> EncodedRow:
    """Encodes each output of a row as JSON.

    This is done batch by batch. To encode a large reply in one go would hold up other requests.
    """
    return {name: _ENCODER.encode(value).encode() for name, value in row.items()}


def format_reply(request: Request, rows: list[EncodedRow], outputs: list[str]) -> bytes:
    """Returns the body that answers a request with these rows."""
    if request.by_columns:
        columns = {name: _json_list(row[name] for row in rows) for name in outputs}
        return _json_object({"outputs": _json_object(columns)})
    return _json_object({"predictions": _json_list(map(_json_object, rows))})


def _json_list(values: Iterable[bytes]) -> bytes:
    return b"[%s]" % b",".join(values)


def _json_object(values: Mapping[str, bytes]) -> bytes:
    return b"{%s}" % b",".join(b'"%s":%s' % (key.encode(), value) for key, value in values.items())


def _too_many_rows(max_rows: int) -> RequestError:
    return RequestError(
        f"the body holds more than the {max_rows:,} rows that a request may have; see --max-queue",
        413,
    )


def _is_base64(value: Any) -> bool:
    return isinstance(value, dict) and list(value) == ["b64"] and isinstance(value["b64"], str)


def _is_named(value: Any) -> bool:
    return isinstance(value, dict) and not _is_base64(value)


def _named(value: Any, inputs: Inputs) -> Row:
    """Returns the value by input name. With only one input, a bare value is allowed."""
    if _is_named(value):
        return value
    if len(inputs) > 1:
        raise RequestError(f"this signature needs an object with {', '.join(inputs)}")
    return dict.fromkeys(inputs, value)


def _rows(instances: Any, inputs: Inputs) -> list[Row]:
    if not isinstance(instances, list) or not instances:
        raise RequestError('"instances" must be a list with at least one row')
    if len(set(map(_is_named, instances))) > 1:
        raise RequestError('"instances" must be all objects or all bare values')
    rows = [_named(instance, inputs) for instance in instances]
    for number, row in enumerate(rows):
        if row.keys() != inputs.keys():
            raise RequestError(
                f"row {number} has {_describe(list(row))}, and needs exactly {', '.join(inputs)}"
            )
    return rows


def _columns(given: Any, inputs: Inputs) -> list[Row]:
    named = _named(given, inputs)
    if missing := [name for name in inputs if name not in named]:
        raise RequestError(f'"inputs" lacks {", ".join(missing)}')
    columns = [named[name] if isinstance(named[name], list) else [named[name]] for name in inputs]
    if len(set(map(len, columns))) > 1:
        raise RequestError('the lists in "inputs" must be equally long')
    return [dict(zip(inputs, row, strict=True)) for row in zip(*columns, strict=True)]


def _typed_value(value: Any, kind: str, place: str) -> bytes | float:
    if kind == "string" and (isinstance(value, str) or _is_base64(value)):
        try:
            if isinstance(value, str):
                return value.encode(errors="surrogateescape")
            text = value["b64"].replace("-", "+").replace("_", "/")
            return base64.b64decode(text + "=" * (-len(text) % 4), validate=True)
        except ValueError as error:
            raise RequestError(f"{place}: a broken surrogate pair, or not base64") from error
    if kind == "int32" and type(value) is int and _INT32.min <= value <= _INT32.max:
        return value
    if kind == "float32" and type(value) in (int, float):
        return (math.inf if value > 0 else -math.inf) if abs(value) > _LARGEST_FLOAT else value
    raise RequestError(f"{place}: {_describe(value)} is not of the type {kind}")


def _describe(value: Any) -> str:
    if isinstance(value, dict | list) and not all(isinstance(item, str) for item in value):
        return "a list"
    text = "an object" if isinstance(value, dict) else json.dumps(value)
    return text if len(text) <= 120 else f"{text[:120]}..."
