"""Tokens to the ids that the model reads, and ids back to tokens.

Ids below V, the vocabulary's size, are vocabulary words. A word of an article that the vocabulary
lacks has the id V + its first position in that article, so the pointer can name it.
"""

import tensorflow as tf

from data_pipeline.preparation.vocabulary import PAD_ID, START_ID, STOP_ID, UNKNOWN_ID, Vocabulary
from data_pipeline.text.language import is_english

Batch = dict[str, tf.Tensor]
# An article is cut to so many bytes for each token that a model reads. News has about 5.
BYTES_PER_TOKEN = 64


def first_positions(values: tf.Tensor) -> tf.Tensor:
    """For [B, S] ids or strings: where in its row each value first stands."""
    rows, width = tf.unstack(tf.shape(values, tf.int64), 2)
    codes = tf.unique(tf.reshape(values, [-1]), tf.int64).idx
    distinct, groups = tf.unique(codes * rows + tf.repeat(tf.range(rows), width))
    positions = tf.cast(tf.tile(tf.range(width), [rows]), tf.int32)
    firsts = tf.math.unsorted_segment_min(positions, groups, tf.size(distinct))
    return tf.reshape(tf.gather(firsts, groups), [rows, width])


def to_vocabulary_ids(ids: tf.Tensor, vocabulary_size: int) -> tf.Tensor:
    """Replaces each per-article id with `[UNK]`."""
    return tf.where(ids < vocabulary_size, ids, UNKNOWN_ID)


def target_features(pointer_target_ids: tf.Tensor, vocabulary_size: int) -> Batch:
    """Both decoders' inputs and targets, [B, T] each, from the ids that the pointer must give."""
    in_vocabulary = to_vocabulary_ids(pointer_target_ids, vocabulary_size)
    shifted = tf.pad(in_vocabulary, [[0, 0], [1, 0]], constant_values=START_ID)[:, :-1]
    return {
        "input_ids": tf.where(pointer_target_ids == PAD_ID, PAD_ID, shifted),
        "pointer_target_ids": pointer_target_ids,
        "closed_book_target_ids": in_vocabulary,
    }


def pad_words(words: tf.RaggedTensor, width: tf.Tensor | int) -> tf.Tensor:
    """Cuts or pads each row to `width` tokens, with ""."""
    shape = tf.stack([words.nrows(), tf.cast(width, tf.int64)])
    return tf.ensure_shape(words.to_tensor(shape=shape), [words.shape[0], None])


def longest_row(words: tf.RaggedTensor) -> tf.Tensor:
    """The length of the longest row, and at least 1."""
    return tf.cast(tf.reduce_max(tf.concat([words.row_lengths(), [1]], 0)), tf.int32)


class WordIds(tf.Module):
    """A vocabulary as graph ops. Tokens are dense [B, length] strings, padded with ""."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.size = len(vocabulary)
        self.is_english = is_english(vocabulary)
        self._may_be_name = tf.constant(
            [False, True, False, False] + [e.usual_form[:1].isupper() for e in vocabulary.entries]
        )
        self._words = tf.constant(["", *vocabulary.words[1:]])
        self._usual_forms = tf.constant(["", *vocabulary.usual_forms[1:]])
        self._table = tf.lookup.StaticHashTable(
            tf.lookup.KeyValueTensorInitializer(self._words, tf.range(self.size)), UNKNOWN_ID
        )

    def ranks(self, words: tf.Tensor) -> tf.Tensor:
        """The words' ids, which rise with their rarity; V for an unknown word."""
        ids = self._table.lookup(words)
        return tf.where(ids == UNKNOWN_ID, self.size, ids)

    def may_be_name(self, words: tf.Tensor) -> tf.Tensor:
        """Flags the words that the training text spells with a capital, and unknown ones."""
        has_letter = tf.strings.regex_full_match(words, r"[^\d]+")
        return tf.gather(self._may_be_name, self._table.lookup(words)) & has_letter

    def source_ids(self, source: tf.Tensor) -> tf.Tensor:
        """[B, S] ids of the articles' tokens; none is `[UNK]`."""
        ids = self._table.lookup(source)
        return tf.where(ids == UNKNOWN_ID, self.size + first_positions(source), ids)

    def target_ids(self, target: tf.Tensor, source: tf.Tensor) -> tf.Tensor:
        """[B, T] ids of the summaries' tokens, and a stop token where a row has room for one."""
        ids = self._table.lookup(target)
        firsts = first_positions(tf.concat([source, target], 1))[:, tf.shape(source)[1] :]
        copyable = (ids == UNKNOWN_ID) & (firsts < tf.shape(source)[1])
        ids = tf.where(copyable, self.size + firsts, ids)
        lengths = tf.math.count_nonzero(ids, 1, keepdims=True, dtype=tf.int32)
        return tf.where(tf.equal(tf.range(tf.shape(ids)[1]), lengths) & (lengths > 0), STOP_ID, ids)

    def words(self, ids: tf.Tensor, source: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """The tokens that [B, T] ids name, less the stop token, and their usual forms."""
        known = tf.where((ids == STOP_ID) | (ids >= self.size), PAD_ID, ids)
        copied = tf.gather(source, tf.maximum(ids - self.size, 0), batch_dims=1)
        words = tf.where(ids >= self.size, copied, tf.gather(self._words, known))
        return words, tf.gather(self._usual_forms, known)
