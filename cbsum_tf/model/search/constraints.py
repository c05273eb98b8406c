"""The options of a search, and the words that they forbid."""

from typing import NamedTuple

import tensorflow as tf

from cbsum_tf.config.settings import DecodeConfig
from data_pipeline.preparation.vocabulary import PAD_ID, STOP_ID, UNKNOWN_ID


class SearchOptions(NamedTuple):
    """The settings of `DecodeConfig`, as one [B] tensor each, so that rows may differ."""

    beam_size: tf.Tensor
    min_length: tf.Tensor
    max_length: tf.Tensor
    length_penalty: tf.Tensor
    no_repeat_ngram: tf.Tensor
    ban_unknown: tf.Tensor

    @classmethod
    def of(cls, config: DecodeConfig, rows: tf.Tensor | int) -> "SearchOptions":
        """The same options for every row. The config's length limits must be set."""
        return cls(*(tf.fill([rows], getattr(config, name)) for name in cls._fields))


def banned_words(history: tf.Tensor, options: SearchOptions) -> tf.Tensor:
    """[B, K, N] ids that may not follow `history` [B, K, t], filled up with 0."""
    beams, length = tf.shape(history)[1], tf.shape(history)[2]
    always = tf.stack(
        [
            tf.where(length < options.min_length, STOP_ID, PAD_ID),
            tf.where(options.ban_unknown, UNKNOWN_ID, PAD_ID),
        ],
        -1,
    )
    repeats = _repeat_endings(history, options.no_repeat_ngram)
    return tf.concat([tf.tile(always[:, None], [1, beams, 1]), repeats], -1)


def _repeat_endings(history: tf.Tensor, sizes: tf.Tensor) -> tf.Tensor:
    """The words that would complete an n-gram, of each row's size, that `history` already has."""
    length = tf.shape(history)[2]
    back = tf.range(1, tf.maximum(tf.reduce_max(sizes), 1))  # [n − 1]
    places = tf.range(length)[:, None] - back  # [t, n − 1], the words before each position
    padded = tf.pad(history, [[0, 0], [0, 0], [1, 0]])  # places before the start read this 0
    before = tf.gather(padded, tf.maximum(places + 1, 0), axis=2)
    latest = tf.gather(padded, tf.maximum(length - back + 1, 0), axis=2)
    agrees = tf.equal(before, latest[:, :, None]) & (places >= 0)
    repeats = tf.reduce_all(agrees | (back >= sizes[:, None, None, None]), -1)
    repeats &= sizes[:, None, None] > 0
    most = tf.reduce_max(tf.math.count_nonzero(repeats, -1, dtype=tf.int32))
    return tf.math.top_k(tf.where(repeats, history, PAD_ID), most).values
