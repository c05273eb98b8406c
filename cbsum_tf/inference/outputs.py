"""What both styles of summary give: the statuses, and the tokens behind `explain`."""

from typing import NamedTuple

import tensorflow as tf

from cbsum_tf.config.settings import Config
from data_pipeline.features import WordIds
from data_pipeline.text.language import is_other_language

OK = "ok"
EMPTY = "empty article"
NOT_ENGLISH = "not English"
NO_SENTENCES = "no sentences"

Tensors = dict[str, tf.Tensor]


class Trace(NamedTuple):
    """A summary token by token, and what it was written from. Padding has 0, "" or -1."""

    source_ids: tf.Tensor  # [B, S]
    source_tokens: tf.Tensor  # [B, S], as written, each with the space before it
    source_spans: tf.Tensor  # [B, S, 2], in the article's bytes
    ids: tf.Tensor  # [B, T], as the decoder wrote them
    summary_tokens: tf.Tensor  # [B, T], as written and tidied
    places: tf.Tensor  # [B, T], of each written token among `ids`
    sources: tf.Tensor  # [B, T], of each written token among the source's; -1 if it is not there


def refused_language(
    tokens: tuple[tf.Tensor, tf.Tensor, tf.Tensor],
    size: tf.Tensor,
    word_ids: WordIds,
    config: Config,
) -> tf.Tensor:
    """[B] flags of the status `not English`, from the flat words, forms and rows of the tokens."""
    if not (config.decode.check_language and word_ids.is_english):
        return tf.zeros([size], tf.bool)
    words, forms, rows = tokens
    return is_other_language(forms, word_ids.ranks(words), rows, size, word_ids.size)


def status_of(has_words: tf.Tensor, is_foreign: tf.Tensor, has_sentences: tf.Tensor) -> tf.Tensor:
    """[B] statuses."""
    readable = tf.where(is_foreign, NOT_ENGLISH, tf.where(has_sentences, OK, NO_SENTENCES))
    return tf.where(has_words, readable, EMPTY)
