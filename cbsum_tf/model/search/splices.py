"""Keeps each sentence of a summary within one sentence of its article.

A word that two sentences share lets the decoder slip from one into the other, and what it then
writes is mostly false. Here the words of a summary's sentence must stand in one sentence of the
article, in that order. The article's punctuation may go anywhere.
"""

from typing import NamedTuple

import tensorflow as tf

from data_pipeline.features import first_positions


class Sentences(NamedTuple):
    """The articles' sentences, as [B, S] tensors."""

    ids: tf.Tensor
    is_mark: tf.Tensor
    is_end: tf.Tensor
    starts: tf.Tensor  # where each token's sentence starts

    @classmethod
    def of(cls, ids: tf.Tensor, is_mark: tf.Tensor, is_end: tf.Tensor) -> "Sentences":
        """From the articles' ids, and flags of their punctuation and of their sentence ends."""
        starts = first_positions(tf.cumsum(tf.cast(is_end, tf.int32), 1, exclusive=True))
        return cls(ids, is_mark, is_end, starts)


class Reach(NamedTuple):
    """The places in its article from which each beam may take its next token."""

    sentences: Sentences
    places: tf.Tensor  # [B, K, S]

    @classmethod
    def everywhere(cls, sentences: Sentences, beams: tf.Tensor) -> "Reach":
        """As at the start of a sentence."""
        rows, length = tf.unstack(tf.shape(sentences.ids), 2)
        return cls(sentences, tf.fill([rows, beams, length], True))

    def after(self, parents: tf.Tensor, ids: tf.Tensor) -> "Reach":
        """The reach of the beams that add `ids` to the beams `parents`, both [B, K]."""
        source, is_mark, is_end = (values[:, None] for values in self.sentences[:3])
        places = tf.gather(self.places, parents, batch_dims=1)
        taken = places & tf.equal(source, ids[..., None])
        before = tf.cumsum(tf.cast(taken, tf.int32), -1, exclusive=True)
        later = before > tf.gather(before, self.sentences.starts, axis=2, batch_dims=1)
        took_mark = tf.reduce_any(taken & is_mark, -1, keepdims=True)
        took_end = tf.reduce_any(taken & is_end, -1, keepdims=True)
        return self._replace(places=tf.where(took_mark, places | took_end, later | is_mark))
