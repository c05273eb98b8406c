"""The pointer decoder one step at a time, for search and sampling.

The best next words are among the article's words and the vocabulary's top few, so the extended
distribution is never built.
"""

from typing import NamedTuple

import tensorflow as tf

from cbsum_tf.model.encoder import Encoding
from cbsum_tf.model.kernels import pointer, tuned_attention, tuned_vocabulary
from cbsum_tf.model.kernels.pointer import IMPOSSIBLE
from cbsum_tf.model.pointer_decoder import mix
from cbsum_tf.model.pointer_generator import PointerGenerator
from data_pipeline.features import first_positions, to_vocabulary_ids
from data_pipeline.preparation.vocabulary import PAD_ID


class Articles(NamedTuple):
    """What stays fixed while a batch is decoded. Every tensor's first axis is B."""

    attended: pointer.AttentionInputs
    source_ids: tf.Tensor  # [B, S]
    known_ids: tf.Tensor  # [B, S], with padding's id for words outside the vocabulary
    first_positions: tf.Tensor  # [B, S], where each token's word first stands


class Prediction(NamedTuple):
    """The distribution of the next word, in its parts."""

    vocabulary: tf.Tensor  # [B, K, V], P_vocab, filled up to whole blocks with impossible words
    scores: tf.Tensor  # [B, K, S], the attention's logits
    gate: tf.Tensor  # [B, K], the logit of p_gen


class Stepper:
    """A network's weights, read once, and the functions that decode with them."""

    def __init__(self, network: PointerGenerator, rows: tf.Tensor | int) -> None:
        """`rows` is the number of beams in all, which the weights are laid out for."""
        self._decoder = network.decoder
        self._size = network.vocabulary_size
        self._embeddings = tf.convert_to_tensor(network.embeddings)
        self._weights = network.decoder.recurrent_weights(network.use_coverage)
        projection = network.decoder.projection.tensors(self._embeddings)
        self._projection = tuned_vocabulary.in_panels(*projection, rows)

    def start(self, encoding: Encoding, beams: tf.Tensor | int) -> tuple[Articles, pointer.State]:
        """The articles and the first state of K beams for each."""
        attended = self._decoder.attention_inputs(encoding)
        ids = encoding.source_ids
        known_ids = tf.where(ids < self._size, ids, PAD_ID)
        articles = Articles(attended, ids, known_ids, first_positions(ids))
        return articles, pointer.first_state(encoding.memory, attended, beams)

    def step(
        self, last_ids: tf.Tensor, state: pointer.State, articles: Articles
    ) -> tuple[Prediction, pointer.State]:
        """Reads the words `last_ids` [B, K], and predicts the next."""
        embedded = tf.gather(self._embeddings, to_vocabulary_ids(last_ids, self._size))
        words = self._decoder.word_input(embedded)
        outputs, state = pointer.step(
            words, state, articles.attended, self._weights, tuned_attention.attention_scores
        )
        features, gate = self._decoder.read_out(outputs)
        vocabulary = tuned_vocabulary.probabilities(features, *self._projection)
        return Prediction(vocabulary, outputs.scores, gate), state


def best_words(
    prediction: Prediction,
    articles: Articles,
    count: tf.Tensor | int,
    banned: tf.Tensor,
) -> tuple[tf.Tensor, tf.Tensor]:
    """The likeliest next words: their log-probabilities and their ids, [B, K, count] each.

    Args:
        prediction: a step's result.
        articles: the articles of that step.
        count: how many words. Where too few are allowed, the rest are IMPOSSIBLE or less.
        banned: [B, K, N] ids that may not come next; 0, which never comes, fills the list.
    """
    size = prediction.vocabulary.shape[-1]
    rows, beams, length = tf.unstack(tf.shape(prediction.scores), 3)
    gate = prediction.gate[..., None]
    source_ids = tf.tile(articles.source_ids[:, None], [1, beams, 1])

    offsets = tf.reshape(tf.range(rows * beams) * length, [rows, beams, 1])
    firsts = offsets + articles.first_positions[:, None]

    def by_word(values: tf.Tensor) -> tf.Tensor:
        """Each word of the article gathers all its values at its first position."""
        sums = tf.math.unsorted_segment_sum(values, firsts, rows * beams * length)
        return tf.reshape(sums, [rows, beams, length])

    copied = tf.maximum(tf.math.log(by_word(tf.nn.softmax(prediction.scores))), IMPOSSIBLE)
    generated = tf.gather(prediction.vocabulary, articles.known_ids, axis=2, batch_dims=1)
    in_article = mix(gate, tuned_vocabulary.logarithm(generated), copied)
    is_first = articles.attended.mask & tf.equal(articles.first_positions, tf.range(length))
    in_article = tf.where(is_first[:, None], in_article, IMPOSSIBLE)

    wanted = tf.minimum(count + tf.shape(banned)[-1], size)
    top, top_ids = tuned_vocabulary.top_k(prediction.vocabulary, wanted)
    top = tuned_vocabulary.logarithm(top) + tf.math.log_sigmoid(gate)
    top = tf.where(_is_among(top_ids, source_ids), IMPOSSIBLE, top)

    spare = [rows, beams, count]  # so that there are `count` to choose from
    ids = tf.concat([source_ids, top_ids, tf.fill(spare, PAD_ID)], -1)
    values = tf.concat([in_article, top, tf.fill(spare, IMPOSSIBLE)], -1)
    values, places = tf.math.top_k(tf.where(_is_among(ids, banned), IMPOSSIBLE, values), count)
    return values, tf.gather(ids, places, batch_dims=2)


def _is_among(ids: tf.Tensor, others: tf.Tensor) -> tf.Tensor:
    return tf.reduce_any(tf.equal(ids[..., None], others[..., None, :]), -1)


def sample_words(prediction: Prediction, articles: Articles, seed: tf.Tensor) -> tf.Tensor:
    """[B] draws from the mixed distribution, for a prediction with K = 1."""
    gate_seed, word_seed, place_seed = tf.unstack(tf.random.split(seed, 3))

    gate = prediction.gate[:, 0]
    generates = tf.random.stateless_uniform(tf.shape(gate), gate_seed) < tf.sigmoid(gate)
    generated = tuned_vocabulary.draw_in_blocks(prediction.vocabulary[:, 0], word_seed)
    places = tuned_vocabulary.draw(prediction.scores[:, 0], place_seed)
    return tf.where(generates, generated, tf.gather(articles.source_ids, places, batch_dims=1))
