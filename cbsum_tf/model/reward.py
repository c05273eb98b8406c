"""ROUGE F1 between summaries given as ids: the reward of section 3.3."""

import tensorflow as tf
import tensorflow_text

from cbsum_tf.metrics.id_rouge import IdRouge, word_flags
from data_pipeline.preparation.vocabulary import UNKNOWN_ID, Vocabulary


class Reward:
    """Scores [B, T] ids against [B, T] reference ids. Punctuation and special tokens earn nothing.

    A reference word that the model could neither copy nor generate is `[UNK]`. It counts in the
    reference's length, and nothing matches it.
    """

    def __init__(self, vocabulary: Vocabulary, variant: str) -> None:
        self._variant = variant
        self._summary_level = IdRouge(vocabulary, mean=variant == "rouge_mean")
        self._is_word = word_flags(vocabulary)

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
        is_word = tf.gather(self._is_word, tf.minimum(ids, len(self._is_word) - 1))
        return tf.ragged.boolean_mask(ids, is_word)
