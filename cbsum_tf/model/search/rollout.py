"""The greedy and the sampled summaries that self-critical training compares."""

from typing import NamedTuple

import tensorflow as tf

from cbsum_tf.model.encoder import Encoding
from cbsum_tf.model.kernels import pointer
from cbsum_tf.model.pointer_generator import PointerGenerator
from cbsum_tf.model.search.open_rows import drop_rows, loose_shapes
from cbsum_tf.model.search.stepper import Articles, Prediction, Stepper, best_words, sample_words
from data_pipeline.preparation.vocabulary import PAD_ID, START_ID, STOP_ID


class _Unfinished(NamedTuple):
    """The articles whose summaries have not both ended. Every tensor's first axis counts them."""

    rows: tf.Tensor  # their indices in the batch
    articles: Articles
    max_length: tf.Tensor  # [B]
    state: pointer.State
    running: tf.Tensor  # [B, 2], false once a summary has ended


def greedy_and_sampled(
    network: PointerGenerator, encoding: Encoding, max_length: tf.Tensor | int, seed: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor]:
    """The ŷ and y^s of section 3.3, [B, T] each, with no constraint but the length, [] or [B].

    The two share each step's matrix products, as two beams would.
    """
    size = tf.shape(encoding.source_ids)[0]
    stepper = Stepper(network, size * 2)

    def body(search: _Unfinished, history: tf.Tensor) -> tuple[_Unfinished, tf.Tensor]:
        length, own = tf.shape(history)[2], tf.gather(history, search.rows)
        prediction, state = stepper.step(own[:, :, -1], search.state, search.articles)
        first, second = (Prediction(*(part[:, k, None] for part in prediction)) for k in (0, 1))
        best = best_words(first, search.articles, 1, own[:, :1, :0])[1][:, 0, 0]
        drawn = sample_words(second, search.articles, tf.random.fold_in(seed, length))
        ids = tf.stack([best, drawn], 1)
        fits = (length <= search.max_length[:, None]) | tf.equal(ids, STOP_ID)
        ids = tf.where(search.running & fits, ids, PAD_ID)
        column = tf.scatter_nd(search.rows[:, None], ids, [size, 2])
        running = tf.not_equal(ids, PAD_ID) & tf.not_equal(ids, STOP_ID)
        search = search._replace(state=state, running=running)
        history = tf.concat([history, column[..., None]], -1)
        return drop_rows(search, ~tf.reduce_any(running, 1)), history

    articles, state = stepper.start(encoding, 2)
    running = tf.tile(encoding.mask[:, :1], [1, 2])  # rows of padding write nothing
    limits = tf.zeros([size], tf.int32) + max_length
    start = (
        _Unfinished(tf.range(size), articles, limits, state, running),
        tf.fill([size, 2, 1], START_ID),
    )
    _, history = tf.while_loop(
        lambda search, _: tf.size(search.rows) > 0, body, start, loose_shapes(start)
    )
    ids = tf.ensure_shape(history[:, :, 1:], [encoding.source_ids.shape[0], 2, None])
    return ids[:, 0], ids[:, 1]
