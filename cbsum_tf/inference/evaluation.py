"""`evaluate`: summarises pairs, and scores the summaries and three baselines."""

from __future__ import annotations

import os
import statistics
from collections import defaultdict, deque
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tqdm import tqdm

from cbsum_tf.config.defaults import BUNDLED, DEFAULT_TIMEOUT
from cbsum_tf.inference.files import summarize_rows
from cbsum_tf.inference.output import format_of, save
from cbsum_tf.inference.summarizer import OK, Summarizer
from cbsum_tf.metrics.baselines import lead, oracle
from cbsum_tf.metrics.scorer import Scorer
from data_pipeline.atomic import check_not_an_input
from data_pipeline.inputs import read_data
from data_pipeline.preparation.report import DroppedRows
from data_pipeline.readers import Data, ReadOptions, as_data, files_of
from data_pipeline.text.sentences import body_sentences

if TYPE_CHECKING:
    from cbsum_tf.config.loading import Overrides
    from cbsum_tf.storage.stored_model import ModelPath


def evaluate(
    data: Data,
    model: ModelPath = BUNDLED,
    *,
    split: str | None = None,
    sentences: int | None = None,
    words: int | None = None,
    save_predictions: str | os.PathLike[str] | None = None,
    rouge: str = "google",
    meteor: bool = False,
    overrides: Overrides = (),
    read_options: ReadOptions | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    progress: bool = False,
) -> dict[str, Any]:
    """Summarises each article, and scores the summaries against the references.

    Args:
        data: files of pairs, a prepared folder, a data frame or an iterable of mappings.
        model: anything that `Summarizer.load` takes.
        split: the split of a prepared folder; by default `validation`.
        sentences: the number of sentences in each summary.
        words: the most words in each summary.
        save_predictions: a file to write, with what `summarize` gives for each row, in the format
            that its name says, or else as JSON Lines.
        rouge: `google` or `paper`.
        meteor: add METEOR.
        overrides: `decode.*` settings.
        read_options: how to read files.
        timeout: the seconds to wait for each of a server's replies.
        progress: show a progress bar on a terminal.

    Returns:
        What `score` does, and the summaries' mean number of `words`. The same figures for the
        baselines are under `lead` (of the same length), `first_three_sentences` and `oracle`.
        Rows with no summary or no reference are counted under `dropped`, by cause.
    """
    data, scorer, dropped = as_data(data), Scorer(rouge, meteor), DroppedRows()
    rows = read_data(data, split, read_options)
    systems, references = defaultdict[str, list[str]](list), []

    def predictions() -> Iterator[dict[str, Any]]:
        """Each row's result. It gathers what is to be scored on the way."""
        summarizer = Summarizer.load(model, overrides, timeout=timeout)
        results = summarize_rows(rows, summarizer, sentences=sentences, words=words)
        hidden = None if progress else True  # `None` hides the bar unless it goes to a terminal
        for row, result in tqdm(results, unit=" articles", disable=hidden, mininterval=1):
            yield {"id": row.id, **result._asdict()}
            if result.status != OK or not row.references:
                dropped.add("empty summary" if result.status == OK else result.status, row.place)
                continue
            body = body_sentences(row.article)
            for name, lines in (
                ("model", [result.summary]),
                ("lead", lead(body, result.summary, sentences, words)),
                ("first_three_sentences", body[:3]),
                ("oracle", oracle(body, row.references, scorer.rouge, sentences, words)),
            ):
                systems[name].append("\n".join(lines))
            references.append(row.references)
        dropped.check_enough_left(len(references), len(references) + dropped.count, data)

    if save_predictions is None:
        deque(predictions(), maxlen=0)
    else:
        path = Path(save_predictions)
        check_not_an_input(path, files_of(data))
        kind = format_of(path, "jsonl")
        save(predictions(), path, "jsonl" if kind == "text" else kind)  # `score` needs the ids
    reports = {
        name: scorer.score(summaries, references).report()
        | {"words": statistics.fmean(map(_count_words, summaries))}
        for name, summaries in systems.items()
    }
    return {
        "count": len(references),
        **reports.pop("model"),
        **reports,
        "settings": scorer.settings,
        "dropped": dropped.as_dict(),
    }


def _count_words(summary: str) -> int:
    """Counts between white space, but not the lone punctuation of tokenised text."""
    return sum(any(map(str.isalnum, word)) for word in summary.split())
