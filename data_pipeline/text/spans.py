"""Traces sentences and tokens back to the bytes of the article as it came.

Splitting changes white space and removes markup, but keeps every visible character. So a place in
an article is counted in visible characters, and turned into bytes here.
"""

import tensorflow as tf

from data_pipeline.text import markup
from data_pipeline.text.split_graph import characters, markup_pieces, matches

_SEQUEL = "\x02"  # stands for a character that belongs to the visible one before it


def visible_length(texts: tf.Tensor) -> tf.Tensor:
    """The characters of each string, less white space and combining marks."""
    return characters(tf.strings.regex_replace(texts, r"[\s\pM]+", ""))


def byte_spans(
    articles: tf.Tensor, rows: tf.Tensor, starts: tf.Tensor, ends: tf.Tensor
) -> tf.Tensor:
    """[..., 2] byte offsets of stretches of visible characters; -1 for an empty stretch.

    Args:
        articles: [B] strings of any bytes.
        rows: [...] the article of each stretch.
        starts: [...] its first visible character, counted in that article.
        ends: [...] the one after its last.
    """
    replace = tf.strings.regex_replace
    articles += " "  # so that every visible character has another after it
    pieces = markup_pieces(articles)
    # Each piece becomes a string of as many characters, which say what is visible.
    shown = pieces.is_markup & matches(pieces.reduced, r"[^\s\pM]")
    masked = replace(replace(pieces.texts, r"\pM", _SEQUEL), markup.GLUE, " ")
    hidden = replace(tf.where(pieces.is_markup, pieces.texts, ""), "(?s).", _SEQUEL)
    hidden = tf.where(shown, "x", " ") + replace(hidden, "^.", "")
    codes = tf.raw_ops.UnicodeDecode(
        input=tf.where(pieces.is_markup, hidden, masked), input_encoding="UTF-8"
    ).char_values
    decoded = tf.raw_ops.UnicodeDecodeWithOffsets(input=articles, input_encoding="UTF-8")
    heads = tf.where(codes != ord(_SEQUEL))[:, 0]
    offsets = tf.cast(tf.gather(decoded.char_to_byte_starts, heads), tf.int32)
    visible = tf.cast(tf.where(tf.gather(codes, heads) > ord(" "))[:, 0], tf.int32)

    edges = tf.searchsorted(tf.gather(heads, visible), decoded.row_splits)
    first, limit = tf.gather(edges, rows), tf.gather(edges, rows + 1)
    starts, ends = first + starts, tf.minimum(first + ends, limit)
    found = (starts < ends)[..., None]
    places = tf.where(found, tf.stack([starts, ends - 1], -1), tf.size(visible))
    bounds = tf.gather(tf.concat([visible, [0]], 0), places) + tf.range(2)
    return tf.where(found, tf.gather(tf.concat([offsets, [0, 0]], 0), bounds), -1)
