"""What the network predicts of a batch's sentences and words, for the faithful style."""

from typing import NamedTuple

import tensorflow as tf

from cbsum_tf.model.pointer_generator import PointerGenerator
from cbsum_tf.model.search.beam_search import beam_search
from cbsum_tf.model.search.constraints import SearchOptions
from cbsum_tf.model.selection_head import SelectionHead, bigram_ids
from data_pipeline.features import WordIds
from data_pipeline.text.document import Documents, body_numbers, count_within, to_rows
from data_pipeline.text.split_graph import sums

_WINDOW_STRETCH = 1.5  # a window may be so much longer than the articles of training
_WINDOWS_AT_ONCE = 32  # bounds the encoder's memory
_LATER_WINDOWS = 1.0  # taken from the logits of every window but an article's first
_BIGRAM_WEIGHT = 1.5  # beside a unigram's; chosen on validation data
_IN_DRAFT, _NOT_IN_DRAFT = 0.9, 0.01


class Scores(NamedTuple):
    """Predictions for the [N] sentences and [T] tokens of `Documents`."""

    logits: tf.Tensor  # [N], that a sentence belongs in the summary
    unigrams: tf.Tensor  # [T], the probability that a reference has the word
    bigrams: tf.Tensor  # [T], the same for the word and the next, times their weight
    in_opening: tf.Tensor  # [T], true in an article's first window


def score_with_head(
    documents: Documents,
    network: PointerGenerator,
    head: SelectionHead,
    word_ids: WordIds,
    trained_length: int,
) -> Scores:
    """Reads whole articles in windows of whole sentences, each as if it were an article.

    So time is linear, memory is level, and nothing depends on a position that training never had.
    """
    sentences, tokens = documents.sentences, documents.tokens
    span = int(_WINDOW_STRETCH * trained_length)
    lengths = sums(tf.ones_like(tokens.sentences), tokens.sentences, tf.size(sentences.rows))
    in_article = count_within(lengths, sentences.rows) // span
    windows = tf.unique(tf.cast(sentences.rows, tf.int64) * 2**31 + tf.cast(in_article, tf.int64))
    count, owners = tf.size(windows.y), tf.gather(windows.idx, tokens.sentences)
    columns = count_within(tf.ones_like(owners), owners)
    # The last sentence of a window runs over; only one of monstrous length is not read to its end.
    width = tf.clip_by_value(tf.reduce_max(columns) + 1, 1, span + 200)
    words = to_rows(tokens.words, owners, count, width)
    numbers = to_rows(body_numbers(documents, windows.idx), owners, count, width)

    def score_some(start: tf.Tensor, done: tf.TensorArray) -> tuple[tf.Tensor, tf.TensorArray]:
        some, ids = (values[start : start + _WINDOWS_AT_ONCE] for values in (words, numbers))
        found = head.score(network.encode(word_ids.source_ids(some), fused=True), ids)
        of_sentence = tf.gather(found.sentences, tf.maximum(ids - 1, 0), batch_dims=1)
        logits = tf.stack([of_sentence, found.unigrams, found.bigrams], -1)
        return start + _WINDOWS_AT_ONCE, done.write(
            start // _WINDOWS_AT_ONCE, tf.reshape(logits, [-1, 3])
        )

    parts = tf.TensorArray(
        tf.float32, -(-count // _WINDOWS_AT_ONCE), infer_shape=False, element_shape=[None, 3]
    )
    _, parts = tf.while_loop(
        lambda start, _: start < count, score_some, (0, parts), parallel_iterations=1
    )
    logits = tf.gather(parts.concat(), owners * width + tf.minimum(columns, width - 1))
    in_opening = tf.gather(in_article, tokens.sentences) == 0
    logits -= tf.where(in_opening, 0.0, _LATER_WINDOWS)[:, None]
    probabilities = tf.where((columns < width)[:, None], tf.sigmoid(logits), 0.0)
    return Scores(
        tf.math.unsorted_segment_mean(logits[:, 0], tokens.sentences, tf.size(lengths)),
        probabilities[:, 1],
        _BIGRAM_WEIGHT * probabilities[:, 2],
        in_opening,
    )


def score_with_decoder(
    documents: Documents,
    network: PointerGenerator,
    word_ids: WordIds,
    options: SearchOptions,
    read_length: int,
) -> Scores:
    """Without a head, the pointer decoder writes a free draft, which stands for the reference."""
    tokens, size = documents.tokens, tf.size(options.beam_size)
    columns = count_within(tf.ones_like(tokens.rows), tokens.rows)
    width = tf.clip_by_value(tf.reduce_max(columns) + 1, 1, read_length)
    source = word_ids.source_ids(to_rows(tokens.words, tokens.rows, size, width))
    draft = beam_search(network, network.encode(source), options).ids
    places = tokens.rows * width + tf.minimum(columns, width - 1)

    def probabilities(of_source: tf.Tensor, of_draft: tf.Tensor) -> tf.Tensor:
        found = tf.reshape(tf.reduce_any(of_source[:, :, None] == of_draft[:, None], -1), [-1])
        return tf.where(tf.gather(found, places) & (columns < width), _IN_DRAFT, _NOT_IN_DRAFT)

    bigrams = probabilities(bigram_ids(source), bigram_ids(draft))
    share = tf.math.unsorted_segment_mean(
        bigrams, tokens.sentences, tf.size(documents.sentences.rows)
    )
    share = tf.maximum(share, _NOT_IN_DRAFT)
    logits = tf.math.log(share / (1 - share))
    return Scores(logits, probabilities(source, draft), bigrams, columns < width)
