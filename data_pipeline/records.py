"""The TFRecord form of a pair, and the shards that hold it."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import tensorflow as tf

PAIRS_PER_SHARD = 2048


class Record(NamedTuple):
    """One pair. Tokens are joined by single spaces."""

    id: str
    article: str
    references: Sequence[str]
    article_tokens: bytes
    summary_tokens: bytes  # of the first reference, which is the one trained on


def serialize(record: Record) -> bytes:
    """A `tf.train.Example` with one bytes feature for each field."""
    example = tf.train.Example()
    for name, values in (
        ("id", [record.id.encode()]),
        ("article", [record.article.encode()]),
        ("references", [reference.encode() for reference in record.references]),
        ("article_tokens", [record.article_tokens]),
        ("summary_tokens", [record.summary_tokens]),
    ):
        example.features.feature[name].bytes_list.value.extend(values)
    return example.SerializeToString(deterministic=True)


def deserialize(serialized: bytes) -> Record:
    """The inverse of `serialize`."""
    features = tf.train.Example.FromString(serialized).features.feature
    values = {name: features[name].bytes_list.value for name in Record._fields}
    return Record(
        values["id"][0].decode(),
        values["article"][0].decode(),
        tuple(reference.decode() for reference in values["references"]),
        values["article_tokens"][0],
        values["summary_tokens"][0],
    )


def parse_tokens(serialized: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The joined article and summary tokens of [N] records, in the graph."""
    names = ("article_tokens", "summary_tokens")
    parsed = tf.io.parse_example(
        serialized, {name: tf.io.FixedLenFeature([], tf.string) for name in names}
    )
    return parsed[names[0]], parsed[names[1]]


class ShardWriter:
    """Writes one split, in order, as `<split>-00000.tfrecord` and so on."""

    def __init__(self, folder: Path, split: str) -> None:
        self.count = 0
        self._folder = folder
        self._split = split
        self._names: list[str] = []
        self._writer: tf.io.TFRecordWriter | None = None

    def write(self, record: Record) -> None:
        """Appends a record."""
        if self._writer is None:
            self._names.append(f"{self._split}-{len(self._names):05d}.tfrecord")
            self._writer = tf.io.TFRecordWriter(str(self._folder / self._names[-1]))
        self._writer.write(serialize(record))
        self.count += 1
        if self.count % PAIRS_PER_SHARD == 0:
            self.close()

    def close(self) -> None:
        """Finishes the open shard."""
        if self._writer is not None:
            self._writer.close()
            self._writer = None

    def shard_sizes(self) -> dict[str, int]:
        """The size in bytes of each finished shard, by name."""
        return {name: (self._folder / name).stat().st_size for name in self._names}
