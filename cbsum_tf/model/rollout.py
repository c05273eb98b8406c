"""Greedy search, and beside it the sampling that self-critical training needs."""

from typing import NamedTuple

import tensorflow as tf

from cbsum_tf.model.constraints import SearchOptions, banned_words
from cbsum_tf.model.encoder import Encoding
from cbsum_tf.model.kernels import pointer
from cbsum_tf.model.open_rows import drop_rows, loose_shapes
from cbsum_tf.model.pointer_generator import PointerGenerator
from cbsum_tf.model.stepper import Articles, Prediction, Stepper, best_words, sample_words
from data_pipeline.vocabulary import PAD_ID, START_ID, STOP_ID


class _Open(NamedTuple):
    """The articles that are still written about. Every tensor's first axis counts them."""

    rows: tf.Tensor  # their places in the batch
    articles: Articles
    options: SearchOptions
    state: pointer.State
    running: tf.Tensor  # [B, K], false once a summary has ended


def greedy_search(
    network: PointerGenerator, encoding: Encoding, options: SearchOptions
) -> tf.Tensor:
    """[B, T] ids: the likeliest allowed word at each step. The stop token ends a row."""
    return _roll_out(network, encoding, options, None)[:, 0]


def greedy_and_sampled(
    network: PointerGenerator, encoding: Encoding, max_length: tf.Tensor | int, seed: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor]:
    """The ŷ and y^s of section 3.3, [B, T] each, with no constraint but the length, [] or [B].

    The two share each step's matrix products, as two beams would.
    """
    zeros = tf.zeros_like(encoding.source_ids[:, 0])
    free = SearchOptions(
        beam_size=zeros + 1,
        min_length=zeros,
        max_length=zeros + max_length,
        length_penalty=tf.cast(zeros, tf.float32),
        no_repeat_ngram=zeros,
        ban_unknown=zeros > 0,
    )
    ids = _roll_out(network, encoding, free, seed)
    return ids[:, 0], ids[:, 1]


def _roll_out(
    network: PointerGenerator, encoding: Encoding, options: SearchOptions, seed: tf.Tensor | None
) -> tf.Tensor:
    beams, size = 1 if seed is None else 2, tf.shape(encoding.source_ids)[0]
    stepper = Stepper(network, size * beams)

    def body(search: _Open, history: tf.Tensor) -> tuple[_Open, tf.Tensor]:
        length, own = tf.shape(history)[2], tf.gather(history, search.rows)
        prediction, state = stepper.step(own[:, :, -1], search.state, search.articles)
        if seed is None:
            banned = banned_words(own[:, :, 1:], search.options)
            ids = best_words(prediction, search.articles, 1, banned)[1][:, :, 0]
        else:
            first, second = (Prediction(*(part[:, k, None] for part in prediction)) for k in (0, 1))
            best = best_words(first, search.articles, 1, own[:, :1, :0])[1][:, 0, 0]
            drawn = sample_words(second, search.articles, tf.random.fold_in(seed, length))
            ids = tf.stack([best, drawn], 1)
        fits = (length <= search.options.max_length[:, None]) | tf.equal(ids, STOP_ID)
        ids = tf.where(search.running & fits, ids, PAD_ID)
        column = tf.scatter_nd(search.rows[:, None], ids, [size, beams])
        running = tf.not_equal(ids, PAD_ID) & tf.not_equal(ids, STOP_ID)
        search = search._replace(state=state, running=running)
        history = tf.concat([history, column[..., None]], -1)
        return drop_rows(search, ~tf.reduce_any(running, 1)), history

    articles, state = stepper.start(encoding, beams)
    running = tf.tile(encoding.mask[:, :1], [1, beams])  # rows of padding write nothing
    start = (
        _Open(tf.range(size), articles, options, state, running),
        tf.fill([size, beams, 1], START_ID),
    )
    _, history = tf.while_loop(
        lambda search, _: tf.size(search.rows) > 0, body, start, loose_shapes(start)
    )
    return tf.ensure_shape(history[:, :, 1:], [encoding.source_ids.shape[0], beams, None])
