"""Counts words and their spellings in the training text, to make a vocabulary."""

from collections import Counter

import tensorflow as tf

from data_pipeline.preparation.vocabulary import Entry, Vocabulary
from data_pipeline.text.tokenizer import Tokens, may_open_sentence, tokenize

_RAGGED_STRINGS = tf.RaggedTensorSpec([None, None], tf.string)


@tf.function(
    input_signature=[_RAGGED_STRINGS, _RAGGED_STRINGS, tf.TensorSpec([None], tf.int32)],
    autograph=False,
)
def _count(
    words: tf.RaggedTensor, forms: tf.RaggedTensor, chosen_rows: tf.Tensor
) -> tuple[tf.Tensor, ...]:
    """Each distinct form, its word, its count, and its count where capitals mean something."""
    distinct, which = tf.unique(forms.values)
    size, places, rows = tf.size(distinct), tf.range(tf.size(which)), forms.value_rowids()
    distinct_words = tf.gather(words.values, tf.math.unsorted_segment_max(places, which, size))

    def in_rows(row_values: tf.Tensor) -> tf.Tensor:
        return tf.gather(row_values > 0, rows)

    def total(flags: tf.Tensor) -> tf.Tensor:
        return tf.math.unsorted_segment_sum(tf.cast(flags, tf.int32), which, size)

    chosen = in_rows(tf.math.bincount(chosen_rows, minlength=tf.cast(forms.nrows(), tf.int32)))
    has_capital = tf.cast(tf.strings.regex_full_match(distinct, r"\p{Lu}\C*"), tf.int32)
    cased = in_rows(
        tf.math.unsorted_segment_max(tf.gather(has_capital, which), rows, forms.nrows())
    )
    first = tf.equal(places, tf.gather(tf.cast(forms.row_starts(), tf.int32), rows))
    opens = first | tf.roll(tf.gather(may_open_sentence(distinct_words), which), 1, 0)
    return distinct, distinct_words, total(chosen), total(chosen & cased & ~opens)


class WordCounts:
    """Running counts. Memory grows with the number of distinct words only."""

    def __init__(self) -> None:
        self._words: Counter[bytes] = Counter()
        self._spellings: Counter[tuple[bytes, bytes]] = Counter()

    def add(self, tokens: Tokens, rows: list[int]) -> None:
        """Counts the given rows of a batch of texts."""
        counted = _count(tokens.words, tokens.forms, tf.constant(rows))
        columns = (column.numpy().tolist() for column in counted)
        for form, word, count, inner_count in zip(*columns, strict=True):
            if count:
                self._words[word] += count
            if inner_count:
                self._spellings[word, form] += inner_count

    def replace_counts(self, counts: list[tuple[str, int]]) -> None:
        """Takes the words and counts of another tool's vocabulary, cut into this one's tokens."""
        self._words.clear()
        tokens = tokenize(tf.constant([word for word, _ in counts])).words.to_list()
        for words, (_, count) in zip(tokens, counts, strict=True):
            for word in words:
                self._words[word] += count

    def vocabulary(self) -> Vocabulary:
        """Every word, the commonest first; ties go by spelling, so input order plays no part."""
        by_rising_count = sorted(self._spellings, key=lambda key: (self._spellings[key], key))
        usual = dict(by_rising_count)
        return Vocabulary(
            Entry(word.decode(), count, usual.get(word, b"").decode())
            for word, count in sorted(self._words.items(), key=lambda item: (-item[1], item[0]))
        )
