"""The selection head, which scores an article's sentences and words from the encoder's states.

N is the most sentences of any article in a batch.
"""

import math
from typing import NamedTuple

import tensorflow as tf

from cbsum_tf.config.settings import ModelConfig
from cbsum_tf.model.encoder import Encoding
from cbsum_tf.model.layers import BuiltLayer, Linear, Lstm
from data_pipeline.features import first_positions

_STATISTICS = 13  # of a word, from `word_statistics`
_FEATURES = _STATISTICS + 4
_POSITIONS = 16  # later sentences share the last position's embedding
_WORD_LAYER = 32


class Selection(NamedTuple):
    """The head's predictions, as logits."""

    sentences: tf.Tensor  # [B, N], that the best extract has the sentence
    unigrams: tf.Tensor  # [B, S], that the reference has the word
    bigrams: tf.Tensor  # [B, S], that it has the word and the next


def bigram_ids(ids: tf.Tensor) -> tf.Tensor:
    """[B, S] codes that are equal where a word and the next are."""
    wide = tf.cast(ids, tf.int64)
    return wide * 2**31 + tf.pad(wide, [[0, 0], [0, 1]])[:, 1:]


def _totals(values: tf.Tensor, firsts: tf.Tensor) -> tf.Tensor:
    """[B, S]: the sum of `values` over the places in its row that have each place's word."""
    groups = firsts + tf.shape(firsts)[1] * tf.range(tf.shape(firsts)[0])[:, None]
    return tf.gather(tf.math.unsorted_segment_sum(values, groups, tf.size(groups)), groups)


def _rarity(ids: tf.Tensor, vocabulary_size: int) -> tf.Tensor:
    """[B, S, 1], from 0 to 1. A vocabulary lists its words from the commonest."""
    rank = tf.cast(tf.clip_by_value(ids, 1, vocabulary_size), tf.float32)
    return tf.square(tf.math.log(rank) / math.log(vocabulary_size))[..., None]


def word_statistics(ids: tf.Tensor, vocabulary_size: int) -> tf.Tensor:
    """[B, S, 13]: how often each word and bigram stands in its article, and if it stood before."""
    columns = []
    for values in (ids, bigram_ids(ids)):
        firsts = first_positions(values)
        counts = _totals(tf.ones_like(ids, tf.float32), firsts)
        seen = firsts < tf.range(tf.shape(ids)[1])
        columns += [tf.math.log(counts) / 2, tf.minimum(counts - 1, 1), tf.cast(seen, tf.float32)]
    plain, rarity = tf.stack(columns, -1), _rarity(ids, vocabulary_size)
    statistics = tf.concat([plain, plain * rarity, rarity], -1)
    return tf.ensure_shape(statistics, [*ids.shape, _STATISTICS])


class SelectionHead(BuiltLayer):
    """A bidirectional LSTM over the sentences' mean encoder states.

    It predicts which sentences the best extract has, and which words and bigrams the reference
    has. The second task gives hundreds of labels for each article where the first gives a few.

    Args:
        config: the network's sizes.
        vocabulary_size: V.
    """

    def __init__(self, config: ModelConfig, vocabulary_size: int) -> None:
        super().__init__()
        hidden = config.hidden_size
        self.vocabulary_size = vocabulary_size
        self.statistics = Linear(_STATISTICS, config.embedding_size)
        self.pooled = Linear(2 * hidden + 2 * _FEATURES + 1, hidden)
        self.positions = self.weight("positions", (_POSITIONS, hidden))
        self.forward = Lstm(hidden, hidden)
        self.backward = Lstm(hidden, hidden)
        self.sentence = Linear(3 * hidden, _WORD_LAYER + 1)
        self.word = Linear(2 * hidden + _FEATURES, _WORD_LAYER)
        self.ngrams = Linear(_WORD_LAYER, 2)

    def word_inputs(self, source_ids: tf.Tensor) -> tf.Tensor:
        """[B, S, E], to be added to the words' embeddings before the encoder reads them."""
        return 0.25 * self.statistics(word_statistics(source_ids, self.vocabulary_size))

    def score(self, encoding: Encoding, sentence_ids: tf.Tensor) -> Selection:
        """Scores the sentences that `sentence_ids` [B, S] numbers from 1."""
        ids = encoding.source_ids
        firsts = first_positions(ids)
        overlaps = [  # whether another of the first one or three sentences has the word
            tf.minimum(_totals(opening, firsts) - opening, 1)
            for count in (1, 3)
            for opening in [tf.cast((sentence_ids > 0) & (sentence_ids <= count), tf.float32)]
        ]
        shared = tf.stack(overlaps, -1)
        rarity = _rarity(ids, self.vocabulary_size)
        features = tf.concat(
            [word_statistics(ids, self.vocabulary_size), shared, shared * rarity], -1
        )
        tokens = tf.concat([encoding.states, features], -1)

        counts = tf.reduce_max(sentence_ids, 1)
        rows, most = tf.shape(ids)[0], tf.maximum(tf.reduce_max(counts), 1)
        groups = tf.where(sentence_ids > 0, sentence_ids - 1 + most * tf.range(rows)[:, None], -1)

        def by_sentence(values: tf.Tensor) -> tf.Tensor:
            totals = tf.math.unsorted_segment_sum(values, groups, rows * most)
            return tf.reshape(totals, [rows, most, values.shape[-1]])

        lengths = tf.maximum(by_sentence(tf.ones_like(rarity)), 1.0)
        means = by_sentence(tokens) / lengths
        sizes = [means[..., -_FEATURES:] * tf.sqrt(lengths) / 2, tf.math.log(lengths) - 3]
        positions = tf.gather(
            tf.convert_to_tensor(self.positions), tf.minimum(tf.range(most), _POSITIONS - 1)
        )
        inputs = tf.tanh(self.pooled(tf.concat([means, *sizes], -1)) + positions)
        steps = tf.transpose(inputs, [1, 0, 2])
        ahead, _ = self.forward.run_fused(steps, counts)
        back, _ = self.backward.run_fused(steps, counts, reverse=True)
        scored = self.sentence(tf.transpose(tf.concat([steps, ahead, back], -1), [1, 0, 2]))

        context = tf.gather(tf.reshape(scored[..., 1:], [-1, _WORD_LAYER]), tf.maximum(groups, 0))
        ngrams = self.ngrams(tf.nn.relu(self.word(tokens) + context))
        return Selection(scored[..., 0], ngrams[..., 0], ngrams[..., 1])
