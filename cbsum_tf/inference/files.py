"""`summarize`: one result for each row of users' files, or of data in memory."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, Unpack

from cbsum_tf.config.defaults import BUNDLED, DEFAULT_TIMEOUT
from cbsum_tf.inference.call_options import Options
from cbsum_tf.inference.summarizer import Summarizer, Summary
from data_pipeline.readers import Data, ReadOptions, Row, Wanted, read_rows

if TYPE_CHECKING:
    from cbsum_tf.config.loading import Overrides
    from cbsum_tf.storage.stored_model import ModelPath


def summarize(
    files: Data,
    model: ModelPath = BUNDLED,
    *,
    sentences: int | None = None,
    words: int | None = None,
    overrides: Overrides = (),
    read_options: ReadOptions | None = None,
    timeout: float = DEFAULT_TIMEOUT,
) -> Iterator[dict[str, Any]]:
    """Streams each row's `id` and the fields of its `Summary`, in input order.

    A row that cannot be read has the reason as its status. The file `-` is standard input.
    `sentences` and `words` are those of `Summarizer.results`.
    """
    rows = read_rows(files, read_options, Wanted.ARTICLES)
    summarizer = Summarizer.load(model, overrides, timeout=timeout)
    results = summarize_rows(rows, summarizer, sentences=sentences, words=words)
    return ({"id": row.id, **result._asdict()} for row, result in results)


def summarize_rows(
    rows: Iterable[Row], summarizer: Summarizer, **options: Unpack[Options]
) -> Iterator[tuple[Row, Summary]]:
    """Pairs each row with its result. A row's own problem replaces the model's status."""
    rows, ahead = itertools.tee(rows)
    results = summarizer.results((row.article for row in ahead), **options)
    return (
        (row, result._replace(status=row.problem) if row.problem else result)
        for result, row in zip(results, rows, strict=True)
    )
