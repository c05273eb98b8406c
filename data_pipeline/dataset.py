"""The tf.data pipeline from TFRecords to batches of ids. No Python runs in it."""

import os
from typing import NamedTuple

import tensorflow as tf

from data_pipeline import features
from data_pipeline.preparation import records
from data_pipeline.preparation.prepared import PreparedData, Share
from data_pipeline.preparation.vocabulary import Vocabulary
from data_pipeline.text.document import body_numbers, read_documents, to_rows
from data_pipeline.text.split_graph import sums

_SHUFFLE_BLOCK = 6144
_MOST_OPEN_SHARDS = 256
_BATCHES_PER_POOL = 32  # sorted together by length: more saves padding, fewer mixes better
_SOURCE_WIDTHS = 4  # each width is a shape to compile


class Position(NamedTuple):
    """A place in the stream of batches, which is a function of the seed and the epoch."""

    epoch: int = 0
    offset: int = 0  # pairs of this epoch that are behind

    def after_batch(self, batch_size: int, count: int) -> "Position":
        """The place one batch on, in a split of `count` pairs."""
        offset = (self.offset // batch_size + 1) * batch_size
        return Position(self.epoch, offset) if offset < count else Position(self.epoch + 1, 0)


def make_dataset(
    data: str | os.PathLike[str] | PreparedData,
    vocabulary: Vocabulary,
    split: str = "train",
    *,
    batch_size: int = 16,
    max_source_length: int = 400,
    max_target_length: int = 100,
    seed: int | None = 0,
    epochs: int | None = 1,
    start: tuple[int, int] = (0, 0),
    limit: int | None = None,
    sentences: bool = True,
    input_context: tf.distribute.InputContext | None = None,
) -> tf.data.Dataset:
    """Batches for `ClosedBookModel`, grouped by the length of the summaries.

    A batch is a dict of int32 tensors, padded with 0: `source_ids` [B, S], and `input_ids`,
    `pointer_target_ids` and `closed_book_target_ids` [B, T]. Rows of padding alone fill a short
    batch, and count for nothing in the loss.

    Args:
        data: a prepared folder.
        vocabulary: the model's vocabulary.
        split: `train`, `validation` or `test`.
        batch_size: pairs in a batch, over all replicas.
        max_source_length: articles are cut to this before their unknown words are numbered.
        max_target_length: summaries are cut to this, and then have no stop token.
        seed: with the epoch it fixes the order; None shuffles nothing.
        epochs: passes over the split, each in an order of its own; None never ends.
        start: the epoch to start in, and the pairs of it to skip.
        limit: use only so many pairs of each epoch.
        sentences: also give `sentence_ids` [B, S], which a selection head needs: the number of
            each token's sentence from 1, and 0 outside the body. The stored articles are then
            split as the export splits them, which leaves out datelines and citation marks.
        input_context: from `Strategy.distribute_datasets_from_function`. Each batch is then cut
            into one part for each replica, and only this worker's parts are given.
    """
    data = data if isinstance(data, PreparedData) else PreparedData(data)
    shares, size = data.shares(split), data.epoch_size(split)
    count = min(size, limit or size)
    context = input_context or tf.distribute.InputContext()
    word_ids = features.WordIds(vocabulary)
    first_epoch, skipped = start[0], start[1] // batch_size

    def epoch_batches(epoch: tf.Tensor) -> tf.data.Dataset:
        epoch_seed = None if seed is None else tf.stack([seed, epoch])
        pools = _mix(shares, epoch_seed).take(count).batch(batch_size * _BATCHES_PER_POOL)
        return pools.enumerate().flat_map(
            lambda number, pool: _batch_by_length(pool, batch_size, epoch_seed, number, sentences)
        )

    stop = tf.int64.max if epochs is None else first_epoch + epochs
    dataset = tf.data.Dataset.range(first_epoch, stop).flat_map(epoch_batches).skip(skipped)
    dataset = dataset.flat_map(lambda article, summary: _own_parts(article, summary, context))
    dataset = dataset.map(
        lambda article, summary: _featurize(
            article, summary, word_ids, max_source_length, max_target_length, sentences
        )
    )
    if epochs is not None:
        parts = context.num_replicas_in_sync // context.num_input_pipelines
        batches = max(epochs * -(-count // batch_size) - skipped, 0)
        dataset = dataset.apply(tf.data.experimental.assert_cardinality(batches * parts))
    options = tf.data.Options()
    # Sharding by file would give workers different numbers of batches.
    options.experimental_distribute.auto_shard_policy = tf.data.experimental.AutoShardPolicy.DATA
    return dataset.prefetch(4).with_options(options)


def source_widths(max_source_length: int) -> list[int]:
    """The widths that a batch's articles are padded to, rising."""
    grain = -(-max_source_length // _SOURCE_WIDTHS)
    return [*range(grain, max_source_length, grain), max_source_length]


def _shuffled(values: tf.Tensor, seed: tf.Tensor, number: tf.Tensor | int) -> tf.Tensor:
    """Unlike `Dataset.shuffle`, this does not depend on TensorFlow's global seed."""
    draws = tf.random.stateless_uniform(tf.shape(values)[:1], tf.random.fold_in(seed, number))
    return tf.gather(values, tf.argsort(draws, stable=True))


def _mix(shares: list[Share], seed: tf.Tensor | None) -> tf.data.Dataset:
    """One epoch's records, in which each share has exactly its number of pairs."""
    if len(shares) == 1 and shares[0].drawn == shares[0].stored:
        return _read(shares[0].shards, seed)
    turns = tf.repeat(tf.range(len(shares), dtype=tf.int64), [share.drawn for share in shares])
    seeds = [None] * len(shares)
    if seed is not None:
        *seeds, turn_seed = tf.unstack(tf.random.split(seed, len(shares) + 1))
        turns = _shuffled(turns, turn_seed, 0)
    return tf.data.Dataset.choose_from_datasets(
        list(map(_draw, shares, seeds)), tf.data.Dataset.from_tensor_slices(turns)
    )


def _draw(share: Share, seed: tf.Tensor | None) -> tf.data.Dataset:
    """A share's records, round and round."""
    endless = _read(share.shards, seed).repeat()
    if seed is None or share.drawn % share.stored == 0:
        return endless
    # A part of a pass starts anywhere, or it would favour the heads of the shards.
    return endless.skip(tf.random.stateless_uniform([], seed, 0, share.stored, tf.int64))


def _read(shards: list[str], seed: tf.Tensor | None) -> tf.data.Dataset:
    if seed is None:
        return tf.data.TFRecordDataset(shards)
    shard_seed, size_seed, block_seed = tf.unstack(tf.random.split(seed, 3))
    # Shards keep the input's order, so only reading them side by side mixes several sources.
    mixed = tf.data.Dataset.from_tensor_slices(
        _shuffled(tf.constant(shards), shard_seed, 0)
    ).interleave(tf.data.TFRecordDataset, cycle_length=min(len(shards), _MOST_OPEN_SHARDS))
    # The blocks' size varies, so that their borders move from one epoch to the next.
    size = tf.random.stateless_uniform([], size_seed, _SHUFFLE_BLOCK, 2 * _SHUFFLE_BLOCK, tf.int64)
    blocks = mixed.batch(size).enumerate()
    return blocks.map(lambda number, block: _shuffled(block, block_seed, number)).unbatch()


def _fill_rows(texts: tf.Tensor, rows: tf.Tensor | int, row_size: int) -> tf.Tensor:
    filler = tf.fill([rows * row_size - tf.size(texts)], "")
    return tf.reshape(tf.concat([texts, filler], 0), [rows, row_size])


def _batch_by_length(
    pool: tf.Tensor, batch_size: int, seed: tf.Tensor | None, number: tf.Tensor, raw: bool
) -> tf.data.Dataset:
    articles, summaries = records.parse(
        pool, "article" if raw else "article_tokens", "summary_tokens"
    )
    order = tf.argsort(tf.strings.split(summaries).row_lengths(), stable=True)
    batches = -(-tf.size(pool) // batch_size)
    turns = tf.range(batches)
    if seed is not None:
        turns = _shuffled(turns, seed, number)
    return tf.data.Dataset.from_tensor_slices(
        tuple(
            tf.gather(_fill_rows(tf.gather(texts, order), batches, batch_size), turns)
            for texts in (articles, summaries)
        )
    )


def _own_parts(
    articles: tf.Tensor, summaries: tf.Tensor, context: tf.distribute.InputContext
) -> tf.data.Dataset:
    replicas = context.num_replicas_in_sync
    own = replicas // context.num_input_pipelines
    first = own * context.input_pipeline_id
    return tf.data.Dataset.from_tensor_slices(
        tuple(
            _fill_rows(texts, replicas, -(-texts.shape[0] // replicas))[first : first + own]
            for texts in (articles, summaries)
        )
    )


def _featurize(
    articles: tf.Tensor,
    summaries: tf.Tensor,
    word_ids: features.WordIds,
    max_source_length: int,
    max_target_length: int,
    sentences: bool,
) -> features.Batch:
    def source_width(longest: tf.Tensor) -> tf.Tensor:
        grain = source_widths(max_source_length)[0]
        return tf.minimum(-(-longest // grain) * grain, max_source_length)

    batch = {}
    if sentences:
        starts = tf.strings.substr(articles, 0, features.BYTES_PER_TOKEN * max_source_length)
        documents, rows = read_documents(starts), articles.shape[0]
        tokens = documents.tokens
        width = source_width(
            tf.maximum(tf.reduce_max(sums(tokens.words != "", tokens.rows, rows)), 1)
        )
        numbers = body_numbers(documents, documents.sentences.rows)
        source = to_rows(tokens.words, tokens.rows, rows, width)
        batch["sentence_ids"] = to_rows(numbers, tokens.rows, rows, width)
    else:
        source = tf.strings.split(articles, maxsplit=max_source_length)
        source = features.pad_words(source, source_width(features.longest_row(source)))
    target = tf.strings.split(summaries, maxsplit=max_target_length)
    target_width = tf.minimum(features.longest_row(target) + 1, max_target_length)
    target_ids = word_ids.target_ids(features.pad_words(target, target_width), source)
    batch |= {
        "source_ids": word_ids.source_ids(source),
        **features.target_features(target_ids, word_ids.size),
    }
    return {name: tf.ensure_shape(ids, [articles.shape[0], None]) for name, ids in batch.items()}
