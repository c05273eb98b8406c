"""Writes the chosen sentences as lines, less the cuts of `cuts.py`, and says where they stand."""

from typing import NamedTuple

import tensorflow as tf

from cbsum_tf.inference.outputs import Trace
from cbsum_tf.model.pointer_generator import PointerGenerator
from cbsum_tf.model.search.sentence_search import MOST_SENTENCES
from data_pipeline.features import WordIds
from data_pipeline.text import cuts
from data_pipeline.text.document import Documents, count_within, join_segments, to_rows
from data_pipeline.text.spans import byte_spans, visible_length
from data_pipeline.text.split_graph import matches, sums

_DECIDED_TOKENS = 200  # the decoder follows a summary so far; later asides stay


class Extract(NamedTuple):
    """What the summaries of a batch hold."""

    texts: tf.Tensor  # [B], the part of each article that was read
    documents: Documents
    chosen: tf.Tensor  # [N] flags of the sentences
    kept: tf.Tensor  # [G] flags of the segments


def kept_segments(
    documents: Documents,
    chosen: tf.Tensor,
    previous: tf.Tensor,
    network: PointerGenerator,
    word_ids: WordIds,
) -> tf.Tensor:
    """[G] flags of what is written of the `chosen` sentences, given the one before each."""
    segments = documents.segments
    follows = tf.gather(tf.concat([[False], chosen], 0), previous + 1)
    kept = tf.gather(chosen, segments.sentences) & (segments.kinds != cuts.NOISE)
    kept &= (segments.kinds != cuts.CONNECTIVE) | tf.gather(follows, segments.sentences)
    is_aside = kept & (segments.kinds == cuts.ASIDE)
    return tf.cond(
        tf.reduce_any(is_aside),
        lambda: _decide_asides(documents, kept, is_aside, network, word_ids),
        lambda: kept,
    )


def _decide_asides(
    documents: Documents,
    kept: tf.Tensor,
    is_aside: tf.Tensor,
    network: PointerGenerator,
    word_ids: WordIds,
) -> tf.Tensor:
    """Lets the pointer decoder follow each summary, and drops the asides that it would skip.

    It attends to the chosen sentences only, and stops at the last aside. Every other token is
    forced, so nothing is projected to the vocabulary.
    """
    tokens = documents.tokens
    asides_in_row = tf.math.segment_sum(
        tf.cast(tf.gather(is_aside, tokens.segments), tf.int32), tokens.rows
    )
    places = tf.where(
        tf.gather(kept, tokens.segments) & (tf.gather(asides_in_row, tokens.rows) > 0)
    )[:, 0]
    words, owners = tf.gather(tokens.words, places), tf.gather(tokens.segments, places)
    distinct, rows = tf.unique(tf.gather(tokens.rows, places))
    columns = count_within(tf.ones_like(rows), rows)
    width = tf.minimum(tf.reduce_max(columns) + 1, _DECIDED_TOKENS)
    ids = word_ids.source_ids(to_rows(words, rows, tf.size(distinct), width))

    asides = tf.where(is_aside)
    firsts, lasts = (
        tf.searchsorted(owners, tf.cast(asides[:, 0], tf.int32), side) for side in ("left", "right")
    )
    row, start, last = (
        tf.gather(rows, firsts),
        tf.gather(columns, firsts),
        tf.gather(columns, lasts - 1),
    )
    is_decided = last + 1 < tf.math.count_nonzero(tf.gather(ids, row), 1, dtype=tf.int32)
    start, after = (tf.where(is_decided, column, 0) for column in (start, last + 1))
    attention = network.attend(ids, ids[:, : tf.reduce_max(start) + 1])
    on_aside, past_it = (
        tf.gather_nd(attention, tf.stack([row, start, column], 1)) for column in (start, after)
    )
    return tf.tensor_scatter_nd_update(kept, asides, on_aside >= past_it)


def _capitalized(extract: Extract, texts: tf.Tensor, sentences: tf.Tensor) -> tf.Tensor:
    """Gives the texts that open `sentences` the capital of a connective that was cut there."""
    segments = extract.documents.segments
    lost = (
        ~extract.kept & (segments.kinds == cuts.CONNECTIVE) & matches(segments.texts, r"[A-Z]\C*")
    )
    gains = tf.gather(sums(lost, segments.sentences, tf.size(extract.chosen)) > 0, sentences)
    capital = tf.strings.upper(tf.strings.substr(texts, 0, 1)) + tf.strings.substr(texts, 1, -1)
    return tf.where(gains, capital, texts)


def summaries(extract: Extract) -> tf.Tensor:
    """[B] summaries, with one sentence a line."""
    places = tf.where(extract.chosen)[:, 0]
    lines = tf.gather(join_segments(extract.documents, extract.kept), places)
    rows = tf.gather(extract.documents.sentences.rows, places)
    return tf.strings.unsorted_segment_join(
        _capitalized(extract, lines, places), rows, tf.size(extract.texts), "\n"
    )


def line_spans(extract: Extract) -> tf.Tensor:
    """[B, 100, 2]: the bytes of each line's sentence."""
    sentences, size = extract.documents.sentences, tf.size(extract.texts)
    lengths = visible_length(sentences.texts)
    starts = count_within(lengths, sentences.rows)
    places = tf.where(extract.chosen)[:, 0]
    rows = tf.gather(sentences.rows, places)
    bounds = (
        to_rows(tf.gather(values, places), rows, size, MOST_SENTENCES)
        for values in (starts, starts + lengths)
    )
    return byte_spans(extract.texts, tf.range(size)[:, None], *bounds)


def trace_tokens(extract: Extract, word_ids: WordIds, width: int) -> Trace:
    """The first `width` tokens of each summary. The source is the same tokens."""
    (sentences, segments, tokens), size = extract.documents, tf.size(extract.texts)
    in_article = count_within(
        visible_length(segments.texts), tf.gather(sentences.rows, segments.sentences)
    )
    is_spaced = matches(segments.texts, r" \C*") | tf.roll(segments.kinds == cuts.CONNECTIVE, 1, 0)
    places = tf.where(tf.gather(extract.kept, tokens.segments))[:, 0]
    tokens = tf.nest.map_structure(lambda values: tf.gather(values, places), tokens)

    lengths = visible_length(tokens.forms)
    starts = tf.gather(in_article, tokens.segments) + count_within(lengths, tokens.segments)
    columns, in_line, in_segment = (
        count_within(tf.ones_like(lengths), groups)
        for groups in (tokens.rows, tokens.sentences, tokens.segments)
    )
    has_space = tf.where(in_segment == 0, tf.gather(is_spaced, tokens.segments), ~tokens.attached)
    source = tf.where(has_space | (in_line == 0), " ", "") + tokens.forms
    openings = tf.where(columns > 0, "\n", "") + _capitalized(
        extract, tokens.forms, tokens.sentences
    )
    written = tf.where(in_line == 0, openings, source)

    used = tf.clip_by_value(tf.reduce_max(columns) + 1, 1, width)
    words, source, written, starts, ends = (
        to_rows(values, tokens.rows, size, used)
        for values in (tokens.words, source, written, starts, starts + lengths)
    )
    ids = word_ids.source_ids(words)
    spans = byte_spans(extract.texts, tf.range(size)[:, None], starts, ends)
    in_order = tf.tile(tf.range(used)[None], [size, 1])
    return Trace(ids, source, spans, ids, written, in_order, tf.where(words == "", -1, in_order))
