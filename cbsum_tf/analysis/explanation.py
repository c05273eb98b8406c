"""`explain`: writes a page that shows where each word of a summary came from."""

from __future__ import annotations

import itertools
import logging
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cbsum_tf.config.defaults import BUNDLED
from cbsum_tf.inference import call_options
from cbsum_tf.inference.local import open_model
from cbsum_tf.inference.session import as_rows
from cbsum_tf.inference.summarizer import OK
from cbsum_tf.serving.page.article import readable_text
from cbsum_tf.serving.page.render import SIGNATURE, explanation_page
from data_pipeline import InputError
from data_pipeline.atomic import check_not_an_input, write_text
from data_pipeline.readers import Paths, ReadOptions, Row, Wanted, find_files, read_rows

if TYPE_CHECKING:
    from cbsum_tf.config.loading import Overrides
    from cbsum_tf.storage.stored_model import ModelPath

_DECIMALS = 4

_log = logging.getLogger(__name__)


def explain(
    file: Paths,
    model: ModelPath = BUNDLED,
    *,
    output: str | os.PathLike[str],
    row_id: str | None = None,
    sentences: int | None = None,
    words: int | None = None,
    overrides: Overrides = (),
    read_options: ReadOptions | None = None,
) -> dict[str, Any]:
    """Summarises one article, and writes a self-contained HTML page that holds both.

    Of a file with several rows, it takes the one with the id `row_id`, or else the first.

    Returns:
        The outputs of the `explain` signature without their padding, and `text`: the article as
        the page shows it, to whose UTF-8 bytes the spans refer.
    """
    options = call_options.checked({"sentences": sentences, "words": words})
    check_not_an_input(Path(output), (found.path for found in find_files(file)))
    row = _choose_row(file, row_id, read_options)
    text = readable_text(row.article)

    opened = open_model(model, overrides, needs=SIGNATURE)
    inputs = {name: [options.get(name, call_options.DEFAULT)] for name in opened.inputs[SIGNATURE]}
    (outputs,) = as_rows(opened.run(SIGNATURE, inputs | {"article": [text]}))
    if outputs["status"] != OK:
        raise InputError(f"{row.place}: {outputs['status']}")
    figures = _compact(outputs)
    write_text(Path(output), explanation_page(_title(row), text, figures))
    return figures | {"text": text}


def _choose_row(file: Paths, row_id: str | None, read_options: ReadOptions | None) -> Row:
    rows = read_rows(file, read_options, Wanted.ARTICLES)
    matches = list(itertools.islice((row for row in rows if row_id in (None, row.id)), 2))
    if not matches:
        raise InputError(f"{file}: has no row" + (f" with the id {row_id!r}" if row_id else ""))
    row = matches[0]
    if row.problem:
        raise InputError(f"{row.place}: {row.problem}")
    if len(matches) > 1:
        _log.info("Explaining %s, the first of several rows; --id chooses another.", row.place)
    return row


def _title(row: Row) -> str:
    """Returns the document's title, the row's own id or the file's name, but never its path."""
    if row.title:
        return row.title
    return row.file.name if row.file and row.file.name in row.id else row.id


def _compact(outputs: dict[str, Any]) -> dict[str, Any]:
    """Drops the padding of a row's outputs, and rounds their floats."""
    steps, sources = (sum(map(bool, outputs[name])) for name in ("summary_tokens", "source_tokens"))
    return outputs | {
        **{name: outputs[name][:steps] for name in ("summary_tokens", "summary_sources")},
        **{name: outputs[name][:sources] for name in ("source_tokens", "source_spans")},
        "spans": outputs["spans"][: len(outputs["summary"].split("\n"))],
        "score": round(outputs["score"], _DECIMALS),
        **{name: _rounded(outputs[name][:steps]) for name in ("p_gen", "copied_share")},
        "attention": [_rounded(weights[:sources]) for weights in outputs["attention"][:steps]],
    }


def _rounded(values: list[float]) -> list[float]:
    return [round(value, _DECIMALS) for value in values]
