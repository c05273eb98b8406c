"""The selection head's labels, derived from each pair's reference, and its loss."""

import tensorflow as tf

from cbsum_tf.model.losses import token_mean
from cbsum_tf.model.selection_head import Selection, bigram_ids
from data_pipeline.features import first_positions
from data_pipeline.preparation.vocabulary import SPECIAL_TOKENS, Vocabulary

_ORACLE_SENTENCES = 4


def word_flags(vocabulary: Vocabulary) -> list[bool]:
    """Which ids ROUGE counts: those with a letter or a digit. The last stands for all from V on."""
    is_word = [any(map(str.isalnum, entry.word)) for entry in vocabulary.entries]
    return [False] * len(SPECIAL_TOKENS) + is_word + [True]


def oracle_sentences(
    contains: list[tf.Tensor], lengths: tf.Tensor, reference_lengths: tf.Tensor
) -> tf.Tensor:
    """[B, N] flags of the extract that a greedy search finds best by ROUGE-1 plus ROUGE-2.

    Args:
        contains: for unigrams and bigrams, [B, N, T]: 1 where a sentence has that of the reference.
        lengths: [B, N] words of each sentence.
        reference_lengths: [B] words.
    """
    held = tf.concat(contains, -1)
    chosen, best = tf.zeros_like(lengths), tf.zeros_like(reference_lengths)
    for _ in range(_ORACLE_SENTENCES):
        covered = tf.reduce_max(held * chosen[..., None], 1, keepdims=True)
        total = tf.reduce_sum(lengths * chosen, 1) + reference_lengths
        scores = tf.reduce_sum(tf.maximum(held, covered), -1) / (total[:, None] + lengths + 1)
        scores = tf.where((chosen == 0) & (lengths > 0), scores, 0.0)
        top = tf.reduce_max(scores, 1)
        pick = tf.one_hot(tf.argmax(scores, 1), tf.shape(lengths)[1])
        chosen += tf.where((top > best)[:, None], pick, 0.0)
        best = tf.maximum(top, best)
    return chosen


def selection_loss(
    selection: Selection,
    source_ids: tf.Tensor,
    sentence_ids: tf.Tensor,
    reference_ids: tf.Tensor,
    is_word: list[bool],
) -> tf.Tensor:
    """[B]: the sum of the mean binary cross-entropies of sentences, unigrams and bigrams."""
    flags = tf.constant(is_word)
    counted, in_reference = (
        tf.gather(flags, tf.minimum(ids, len(is_word) - 1)) for ids in (source_ids, reference_ids)
    )
    counted &= sentence_ids > 0
    members = tf.one_hot(
        tf.where(counted, sentence_ids - 1, -1), tf.shape(selection.sentences)[1], axis=1
    )  # [B, N, S]
    cross_entropy = tf.nn.sigmoid_cross_entropy_with_logits

    loss, contains = 0.0, []
    for logits, source, reference in (
        (selection.unigrams, source_ids, reference_ids),
        (selection.bigrams, bigram_ids(source_ids), bigram_ids(reference_ids)),
    ):
        distinct = in_reference & (first_positions(reference) == tf.range(tf.shape(reference)[1]))
        equal = tf.cast((source[:, :, None] == reference[:, None]) & distinct[:, None], tf.float32)
        loss += token_mean(cross_entropy(tf.reduce_max(equal, -1), logits), counted)
        contains.append(tf.minimum(tf.matmul(members, equal), 1.0))
    lengths = tf.reduce_sum(members, -1)
    labels = oracle_sentences(
        contains, lengths, tf.math.count_nonzero(in_reference, 1, dtype=tf.float32)
    )
    return loss + token_mean(cross_entropy(labels, selection.sentences), lengths > 0)
