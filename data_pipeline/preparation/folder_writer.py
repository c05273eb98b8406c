"""Rows to the shards, the vocabulary and the manifest of a prepared folder."""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import tensorflow as tf

from data_pipeline.errors import InputError
from data_pipeline.preparation import prepared, vocabulary
from data_pipeline.preparation.manifest import PREPARED_NAME, write_manifest
from data_pipeline.preparation.records import Record, ShardWriter
from data_pipeline.preparation.report import DroppedRows, SplitStatistics
from data_pipeline.preparation.splits import SPLITS, SplitRule
from data_pipeline.preparation.word_counts import WordCounts
from data_pipeline.readers import Row
from data_pipeline.readers.lines import with_full_stops
from data_pipeline.text.split_graph import plain_text
from data_pipeline.text.tokenizer import Tokens, has_words, tokenize

_CHUNK_CHARACTERS = 4_000_000  # tokenised at once: more repeats to share, but more memory


def _chunks(rows: Iterable[Row]) -> Iterator[list[Row]]:
    chunk: list[Row] = []
    size = 0
    for row in rows:
        chunk.append(row)
        size += len(row.article) + sum(map(len, row.references)) + 200  # empty rows count too
        if size >= _CHUNK_CHARACTERS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _joined(tokens: Tokens) -> list[bytes]:
    """Each text's tokens between spaces; empty for a text without a word."""
    joined = tf.strings.reduce_join(tokens.words, axis=1, separator=" ")
    return tf.where(has_words(joined), joined, "").numpy().tolist()


class _Chunk(NamedTuple):
    """Rows and their tokens."""

    rows: Sequence[Row]
    articles: Tokens
    summaries: Tokens
    joined: list[tuple[bytes, bytes]]

    @classmethod
    def of(cls, rows: Sequence[Row]) -> "_Chunk":
        articles = tokenize(plain_text(tf.constant([row.article for row in rows])))
        summaries = tokenize(
            tf.constant([with_full_stops("".join(row.references[:1])) for row in rows])
        )
        joined = list(zip(_joined(articles), _joined(summaries), strict=True))
        return cls(rows, articles, summaries, joined)


def _tokenized(rows: Iterable[Row]) -> Iterator[_Chunk]:
    """Tokenises the rows in chunks, one chunk ahead in another thread."""
    with ThreadPoolExecutor(1) as pool:
        started = []
        for chunk in _chunks(rows):
            started.append(pool.submit(_Chunk.of, chunk))
            if len(started) > 1:
                yield started.pop(0).result()
        yield from (future.result() for future in started)


class FolderWriter:
    """Writes a prepared folder. `weights` are those of the training files that have one."""

    def __init__(self, folder: Path, weights: Mapping[Path | None, float]) -> None:
        self.dropped = DroppedRows()
        self.counts = WordCounts()
        self._folder = folder
        self._weights = weights
        self._writers = {split: ShardWriter(folder, split) for split in SPLITS}
        self._statistics = {split: SplitStatistics() for split in SPLITS}

    def add(self, rows: Iterable[Row], rule: SplitRule) -> int:
        """Stores the usable rows in the splits that `rule` gives, and returns their number."""
        usable = sum(self._add_chunk(chunk, rule) for chunk in _tokenized(rows))
        for split, row in rule.finish():
            self._add_chunk(_Chunk.of([row]), SplitRule(split))
        return usable

    def _add_chunk(self, chunk: _Chunk, rule: SplitRule) -> int:
        usable, training = 0, []
        texts = zip(chunk.rows, chunk.joined, strict=True)
        for number, (row, (article, summary)) in enumerate(texts):
            if row.problem or not (article and summary):
                lack = "empty summary" if article else "empty article"
                self.dropped.add(row.problem or lack, row.place)
                continue
            usable += 1
            if split := rule.split_of(row, article):
                record = Record(row.id, row.article, row.references, article, summary)
                weight = self._weights.get(row.file, 1.0) if split == "train" else 1.0
                self._writers[split].write(record, weight)
                self._statistics[split].add(record)
            if split == "train":
                training.append(number)
        if training:
            self.counts.add(chunk.articles, training)
            self.counts.add(chunk.summaries, training)
        return usable

    def close(self) -> None:
        """Closes the open shards."""
        for writer in self._writers.values():
            writer.close()

    def finish(self, warnings: Sequence[str]) -> dict[str, Any]:
        """Writes the vocabulary and the manifest, and returns the report."""
        self.close()
        shards = {split: writer.shards for split, writer in self._writers.items() if writer.shards}
        if "train" not in shards:
            raise InputError("no pair is left to train on; give more pairs, or hold out fewer")
        words = self.counts.vocabulary()
        words.save(self._folder / vocabulary.FILE_NAME)
        statistics, training = self._statistics, self._statistics["train"]
        splits = {split: statistics[split].as_dict(words) for split in shards}
        for split, figures in splits.items():
            figures["epoch_size"] = sum(
                s.drawn for s in prepared.shares(self._folder, shards[split])
            )
        report = {
            "count": sum(figures["count"] for figures in splits.values()),
            "dropped": self.dropped.as_dict(),
            "warnings": [
                *warnings,
                *(w for s in shards for w in statistics[s].warnings(s, training)),
            ],
            "distinct_words": len(words.entries),
            "splits": splits,
        }
        listed = {split: list(map(dataclasses.asdict, shards[split])) for split in shards}
        manifest = {"shards": listed, "report": report}
        write_manifest(self._folder / PREPARED_NAME, prepared.FORMAT_VERSION, manifest)
        return report
