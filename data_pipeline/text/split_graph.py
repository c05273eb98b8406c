"""The splitter in core TensorFlow ops: `markup`, `blocks` and `sentences`, step for step.

It uses those modules' tables, and a property test holds the two statements equal.
"""

from collections.abc import Iterable
from typing import NamedTuple

import tensorflow as tf

from data_pipeline.text import blocks, markup, sentences
from data_pipeline.text.boundaries import END, MARK_ENDS
from data_pipeline.text.normalization import as_utf8
from data_pipeline.text.rewrites import Rule
from data_pipeline.text.sentences import BOILERPLATE, FRAGMENT, PROSE

matches = tf.strings.regex_full_match


class Pieces(NamedTuple):
    """Texts cut into [P] pieces, which are markup and other text in turn."""

    texts: tf.Tensor  # with as many characters as they have in the input
    reduced: tf.Tensor
    is_markup: tf.Tensor
    rows: tf.Tensor


class Sentences(NamedTuple):
    """The [N] sentences of a batch of texts, in order."""

    texts: tf.Tensor
    rows: tf.Tensor
    blocks: tf.Tensor  # numbered through the batch
    is_body: tf.Tensor


def rewrite(texts: tf.Tensor, rules: Iterable[Rule]) -> tf.Tensor:
    """Applies the rules, in order, to each string."""
    for pattern, replacement, only_in in rules:
        rewritten = tf.strings.regex_replace(texts, pattern, replacement)
        texts = tf.where(matches(texts, only_in), rewritten, texts) if only_in else rewritten
    return texts


def split(texts: tf.Tensor, separator: str) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """The parts of [B] strings, the string that each is from, and its number within that."""
    indices, parts, _ = tf.raw_ops.StringSplitV2(input=texts, sep=separator)
    indices = tf.cast(indices, tf.int32)
    return parts, indices[:, 0], indices[:, 1]


def characters(texts: tf.Tensor) -> tf.Tensor:
    """Each string's number of characters."""
    return tf.strings.length(texts, unit="UTF8_CHAR")


def sums(values: tf.Tensor, groups: tf.Tensor, count: tf.Tensor) -> tf.Tensor:
    """The sums of whole numbers or flags in each of `count` groups."""
    return tf.math.unsorted_segment_sum(tf.cast(values, tf.int32), groups, count)


def _as_characters(pieces: tf.Tensor) -> tf.Tensor:
    """Replaces each entity or escape with its character."""
    names, values = map(tf.constant, zip(*markup.CHARACTERS.items(), strict=True))
    is_name = tf.equal(pieces[:, None], names)
    numbered = matches(pieces, markup.NUMBERED)
    digits = tf.strings.regex_replace(tf.where(numbered, pieces, ""), "[&#xX;]", "")
    digits = tf.strings.substr("000000" + tf.strings.lower(digits), -6, 6)
    digits = tf.reshape(tf.cast(tf.io.decode_raw(digits, tf.uint8), tf.int32), [-1, 6])
    digits -= tf.where(digits >= ord("a"), ord("a") - 10, ord("0"))
    base = tf.where(matches(pieces, "&#[xX].*"), 16, 10)
    codes = tf.reduce_sum(digits * base[:, None] ** tf.range(5, -1, -1), 1)
    decoded = tf.raw_ops.UnicodeEncode(
        input_values=codes, input_splits=tf.range(tf.size(codes) + 1), output_encoding="UTF-8"
    )
    return tf.where(
        tf.reduce_any(is_name, 1),
        tf.gather(values, tf.argmax(is_name, 1)),
        tf.where(numbered, decoded, pieces),
    )


def markup_pieces(texts: tf.Tensor) -> Pieces:
    """Cuts [B] strings of any bytes at their markup."""
    pieces, rows, numbers = split(rewrite(as_utf8(texts), markup.SEPARATE), markup.CUT)
    is_markup = numbers % 2 == 1
    distinct, places = tf.unique(tf.where(is_markup, pieces, ""))
    reduced = tf.gather(rewrite(_as_characters(distinct), markup.REDUCE), places)
    return Pieces(pieces, tf.where(is_markup, reduced, pieces), is_markup, rows)


