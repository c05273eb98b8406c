"""`prepare`: users' pairs to a folder of TFRecords and word counts."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import tensorflow as tf
from tqdm import tqdm

from data_pipeline import prepared, vocabulary
from data_pipeline.atomic import atomic_folder
from data_pipeline.errors import InputError
from data_pipeline.holdout import Holdout
from data_pipeline.manifest import write_manifest
from data_pipeline.readers import Paths, ReadOptions, Row, as_paths, read_rows
from data_pipeline.records import Record, ShardWriter
from data_pipeline.report import DroppedRows, SplitStatistics
from data_pipeline.tokenizer import Tokens, has_words, tokenize
from data_pipeline.word_counts import WordCounts

SPLITS = ("train", "validation", "test")
_CHUNK_CHARACTERS = 4_000_000  # tokenised at once: more repeats to share, but more memory
_CLOSED_LINE = re.compile(r"""[.!?…。！？।؟](?:\s*(?:["'’”»)\]」』]|-r[rs]b-))*$""", re.IGNORECASE)
_OWN_FILE = re.compile(rf"({'|'.join(SPLITS)})-\d+\.tfrecord|prepared\.json|vocabulary\.tsv")


def prepare(
    train: Paths,
    output: str | os.PathLike[str],
    validation: Paths = (),
    test: Paths = (),
    *,
    validation_fraction: float = 0.05,
    test_fraction: float = 0.0,
    seed: int = 0,
    read_options: ReadOptions | None = None,
    progress: bool = False,
) -> dict[str, Any]:
    """Tokenises article and summary pairs into the folder `output`, and returns a report.

    Without `validation` files, the two fractions of the training pairs are held out. An earlier
    prepared folder at `output` is replaced once the new one is whole.
    """
    output = Path(output)
    files = dict(zip(SPLITS, map(as_paths, (train, validation, test)), strict=True))
    if test_fraction and (files["validation"] or files["test"]):
        raise InputError("a test fraction cannot be combined with validation or test files")
    holdout = Holdout(0 if files["validation"] else validation_fraction, test_fraction, seed)
    _check_replaceable(output)
    rows = {split: read_rows(paths, read_options) for split, paths in files.items() if paths}

    with atomic_folder(output, replace=True) as folder:
        writer = _FolderWriter(folder)
        try:
            for split, split_rows in rows.items():
                shown = tqdm(split_rows, split, unit=" pairs", disable=not progress, mininterval=1)
                choose = holdout.split_of if split == "train" else _always(split)
                if not sum(writer.add(chunk, choose) for chunk in _chunks(shown)):
                    raise writer.dropped.nothing_left(files[split])
            for split, record in holdout.finish():
                writer.add([Row(record.id, record.article, record.references)], _always(split))
        finally:
            writer.close()
        report = writer.finish()
        _check_replaceable(output)
    return report


def _always(split: str) -> Callable[[Record], str]:
    return lambda _: split


def _check_replaceable(output: Path) -> None:
    if output.exists() and not output.is_dir():
        raise InputError(f"{output}: is a file; the output must be a folder")
    for path in output.iterdir() if output.exists() else ():
        if not (prepared.is_prepared(output) and _OWN_FILE.fullmatch(path.name)):
            raise InputError(
                f"{output}: holds {path.name}, which `prepare` did not write and would destroy; "
                "choose another folder"
            )


def _chunks(rows: Iterable[Row]) -> Iterator[list[Row]]:
    chunk: list[Row] = []
    size = 0
    for row in rows:
        chunk.append(row)
        size += len(row.article) + 200  # so that a run of empty rows ends a chunk too
        if size >= _CHUNK_CHARACTERS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _close_lines(summary: str) -> str:
    """A summary of several lines is a list of sentences, so each gets a full stop if need be."""
    lines = [line.strip() for line in summary.splitlines() if line.strip()]
    if len(lines) < 2:
        return summary
    return "\n".join(line if _CLOSED_LINE.search(line[-40:]) else f"{line} ." for line in lines)


def _joined(tokens: Tokens) -> list[bytes]:
    """Each text's tokens between spaces; empty for a text without a word."""
    joined = tf.strings.reduce_join(tokens.words, axis=1, separator=" ")
    return tf.where(has_words(joined), joined, "").numpy().tolist()


class _FolderWriter:
    """Turns chunks of rows into shards, word counts and the report."""

    def __init__(self, folder: Path) -> None:
        self.dropped = DroppedRows()
        self._folder = folder
        self._shards = {split: ShardWriter(folder, split) for split in SPLITS}
        self._statistics = {split: SplitStatistics() for split in SPLITS}
        self._counts = WordCounts()

    def add(self, rows: Sequence[Row], choose_split: Callable[[Record], str | None]) -> int:
        """Stores the usable rows, and returns how many they are."""
        articles = tokenize(tf.constant([row.article for row in rows]))
        summaries = tokenize(tf.constant([_close_lines("".join(r.references[:1])) for r in rows]))
        usable, training = 0, []
        for number, (row, article, summary) in enumerate(
            zip(rows, _joined(articles), _joined(summaries), strict=True)
        ):
            if row.problem or not (article and summary):
                lack = "empty summary" if article else "empty article"
                self.dropped.add(row.problem or lack, row.place)
                continue
            usable += 1
            record = Record(row.id, row.article, row.references, article, summary)
            if split := choose_split(record):
                self._shards[split].write(record)
                self._statistics[split].add(record)
            if split == "train":
                training.append(number)
        if training:
            self._counts.add(articles, training)
            self._counts.add(summaries, training)
        return usable

    def close(self) -> None:
        """Closes the open shards."""
        for shards in self._shards.values():
            shards.close()

    def finish(self) -> dict[str, Any]:
        """Writes the vocabulary and the manifest, and returns the report."""
        splits = [split for split in SPLITS if self._shards[split].count]
        if "train" not in splits:
            raise InputError("no pair is left to train on; give more pairs, or hold out fewer")
        words = self._counts.vocabulary()
        words.save(self._folder / vocabulary.FILE_NAME)
        report = {
            "count": sum(self._shards[split].count for split in splits),
            "dropped": self.dropped.as_dict(),
            "distinct_words": len(words.entries),
            "splits": {split: self._statistics[split].as_dict(words) for split in splits},
        }
        shards = {split: self._shards[split].shard_sizes() for split in splits}
        write_manifest(
            self._folder / prepared.MANIFEST_NAME,
            prepared.FORMAT_VERSION,
            {"shards": shards, "report": report},
        )
        return report
