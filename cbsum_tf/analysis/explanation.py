"""`explain`: a page that shows where each word of a summary came from."""

import html
import itertools
import json
import logging
import os
import string
from pathlib import Path
from typing import Any

import tensorflow as tf

from cbsum_tf.config.defaults import BUNDLED
from cbsum_tf.config.loading import Overrides
from cbsum_tf.inference import row_options
from cbsum_tf.inference.local import as_rows
from cbsum_tf.inference.row_options import with_decoding
from cbsum_tf.inference.text_graph import OK, search_texts, trace_tokens
from cbsum_tf.storage.stored_model import ModelPath, StoredModel, load_model
from data_pipeline import InputError
from data_pipeline.atomic import check_not_an_input, write_text
from data_pipeline.features import WordIds
from data_pipeline.readers import Paths, ReadOptions, Wanted, find_files, read_rows

_log = logging.getLogger(__name__)


def explain(
    file: Paths,
    model: ModelPath = BUNDLED,
    *,
    output: str | os.PathLike[str],
    row_id: str | None = None,
    overrides: Overrides = (),
    read_options: ReadOptions | None = None,
) -> dict[str, Any]:
    """Summarises one article, writes a self-contained HTML page, and returns the page's figures.

    Of a file with several rows, it takes the one with the id `row_id`, or else the first.
    """
    check_not_an_input(Path(output), (found.path for found in find_files(file)))
    rows = (
        row for row in read_rows(file, read_options, Wanted.ARTICLES) if row_id in (None, row.id)
    )
    first = list(itertools.islice(rows, 2))
    if not first:
        raise InputError(f"{file}: has no row" + (f" with the id {row_id!r}" if row_id else ""))
    row = first[0]
    if row.problem:
        raise InputError(f"{row.place}: {row.problem}")
    if len(first) > 1:
        _log.info("Explaining %s, the first of several rows; --id chooses another.", row.place)
    figures = trace(row.article, with_decoding(load_model(model), overrides))
    if figures["status"] != OK:
        raise InputError(f"{row.place}: {figures['status']}")

    template = Path(__file__).with_name("explanation.html").read_text(encoding="utf-8")
    # With no "<" in it, the data cannot end its script element.
    data = json.dumps(figures).replace("<", r"\u003c")
    write_text(
        Path(output), string.Template(template).substitute(title=html.escape(row.id), data=data)
    )
    return figures


def trace(article: str, stored: StoredModel) -> dict[str, Any]:
    """The summary's tokens as written, and for each its attention, `p_gen` and copied share."""
    network, word_ids = stored.network(), WordIds(stored.vocabulary)

    @tf.function(autograph=False)
    def run(articles: tf.Tensor) -> dict[str, tf.Tensor]:
        searched = search_texts(articles, row_options.defaults(1), network, word_ids, stored.config)
        length = tf.math.count_nonzero(searched.summary_tokens, dtype=tf.int32)
        each = trace_tokens(searched, network) | {"summary_tokens": searched.summary_tokens}
        return {
            **searched.outputs,
            **{name: values[:, :length] for name, values in each.items()},
            "source_tokens": searched.source_tokens,
        }

    def rounded(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(rounded, value))
        return round(value, 4) if type(value) is float else value

    (row,) = as_rows(run(tf.constant([article])))
    return {name: rounded(value) for name, value in row.items()}
