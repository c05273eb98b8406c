"""A batch of articles as sentences, segments and tokens: what training and the export both read."""

from typing import NamedTuple

import tensorflow as tf

from data_pipeline.text import cuts, split_graph
from data_pipeline.text.markup import CUT
from data_pipeline.text.split_graph import Sentences
from data_pipeline.text.tokenizer import tokenize


class Segments(NamedTuple):
    """The [G] parts of the sentences, as `cuts` divides them."""

    texts: tf.Tensor
    kinds: tf.Tensor
    sentences: tf.Tensor


class Words(NamedTuple):
    """The [T] tokens of all segments but the noise, in order."""

    words: tf.Tensor  # lower-cased and folded
    forms: tf.Tensor  # as written
    attached: tf.Tensor  # true where the segment has no space before the token, nor starts with it
    segments: tf.Tensor
    sentences: tf.Tensor
    rows: tf.Tensor


class Documents(NamedTuple):
    """The articles of a batch. Each part is flat, and points to its owner by an index."""

    sentences: Sentences
    segments: Segments
    tokens: Words


def count_within(values: tf.Tensor, groups: tf.Tensor) -> tf.Tensor:
    """The sum of the earlier values in each one's group, for `groups` that never fall."""
    before = tf.cumsum(tf.cast(values, tf.int32), exclusive=True)
    return before - tf.gather(tf.math.segment_min(before, groups), groups)


def read_documents(articles: tf.Tensor) -> Documents:
    """Reads [B] strings of any bytes."""
    sentences = split_graph.read_sentences(articles)
    opens = sentences.is_body & (count_within(sentences.is_body, sentences.rows) == 0)
    marked = tf.where(opens, cuts.OPENING, cuts.KEPT) + sentences.texts
    parts, owners, _ = split_graph.split(split_graph.rewrite(marked, cuts.MARK_CUTS), CUT)
    segments = Segments(tf.strings.substr(parts, 1, -1), tf.strings.substr(parts, 0, 1), owners)

    tokens = tokenize(tf.where(segments.kinds == cuts.NOISE, "", segments.texts))
    in_segment = tf.repeat(tf.range(tf.size(parts)), tokens.words.row_lengths())
    in_sentence = tf.gather(owners, in_segment)
    words = Words(
        tokens.words.values,
        tokens.forms.values,
        tokens.attached.values,
        in_segment,
        in_sentence,
        tf.gather(sentences.rows, in_sentence),
    )
    return Documents(sentences, segments, words)


def join_segments(documents: Documents, kept: tf.Tensor) -> tf.Tensor:
    """[N]: each sentence, of its segments that [G] `kept` flags."""
    segments, count = documents.segments, tf.size(documents.sentences.rows)
    texts = tf.where(kept, segments.texts, "")
    return tf.strings.strip(tf.strings.unsorted_segment_join(texts, segments.sentences, count))


def body_numbers(documents: Documents, groups: tf.Tensor) -> tf.Tensor:
    """[T]: the number of each token's sentence among the body's sentences in its group.

    They count from 1; headings and the like have 0. `groups` is [N], and never falls.
    """
    is_body = documents.sentences.is_body
    numbers = tf.where(is_body, count_within(is_body, groups) + 1, 0)
    return tf.gather(numbers, documents.tokens.sentences)


def to_rows(
    values: tf.Tensor, groups: tf.Tensor, count: tf.Tensor | int, width: tf.Tensor | int
) -> tf.Tensor:
    """Flat values as [count, width], one row a group, cut or padded with 0 or ""."""
    edges = tf.searchsorted(groups, tf.range(count + 1))
    places = edges[:-1, None] + tf.range(width)
    padded = tf.concat([values, tf.zeros([1], values.dtype)], 0)
    return tf.gather(padded, tf.where(places < edges[1:, None], places, tf.size(values)))
