"""`evaluate`: summarises pairs, and scores the summaries against their references."""

import contextlib
import itertools
import os
from pathlib import Path
from typing import Any

from tqdm import tqdm

from cbsum_tf.config.defaults import BUNDLED, DEFAULT_TIMEOUT
from cbsum_tf.config.loading import Overrides
from cbsum_tf.inference.files import summarize_rows
from cbsum_tf.inference.output import WRITERS
from cbsum_tf.inference.summarizer import Summarizer
from cbsum_tf.inference.outputs import OK
from cbsum_tf.metrics.scorer import Scorer
from cbsum_tf.storage.stored_model import ModelPath
from data_pipeline.atomic import atomic_file, check_not_an_input
from data_pipeline.inputs import read_data
from data_pipeline.preparation.report import DroppedRows
from data_pipeline.readers import Paths, ReadOptions, as_paths, find_files
from data_pipeline.text.sentences import split_sentences


def evaluate(
    data: Paths,
    model: ModelPath = BUNDLED,
    *,
    split: str | None = None,
    save_predictions: str | os.PathLike[str] | None = None,
    rouge: str = "google",
    meteor: bool = False,
    overrides: Overrides = (),
    read_options: ReadOptions | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    progress: bool = False,
) -> dict[str, Any]:
    """Returns what `score` does, the same for `first_three_sentences`, and the rows `dropped`.

    Args:
        data: files of pairs, or a prepared folder.
        model: a run, an export or a server's address.
        split: the split of a prepared folder; by default `validation`.
        save_predictions: a JSON Lines file to write, with what `summarize` gives for each row.
        rouge: `google` or `paper`.
        meteor: add METEOR.
        overrides: `decode.*` settings.
        read_options: how to read files.
        timeout: the seconds to wait for each of a server's replies.
        progress: show a progress bar.
    """
    paths, scorer, dropped = as_paths(data), Scorer(rouge, meteor), DroppedRows()
    rows = read_data(paths, split, read_options)
    summaries, leads, references = [], [], []
    with contextlib.ExitStack() as stack:
        file = None
        if save_predictions is not None:
            check_not_an_input(Path(save_predictions), (file.path for file in find_files(paths)))
            file = stack.enter_context(atomic_file(Path(save_predictions)))
        results = summarize_rows(rows, Summarizer.load(model, overrides, timeout=timeout))
        for row, result in tqdm(results, unit=" articles", disable=not progress, mininterval=1):
            if file is not None:
                WRITERS["jsonl"]([{"id": row.id, **result._asdict()}], file)
            if result.status == OK and row.references:
                summaries.append(result.summary)
                leads.append("\n".join(itertools.islice(split_sentences(row.article), 3)))
                references.append(row.references)
            else:
                dropped.add("empty summary" if result.status == OK else result.status, row.place)
        dropped.check_enough_left(len(summaries), len(summaries) + dropped.count, paths)
    return {
        "count": len(summaries),
        **scorer.score(summaries, references).report(),
        "first_three_sentences": scorer.score(leads, references).report(),
        "settings": scorer.settings,
        "dropped": dropped.as_dict(),
    }
