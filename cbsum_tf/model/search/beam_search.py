"""Batched beam search in the graph, by the rules of See et al.'s released code."""

from typing import NamedTuple

import tensorflow as tf

from cbsum_tf.model.encoder import Encoding
from cbsum_tf.model.kernels import pointer
from cbsum_tf.model.kernels.pointer import IMPOSSIBLE
from cbsum_tf.model.pointer_generator import PointerGenerator
from cbsum_tf.model.search.constraints import SearchOptions, banned_words
from cbsum_tf.model.search.open_rows import drop_rows, keep_rows, loose_shapes
from cbsum_tf.model.search.stepper import Articles, Stepper, best_words
from data_pipeline.preparation.vocabulary import START_ID, STOP_ID

_DEAD = IMPOSSIBLE / 2  # totals below this belong to no summary


class SearchResult(NamedTuple):
    """One summary for each article."""

    ids: tf.Tensor  # [B, T], with the stop token if there is one, padded with 0
    score: tf.Tensor  # [B], the mean log-probability of those ids
    stopped: tf.Tensor  # [B], false where the length limit cut the summary off


class _Unfinished(NamedTuple):
    """The articles that are still searched. Every tensor's first axis counts them."""

    rows: tf.Tensor  # their places in the batch
    articles: Articles
    options: SearchOptions
    state: pointer.State
    history: tf.Tensor  # [B, K, t + 1], from the start token on
    totals: tf.Tensor  # [B, K], summed log-probabilities, the best first
    finished: tf.Tensor  # [B], how many summaries have stopped
    best_rank: tf.Tensor  # [B], of the best of those


def beam_search(
    network: PointerGenerator,
    encoding: Encoding,
    options: SearchOptions,
) -> SearchResult:
    """Searches each article until as many summaries have stopped as it has beams.

    The best of them by total log-probability over length ** length_penalty is the result. If none
    stops within `max_length`, the best open one is. Finished articles leave the batch.
    """
    size = tf.shape(encoding.source_ids)[0]
    beams = tf.maximum(tf.reduce_max(options.beam_size), 1)
    width = tf.maximum(tf.reduce_max(options.max_length), 0) + 1
    stepper = Stepper(network, size * beams)
    articles, state = stepper.start(encoding, beams)
    only_first = tf.where(tf.range(beams) == 0, 0.0, IMPOSSIBLE)
    search = _Unfinished(
        rows=tf.range(size),
        articles=articles,
        options=options,
        state=state,
        history=tf.fill([size, beams, 1], START_ID),
        totals=tf.tile(only_first[None], [size, 1]),
        finished=tf.zeros([size], tf.int32),
        best_rank=tf.fill([size], IMPOSSIBLE),
    )
    found = SearchResult(
        tf.zeros([size, width], tf.int32), tf.zeros([size]), tf.zeros([size], tf.bool)
    )

    _, found = tf.while_loop(
        lambda search, _: tf.size(search.rows) > 0,
        lambda search, found: _advance(stepper, search, found),
        (search, found),
        shape_invariants=loose_shapes((search, found)),
    )
    return found


def _advance(
    stepper: Stepper, search: _Unfinished, found: SearchResult
) -> tuple[_Unfinished, SearchResult]:
    options = search.options
    size, beams, length = tf.unstack(tf.shape(search.history), 3)  # length counts the next token
    prediction, state = stepper.step(search.history[:, :, -1], search.state, search.articles)
    banned = banned_words(search.history[:, :, 1:], options)
    values, ids = best_words(prediction, search.articles, beams + 1, banned)

    # At most K of the best 2K continuations stop, so K go on.
    flat_totals = tf.reshape(search.totals[..., None] + values, [size, -1])
    totals, places = tf.math.top_k(flat_totals, 2 * beams)
    parents = places // (beams + 1)
    ids = tf.gather(tf.reshape(ids, [size, -1]), places, batch_dims=1)
    stops, possible = tf.equal(ids, STOP_ID), totals > _DEAD
    going_ahead = tf.cumsum(tf.cast(~stops, tf.int32), 1, exclusive=True)
    admitted = possible & (going_ahead < options.beam_size[:, None])

    def pick(values: tf.Tensor, places: tf.Tensor) -> tf.Tensor:
        return tf.gather(values, places, batch_dims=1)

    # All that stop now are equally long, so only the first can be a new best.
    stopping = admitted & stops
    first = tf.argmax(tf.cast(stopping, tf.int32), 1)
    rank = pick(totals, first) / tf.cast(length, tf.float32) ** options.length_penalty
    improves = tf.reduce_any(stopping, 1) & (rank > search.best_rank)
    finished = search.finished + tf.math.count_nonzero(stopping, 1, dtype=tf.int32)

    going = admitted & ~stops
    done = (
        (finished >= options.beam_size) | (length > options.max_length) | ~tf.reduce_any(going, 1)
    )
    cut_off = done & tf.equal(finished, 0)
    written = pick(search.history, tf.where(improves, pick(parents, first), 0))[:, 1:]
    result = SearchResult(
        tf.concat([written, tf.where(improves, STOP_ID, 0)[:, None]], 1),
        tf.where(improves, pick(totals, first), search.totals[:, 0])
        / tf.cast(tf.where(improves, length, tf.maximum(length - 1, 1)), tf.float32),
        improves,
    )
    found = _record(found, search.rows, result, improves | cut_off)

    new_totals, kept = tf.math.top_k(tf.where(going, totals, IMPOSSIBLE), beams)
    parents, ids = pick(parents, kept), pick(ids, kept)
    state, history = tf.nest.map_structure(
        lambda values: pick(values, parents), (state, search.history)
    )
    search = search._replace(
        state=state,
        history=tf.concat([history, ids[..., None]], -1),
        totals=new_totals,
        finished=finished,
        best_rank=tf.where(improves, rank, search.best_rank),
    )
    return drop_rows(search, done), found


def _record(
    found: SearchResult, rows: tf.Tensor, result: SearchResult, flags: tf.Tensor
) -> SearchResult:
    missing = tf.shape(found.ids)[1] - tf.shape(result.ids)[1]
    result = result._replace(ids=tf.pad(result.ids, [[0, 0], [0, missing]]))
    rows, result = keep_rows((rows, result), flags)
    return tf.nest.map_structure(
        lambda old, new: tf.tensor_scatter_nd_update(old, rows[:, None], new), found, result
    )
