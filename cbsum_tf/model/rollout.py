"""Greedy search, and beside it the sampling that self-critical training needs."""

from typing import Any

import tensorflow as tf

from cbsum_tf.model.constraints import SearchOptions, banned_words
from cbsum_tf.model.encoder import Encoding
from cbsum_tf.model.pointer_generator import PointerGenerator
from cbsum_tf.model.stepper import Prediction, Stepper, best_words, sample_words
from data_pipeline.vocabulary import PAD_ID, START_ID, STOP_ID


def greedy_search(
    network: PointerGenerator, encoding: Encoding, options: SearchOptions
) -> tf.Tensor:
    """[B, T] ids: the likeliest allowed word at each step. The stop token ends a row."""
    return _roll_out(network, encoding, options, None)[:, 0]


def greedy_and_sampled(
    network: PointerGenerator, encoding: Encoding, max_length: int, seed: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor]:
    """The ŷ and y^s of section 3.3, [B, T] each, with no constraint but the length.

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
    stepper = Stepper(network)
    beams = 1 if seed is None else 2
    articles, state = stepper.start(encoding, beams)

    def body(history: tf.Tensor, running: tf.Tensor, state: Any) -> tuple[Any, ...]:
        length = tf.shape(history)[2]
        prediction, new_state = stepper.step(history[:, :, -1], state, articles)
        banned = banned_words(history[:, :1, 1:], options)
        ids = best_words(Prediction(*(part[:, :1] for part in prediction)), articles, 1, banned)[1]
        ids = ids[:, :, 0]
        if seed is not None:
            second = Prediction(*(part[:, 1:] for part in prediction))
            drawn = sample_words(second, articles, tf.random.fold_in(seed, length))
            ids = tf.concat([ids, drawn[:, None]], 1)
        fits = (length <= options.max_length[:, None]) | tf.equal(ids, STOP_ID)
        ids = tf.where(running & fits, ids, PAD_ID)
        still_running = tf.not_equal(ids, PAD_ID) & tf.not_equal(ids, STOP_ID)
        still_running, new_state = tf.nest.map_structure(
            lambda new, old: tf.ensure_shape(new, old.shape),
            (still_running, new_state),
            (running, state),
        )
        return tf.concat([history, ids[..., None]], -1), still_running, new_state

    running = tf.tile(encoding.mask[:, :1], [1, beams])  # rows of padding write nothing
    history = tf.fill(tf.shape(running), START_ID)[..., None]
    fixed = tf.nest.map_structure(lambda tensor: tensor.shape, (running, state))
    history, _, _ = tf.while_loop(
        lambda history, running, _: tf.reduce_any(running) | tf.equal(tf.shape(history)[2], 1),
        body,
        (history, running, state),
        shape_invariants=(tf.TensorShape([None, None, None]), *fixed),
    )
    return tf.ensure_shape(history[:, :, 1:], [encoding.source_ids.shape[0], beams, None])
