"""Finds the id, the article and the summaries among a row's named fields."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from data_pipeline.readers.rows import ReadOptions, Row

_ID_COLUMNS = ("id",)
_ARTICLE_COLUMNS = ("article", "document", "text", "source")
_SUMMARY_COLUMNS = ("highlights", "summary", "abstract", "target", "references")
_SURROGATE = re.compile("[\ud800-\udfff]")


class _UnusableError(Exception):
    """Why a row cannot be used."""


def _find(fields: Mapping[str, Any], names: Sequence[str]) -> str | None:
    plain = {key.strip().casefold(): key for key in fields}
    for name in names:
        if (key := name if name in fields else plain.get(name.strip().casefold())) is not None:
            return key
    return None


def _require(fields: Mapping[str, Any], names: Sequence[str], flag: str) -> str:
    if (key := _find(fields, names)) is None:
        raise _UnusableError(
            f"no {' or '.join(map(repr, names))} column among {list(fields)[:12]}; see {flag}"
        )
    return key


def _text(value: Any, column: str) -> str:
    if value is not None and not isinstance(value, str):
        raise _UnusableError(f"{column!r} is not text")
    # JSON can spell half of a surrogate pair, which no UTF-8 string can hold.
    return _SURROGATE.sub("\ufffd", value) if value and not value.isascii() else value or ""


def to_row(
    fields: Mapping[str, Any], default_id: str, place: str, options: ReadOptions, pairs: bool
) -> Row:
    """Makes a row of named fields. Summaries are looked for only if `pairs` are wanted."""
    row_id = default_id
    try:
        id_key = (
            _require(fields, [options.id_column], "--id-column")
            if options.id_column
            else _find(fields, _ID_COLUMNS)
        )
        if id_key is not None and fields[id_key] not in (None, ""):
            row_id = _text(str(fields[id_key]), id_key)
        choices = [[name] for name in options.article_columns] or [list(_ARTICLE_COLUMNS)]
        keys = [_require(fields, names, "--article-column") for names in choices]
        article = "\n".join(_text(fields[key], key) for key in keys)
        if not pairs:
            return Row(row_id, article, (), place)
        names = [options.summary_column] if options.summary_column else list(_SUMMARY_COLUMNS)
        key = _require(fields, names, "--summary-column")
        values = fields[key] if isinstance(fields[key], list) else [fields[key]]
        texts = [text for value in values if (text := _text(value, key)).strip()]
        # A list of highlights is the lines of one summary; any other list is of whole summaries.
        is_lines = key.strip().casefold() == "highlights" and len(texts) > 1
        return Row(row_id, article, ("\n".join(texts),) if is_lines else tuple(texts), place)
    except _UnusableError as error:
        return Row(row_id, place=place, problem=str(error))
