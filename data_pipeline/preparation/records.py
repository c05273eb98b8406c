"""The TFRecord form of a pair, and the shards that hold it."""

import dataclasses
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


@dataclasses.dataclass
class Shard:
    """One TFRecord file, as the manifest lists it."""

    name: str
    weight: float  # how often an epoch has each of its pairs, on average
    count: int = 0
    size: int = 0  # in bytes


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


def parse(serialized: tf.Tensor, *names: str) -> list[tf.Tensor]:
    """The named fields of [N] records, in the graph."""
    parsed = tf.io.parse_example(
        serialized, {name: tf.io.FixedLenFeature([], tf.string) for name in names}
    )
    return [parsed[name] for name in names]


class ShardWriter:
    """Writes one split, in order, as `<split>-00000.tfrecord` and so on."""

    def __init__(self, folder: Path, split: str) -> None:
        self.shards: list[Shard] = []
        self._folder = folder
        self._split = split
        self._writer: tf.io.TFRecordWriter | None = None

    def write(self, record: Record, weight: float = 1.0) -> None:
        """Appends a record. Records of another weight start another shard."""
        if self._writer is None or self.shards[-1].weight != weight:
            self.close()
            self.shards.append(Shard(f"{self._split}-{len(self.shards):05d}.tfrecord", weight))
            self._writer = tf.io.TFRecordWriter(str(self._folder / self.shards[-1].name))
        self._writer.write(serialize(record))
        self.shards[-1].count += 1
        if self.shards[-1].count == PAIRS_PER_SHARD:
            self.close()

    def close(self) -> None:
        """Finishes the open shard."""
        if self._writer is not None:
            writer, self._writer = self._writer, None
            writer.close()
            self.shards[-1].size = (self._folder / self.shards[-1].name).stat().st_size
