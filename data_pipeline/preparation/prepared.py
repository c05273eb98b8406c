"""A prepared folder, opened for reading."""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import tensorflow as tf

from data_pipeline.errors import InputError
from data_pipeline.locations import Location, file_size, is_url, join
from data_pipeline.preparation import privacy, records
from data_pipeline.preparation.locking import reading
from data_pipeline.preparation.manifest import PREPARED_NAME, is_prepared, read_manifest
from data_pipeline.preparation.splits import SPLITS
from data_pipeline.preparation.vocabulary import FILE_NAME, SPECIAL_TOKENS, Vocabulary, read_entries

FORMAT_VERSION = 1
_REMEDY = "copy the folder again, or run `cbsum prepare` again"


class Share(NamedTuple):
    """The shards that have one weight, and how many pairs an epoch draws from them."""

    shards: list[str]
    stored: int  # pairs in the shards
    drawn: int  # pairs in an epoch


def shares(folder: Location, shards: list[records.Shard]) -> list[Share]:
    """Groups shards by their weight."""
    groups = []
    for weight in sorted({shard.weight for shard in shards}):
        counts = {str(join(folder, s.name)): s.count for s in shards if s.weight == weight}
        count = sum(counts.values())
        groups.append(Share(list(counts), count, max(round(count * weight), 1)))
    return groups


class PreparedData:
    """What `prepare` wrote: shards for each split, word counts, and its report.

    `path` is a folder, or a URL that `tf.io.gfile` reads, such as `gs://bucket/data`.

    Attributes:
        path: the folder as it was given: a `Path`, or a URL as a string.
        location: its absolute path, or the URL.
    """

    def __init__(self, path: Location) -> None:
        self.path: Location = path if is_url(path) else Path(path)
        self.location = str(path if is_url(path) else Path(path).resolve())
        if not is_prepared(self.path):
            exists = is_url(path) or Path(path).exists()
            cause = f"has no {PREPARED_NAME}" if exists else "does not exist"
            raise InputError(f"{self.path}: {cause}; give the folder that `cbsum prepare` wrote")
        manifest = read_manifest(join(self.path, PREPARED_NAME), FORMAT_VERSION)
        self.report: dict[str, Any] = manifest["report"]
        self._shards = {
            split: [records.Shard(**shard) for shard in shards]
            for split, shards in manifest["shards"].items()
        }

    @property
    def splits(self) -> list[str]:
        """The names of the splits that hold pairs."""
        return list(self._shards)

    def count(self, split: str) -> int:
        """The number of pairs in a split."""
        self._check_split(split)
        return self.report["splits"][split]["count"]

    def vocabulary(self, size: int | None = None, min_count: int = 1) -> Vocabulary:
        """The commonest words of the training split: `size` ids at most."""
        return Vocabulary.load(join(self.path, FILE_NAME), size, min_count)

    def shareable_vocabulary(
        self, size: int | None = None, min_count: int = 1, min_articles: int = 3
    ) -> Vocabulary:
        """Like `vocabulary`, without the words that are likely to be private.

        A word must stand in `min_articles` different training articles, and be no address, long
        number or code. To count the articles, this reads the training split once.
        """
        entries = [
            entry
            for entry in self.vocabulary(min_count=max(min_count, min_articles)).entries
            if not privacy.is_identifier(entry.word)
        ]
        pairs = ((record.article_tokens, record.summary_tokens) for record in self.records("train"))
        rare = privacy.rare_words((entry.word for entry in entries), pairs, min_articles)
        common = (entry for entry in entries if entry.word not in rare)
        return Vocabulary(itertools.islice(common, size and size - len(SPECIAL_TOKENS)))

    def unknown_share(self, vocabulary: Vocabulary) -> float:
        """The share of the training split's tokens that `vocabulary` lacks."""
        known, totals = set(vocabulary.words), {True: 0, False: 0}
        for entry in read_entries(join(self.path, FILE_NAME)):
            totals[entry.word in known] += entry.occurrences
        return totals[False] / sum(totals.values())

    def shards(self, split: str) -> list[str]:
        """The paths of a split's shards, in order."""
        self._check_split(split)
        for shard in self._shards[split]:
            path = join(self.path, shard.name)
            if file_size(path) != shard.size:
                raise InputError(f"{path}: this shard is missing or cut short; {_REMEDY}")
        return [str(join(self.path, shard.name)) for shard in self._shards[split]]

    def shares(self, split: str) -> list[Share]:
        """A split's shards, grouped by their weight."""
        self.shards(split)  # refuses one that is missing
        return shares(self.path, self._shards[split])

    def epoch_size(self, split: str) -> int:
        """The pairs in an epoch: `count`, unless files were given weights."""
        self._check_split(split)
        return self.report["splits"][split]["epoch_size"]

    def records(self, split: str) -> Iterator[records.Record]:
        """Streams a split in its input order."""
        with reading(self.path):
            for shard in self.shards(split):
                try:
                    for batch in tf.data.TFRecordDataset(shard).batch(64).as_numpy_iterator():
                        yield from map(records.deserialize, batch)
                except tf.errors.DataLossError as error:
                    raise InputError(f"{shard}: this shard is corrupt; {_REMEDY}") from error

    def verify(self) -> None:
        """Reads every shard, and names the first that is corrupt."""
        for split in self.splits:
            for _ in self.records(split):
                pass

    def _check_split(self, split: str) -> None:
        if split not in self._shards:
            hint = f"; `cbsum prepare --{split}` makes one" * (split in SPLITS)
            raise InputError(
                f"{self.path}: has no {split!r} split, only {', '.join(self.splits)}{hint}"
            )