def _split_blocks(texts: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The blocks, and the row of each."""
    count = tf.size(texts)
    lines, rows, numbers = split(rewrite(texts, blocks.TIDY_LINES), "\n")

    def of_next(values: tf.Tensor) -> tf.Tensor:
        return tf.roll(values, -1, 0)

    lengths = characters(lines)
    joinable = (lengths > 0) & of_next((numbers > 0) & ~matches(lines, blocks.STARTS_BLOCK))
    runs_on = (
        joinable
        & ~matches(lines, blocks.ENDS_SENTENCE)
        & of_next(matches(lines, blocks.STARTS_LOWER))
        & (of_next(lengths) <= 2 * lengths)
    )
    running = sums(runs_on, rows, count)
    margins = sums(tf.where(runs_on, lengths, 0), rows, count) // tf.maximum(running, 1)
    wrapped = 100 * running >= blocks.WRAPPED_PERCENT * sums(lengths > 0, rows, count)
    margin = tf.gather(margins, rows)
    next_word = of_next(characters(rewrite(lines, blocks.FIRST_WORD)))
    full = (
        tf.gather(wrapped, rows)
        & (100 * (lengths + 1 + next_word) > blocks.FULL_PERCENT * margin)
        & (100 * lengths <= blocks.OVERLONG_PERCENT * margin)
    )
    ends = ~(joinable & (runs_on | full | matches(lines, blocks.BREAKS_OFF)))
    groups = tf.cumsum(tf.cast(ends, tf.int32), exclusive=True)
    block_rows = tf.gather(rows, tf.where(ends)[:, 0])
    joined = tf.strings.unsorted_segment_join(lines, groups, tf.size(block_rows), "\n")
    return rewrite(joined, blocks.TIDY_BLOCKS), block_rows


def _blocks_of(texts: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    pieces = markup_pieces(texts)
    return _split_blocks(
        tf.strings.unsorted_segment_join(pieces.reduced, pieces.rows, tf.size(texts))
    )


def plain_text(texts: tf.Tensor) -> tf.Tensor:
    """[B] strings of any bytes without their markup, with one block on each line."""
    found, rows = _blocks_of(texts)
    found = rewrite(found, sentences.NO_MARKERS)
    return tf.strings.strip(tf.strings.unsorted_segment_join(found, rows, tf.size(texts), "\n"))


def _is_introduced(found: tf.Tensor, rows: tf.Tensor) -> tf.Tensor:
    """Flags the block after a colon, and the list items that go on from it."""
    is_first = (rows != tf.roll(rows, 1, 0)) | (tf.range(tf.size(rows)) == 0)
    introduces = matches(found, sentences.INTRODUCTION) & ~matches(found, sentences.PART_LABEL)
    after_colon = tf.roll(introduces, 1, 0) & ~is_first
    starts_run = is_first | after_colon | ~matches(found, sentences.LIST_ITEM)
    runs = tf.cumsum(tf.cast(starts_run, tf.int32)) - 1
    return tf.gather(after_colon, tf.gather(tf.where(starts_run)[:, 0], runs))


def read_sentences(texts: tf.Tensor) -> Sentences:
    """Splits [B] strings of any bytes, as `sentences.read_sentences` splits one."""
    found, block_rows = _blocks_of(texts)
    filled = tf.where(found != "")[:, 0]
    found, block_rows = tf.gather(found, filled), tf.gather(block_rows, filled)
    is_fragment = _is_introduced(found, block_rows) | matches(found, sentences.HEADING_BLOCK)
    block_roles = tf.where(is_fragment, FRAGMENT, PROSE)
    block_roles = tf.where(matches(found, sentences.BOILERPLATE_BLOCK), BOILERPLATE, block_roles)
    parts, in_block, _ = split(rewrite(found, sentences.NO_MARKERS + MARK_ENDS), END)
    kept = tf.where(parts != "")[:, 0]
    parts, in_block = tf.gather(parts, kept), tf.gather(in_block, kept)

    is_whole = matches(parts, sentences.WHOLE_SENTENCE) & ~matches(parts, sentences.CUT_SHORT)
    roles = tf.minimum(tf.gather(block_roles, in_block), tf.where(is_whole, PROSE, FRAGMENT))
    roles = tf.where(matches(parts, sentences.BOILERPLATE_SENTENCE), BOILERPLATE, roles)
    rows = tf.gather(block_rows, in_block)
    prose, fragments = (
        sums(tf.where(roles == role, characters(parts), 0), rows, tf.size(texts))
        for role in (PROSE, FRAGMENT)
    )
    least = tf.where(100 * prose >= sentences.PROSE_PERCENT * (prose + fragments), PROSE, FRAGMENT)
    least = tf.where(prose + fragments > 0, least, BOILERPLATE)
    return Sentences(parts, rows, in_block, roles >= tf.gather(least, rows))
