"""ROUGE F1 between summaries given as ids: the reward of section 3.3."""

import re

import numpy as np
import tensorflow as tf
import tensorflow_text

from cbsum_tf.metrics.rouge import Rouge
from data_pipeline.sentences import END_MARKS
from data_pipeline.vocabulary import SPECIAL_TOKENS, UNKNOWN_ID, Vocabulary

_SENTENCE_ENDS = frozenset(END_MARKS)


class Reward:
    """Scores [B, T] ids against [B, T] reference ids. Punctuation and special tokens earn nothing.

    A reference word that the model could neither copy nor generate is `[UNK]`. It counts in the
    reference's length, and nothing matches it.
    """

    def __init__(self, vocabulary: Vocabulary, variant: str) -> None:
        self._variant = variant
        rouge = Rouge()
        self._of_texts = rouge.mean_of_three if variant == "rouge_mean" else rouge.summary_level_lcs
        self._words = vocabulary.words
        is_word = [bool(re.search(r"[^\W_]", word)) for word in vocabulary.words]
        is_word[: len(SPECIAL_TOKENS)] = [i == UNKNOWN_ID for i in range(len(SPECIAL_TOKENS))]
        self._is_word = np.array([*is_word, True])  # the last stands for all per-article ids

    def __call__(self, ids: tf.Tensor, reference_ids: tf.Tensor) -> tf.Tensor:
        """[B] rewards from 0 to 1."""
        with tf.device("CPU:0"):  # no variant has another kernel
            if self._variant == "rouge_l":
                written = self._words_of(ids)
                written = written.with_values(
                    tf.where(written.values == UNKNOWN_ID, -1, written.values)
                )
                scores = tensorflow_text.metrics.rouge_l(written, self._words_of(reference_ids))
                rewards = tf.where(scores.p_measure > 0, scores.f_measure, 0.0)
            else:
                rewards = tf.numpy_function(
                    self._summary_level, [ids, reference_ids], tf.float32, stateful=False
                )
        return tf.ensure_shape(rewards, ids.shape[:1])

    def _words_of(self, ids: tf.Tensor) -> tf.RaggedTensor:
        is_word = tf.gather(self._is_word, tf.minimum(ids, len(self._words)))
        return tf.ragged.boolean_mask(ids, is_word)

    def _summary_level(self, ids: np.ndarray, reference_ids: np.ndarray) -> np.ndarray:
        return np.array(
            [
                self._of_texts(self._text(row, "unwritten"), self._text(reference, "unreached"))
                for row, reference in zip(ids.tolist(), reference_ids.tolist(), strict=True)
            ],
            np.float32,
        )

    def _text(self, ids: list[int], unknown: str) -> str:
        """One sentence a line. A batch holds no strings, so a copied word goes by its id."""
        pieces = []
        for word_id in ids:
            if word_id == UNKNOWN_ID:
                pieces.append(f"0{unknown}0")
            elif word_id >= len(self._words):
                pieces.append(f"0copied{word_id}")
            elif word_id >= len(SPECIAL_TOKENS):
                pieces.append(
                    "\n" if self._words[word_id] in _SENTENCE_ENDS else self._words[word_id]
                )
        return " ".join(pieces)
