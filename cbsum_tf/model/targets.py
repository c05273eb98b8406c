"""Summaries as teacher forcing needs them."""

from typing import NamedTuple

import tensorflow as tf

from data_pipeline.features import Batch
from data_pipeline.preparation.vocabulary import PAD_ID


class Targets(NamedTuple):
    """A batch of summaries; each field is [B, T]."""

    input_ids: tf.Tensor  # the start token, then the summary; all in the vocabulary
    pointer_ids: tf.Tensor  # the next word, with per-article ids for words to be copied
    vocabulary_ids: tf.Tensor  # the next word, with [UNK] for those
    mask: tf.Tensor  # false at padding

    @classmethod
    def of(cls, batch: Batch) -> "Targets":
        """The targets in a batch from `make_dataset`."""
        pointer_ids = batch["pointer_target_ids"]
        mask = tf.not_equal(pointer_ids, PAD_ID)
        return cls(batch["input_ids"], pointer_ids, batch["closed_book_target_ids"], mask)


class RealTokens:
    """Moves values between padded layouts and the N tokens that are not padding."""

    def __init__(self, mask: tf.Tensor) -> None:
        self._shape = tf.shape(mask, tf.int64)
        self._places = tf.where(mask)

    def pick(self, values: tf.Tensor) -> tf.Tensor:
        """[B, T, ...] to [N, ...]."""
        return tf.gather_nd(values, self._places)

    def pick_time_major(self, values: tf.Tensor) -> tf.Tensor:
        """[T, B, ...] to [N, ...]."""
        return tf.gather_nd(values, self._places[:, ::-1])

    def rows(self, values: tf.Tensor) -> tf.Tensor:
        """[B, ...] to [N, ...]: each token gets its row's value."""
        return tf.gather(values, self._places[:, 0])

    def spread(self, values: tf.Tensor) -> tf.Tensor:
        """[N] to [B, T], with zeros at padding."""
        return tf.scatter_nd(self._places, values, self._shape)
