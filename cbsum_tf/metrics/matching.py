"""Joins systems' predictions and the references by id."""

import logging
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from data_pipeline import InputError
from data_pipeline.inputs import read_data
from data_pipeline.readers import Data, ReadOptions, Row, Wanted, as_data, data_name, read_rows

_LINE_ID = re.compile(r".+:\d+")  # what a row without an id is called
_GUARDED_ID = re.compile(r"^'(?=\s*[=+\-@])")  # as `summarize` writes one to CSV

_log = logging.getLogger(__name__)


class Matched(NamedTuple):
    """Rows of the data, and for each system its summary of each row."""

    rows: list[Row]
    summaries: list[list[str]]


def _by_id(rows: Iterable[Row], name: str) -> dict[str, Row]:
    found: dict[str, Row] = {}
    for row in rows:
        if row.problem:
            raise InputError(f"{row.place}: {row.problem}")
        key = _GUARDED_ID.sub("", row.id)
        if key in found:
            raise InputError(f"{row.place}: has the id {key!r}, as does {found[key].place}")
        found[key] = row
    if not found:
        raise InputError(f"{name}: has no rows")
    return found


def read_predictions(predictions: Data, options: ReadOptions | None = None) -> dict[str, str]:
    """Each row's summary, by id."""
    predictions = as_data(predictions, "predictions")
    rows = _by_id(read_rows(predictions, options, Wanted.SUMMARIES), data_name(predictions))
    return {key: "".join(row.references[:1]) for key, row in rows.items()}


def match(
    systems: Sequence[Data],
    data: Data,
    *,
    wanted: Wanted = Wanted.SUMMARIES,
    split: str | None = None,
    overlap: bool = False,
    options: ReadOptions | None = None,
) -> Matched:
    """Joins in the data's order. Rows that have no ids at all are joined by position.

    `options` are for the data. Of them, only the encoding is used for the predictions too.
    """
    data = as_data(data, "references" if wanted is Wanted.SUMMARIES else "data")
    name = data_name(data)
    rows = _by_id(read_data(data, split, options, wanted), name)
    joined = []
    for system in (as_data(system, "predictions") for system in systems):
        summaries = read_predictions(
            system, ReadOptions(encoding=(options or ReadOptions()).encoding)
        )
        is_numbered = all(map(_LINE_ID.fullmatch, [*rows, *summaries]))
        if is_numbered and len(rows) == len(summaries) and rows.keys().isdisjoint(summaries):
            summaries = dict(zip(rows, summaries.values(), strict=True))
        if not overlap and summaries.keys() != rows.keys():
            raise InputError(_mismatch(data_name(system), summaries, name, rows))
        joined.append(summaries)

    shared = [key for key in rows if all(key in summaries for summaries in joined)]
    kept = [key for key in shared if rows[key].references or Wanted.SUMMARIES not in wanted]
    if not kept:
        raise InputError(
            f"{name}: has no {'reference' if shared else 'id in common'} for the predictions"
        )
    if len(kept) < len(rows):
        missing, empty = len(rows) - len(shared), len(shared) - len(kept)
        _log.warning(
            "%s: left out %d rows with no prediction and %d with no reference", name, missing, empty
        )
    return Matched(
        [rows[key] for key in kept], [[system[key] for key in kept] for system in joined]
    )


def _mismatch(first: str, first_ids: Iterable[str], second: str, second_ids: Iterable[str]) -> str:
    parts = [
        f"{len(only):,} only in {name} (such as {min(only)!r})"
        for name, only in (
            (first, set(first_ids) - set(second_ids)),
            (second, set(second_ids) - set(first_ids)),
        )
        if only
    ]
    return f"the ids do not match: {', and '.join(parts)}; --overlap uses those that both have"
