"""Unicode clean-up in core TensorFlow ops, which have no normalisation of their own."""

import functools
import unicodedata

import numpy as np
import tensorflow as tf

_CODE_BITS = 21
_MOST_ACCENTS = 3  # on one letter, as in polytonic Greek


def as_utf8(texts: tf.Tensor) -> tf.Tensor:
    """Replaces the bytes that are not UTF-8 with U+FFFD."""
    return tf.strings.unicode_transcode(texts, "UTF-8", "UTF-8", errors="replace")


def clean(texts: tf.Tensor) -> tf.Tensor:
    """Any bytes to UTF-8 whose only white space is the ASCII space and line feed.

    Bytes that are not UTF-8 become U+FFFD. Invisible marks go, except the two joiners that
    Persian and the Indic scripts spell with. Control characters must go before any lower-casing,
    which would drop everything after a NUL.
    """
    texts = tf.strings.regex_replace(as_utf8(texts), r"[^\P{Cf}\x{200C}\x{200D}]+", "")
    return tf.strings.regex_replace(texts, r"(?:[^\P{Cc}\n]|[^\PZ ])+", " ")


@functools.cache
def _compositions() -> tuple[np.ndarray, np.ndarray]:
    """Sorted pairs of code points, each packed in one integer, and what NFC makes of each."""
    table = {}
    for code in range(0xC0, 0x12000):
        character = chr(code)
        parts = unicodedata.normalize("NFD", character)
        if len(parts) > 1 and unicodedata.normalize("NFC", parts) == character:
            base = unicodedata.normalize("NFC", parts[:-1])
            if len(base) == 1:
                table[ord(base) << _CODE_BITS | ord(parts[-1])] = code
    pairs = sorted(table)
    return np.array(pairs, np.int64), np.array([table[pair] for pair in pairs], np.int32)


def compose_accents(pieces: tf.Tensor) -> tf.Tensor:
    """Joins letters and their combining marks, and Hangul jamo, as NFC does.

    Args:
        pieces: [N] UTF-8 strings, none empty and none with a space.
    """
    pairs, composed = (tf.constant(column) for column in _compositions())
    codes = tf.strings.unicode_decode(tf.strings.reduce_join(pieces, separator=" "), "UTF-8")
    codes = tf.concat([codes, [ord(" ")]], 0)
    for _ in range(_MOST_ACCENTS):
        wide = tf.cast(codes, tf.int64)
        packed = wide * (1 << _CODE_BITS) + tf.roll(wide, -1, 0)
        place = tf.minimum(tf.searchsorted(pairs, packed), tf.size(pairs) - 1)
        joins = tf.equal(tf.gather(pairs, place), packed)
        codes = tf.where(joins, tf.gather(composed, place), codes)
        codes = tf.boolean_mask(codes, ~tf.roll(joins, 1, 0))
    return tf.strings.split(tf.strings.unicode_encode(codes[None], "UTF-8")).values
