"""`evaluate`: summarises pairs, and scores the summaries against their references."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from tqdm import tqdm

from cbsum_tf.config_files import Overrides
from cbsum_tf.metrics.rouge import mean_rouge
from cbsum_tf.model.text_graph import OK
from cbsum_tf.serving.files import summarize_rows
from cbsum_tf.serving.output import WRITERS
from cbsum_tf.serving.summarizer import Summarizer
from cbsum_tf.storage.stored_model import ModelPath
from data_pipeline import InputError
from data_pipeline.atomic import atomic_file, check_not_an_input
from data_pipeline.prepared import PreparedData, is_prepared
from data_pipeline.readers import Paths, ReadOptions, Row, as_paths, find_files, read_rows
from data_pipeline.report import DroppedRows


def evaluate(
    data: Paths,
    model: ModelPath,
    *,
    split: str | None = None,
    save_predictions: str | os.PathLike[str] | None = None,
    overrides: Overrides = (),
    read_options: ReadOptions | None = None,
    progress: bool = False,
) -> dict[str, Any]:
    """Returns the `count` of pairs scored, their ROUGE from 0 to 100, and the rows `dropped`.

    Args:
        data: files of pairs, or a prepared folder.
        model: a run or an export.
        split: the split of a prepared folder; by default `validation`.
        save_predictions: a JSON Lines file to write, with what `summarize` gives for each row.
        overrides: `decode.*` settings.
        read_options: how to read files.
        progress: show a progress bar.
    """
    paths = as_paths(data)
    rows, total = _rows(paths, split, read_options)
    dropped = DroppedRows()
    with contextlib.ExitStack() as stack:
        file = None
        if save_predictions is not None:
            check_not_an_input(Path(save_predictions), (file.path for file in find_files(paths)))
            file = stack.enter_context(atomic_file(Path(save_predictions)))
        results = summarize_rows(rows, Summarizer.load(model, overrides))

        def pairs() -> Iterator[tuple[str, Sequence[str]]]:
            shown = tqdm(
                results, total=total, unit=" articles", disable=not progress, mininterval=1
            )
            for row, result in shown:
                if file is not None:
                    WRITERS["jsonl"]([{"id": row.id, **result._asdict()}], file)
                if result.status == OK and row.references:
                    yield result.summary, row.references
                else:
                    dropped.add(
                        "empty summary" if result.status == OK else result.status, row.place
                    )

        scores = mean_rouge(pairs())
        dropped.check_enough_left(int(scores["count"]), int(scores["count"]) + dropped.count, paths)
    return {**scores, "dropped": dropped.as_dict()}


def _rows(
    paths: list[Path], split: str | None, options: ReadOptions | None
) -> tuple[Iterator[Row], int | None]:
    if len(paths) == 1 and is_prepared(paths[0]):
        data, split = PreparedData(paths[0]), split or "validation"
        rows = (Row(r.id, r.article, r.references, f"id {r.id}") for r in data.records(split))
        return rows, data.count(split)
    if split is not None:
        raise InputError("--split chooses within one prepared folder, and these are files")
    return read_rows(paths, options), None
