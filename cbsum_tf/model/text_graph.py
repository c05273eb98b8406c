"""Raw articles to written summaries, in core TensorFlow ops: the graph that is exported."""

from typing import NamedTuple

import tensorflow as tf

from cbsum_tf.config import Config
from cbsum_tf.model.beam_search import Found, beam_search
from cbsum_tf.model.constraints import SearchOptions
from cbsum_tf.model.encoder import Encoding
from cbsum_tf.model.pointer_generator import PointerGenerator
from data_pipeline.detokenizer import detokenize
from data_pipeline.features import WordIds, longest_row, pad_words
from data_pipeline.tokenizer import Tokens, has_words, tokenize

OK = "ok"
EMPTY = "empty article"
ARTICLES_PER_CALL = 32  # callers batch so many: enough to keep the matrix products efficient
# An article is cut to so many bytes for each token that the model reads, before any regular
# expression sees it. News has about 5.
_BYTES_PER_TOKEN = 64


class Searched(NamedTuple):
    """The outputs of `serving_default`, and what they were made from."""

    outputs: dict[str, tf.Tensor]
    tokens: Tokens  # of the articles, as far as they were read
    encoding: Encoding
    found: Found
    words: tf.Tensor  # [B, T], the summaries' tokens
    usual_forms: tf.Tensor  # [B, T]


def search_texts(
    articles: tf.Tensor, network: PointerGenerator, word_ids: WordIds, config: Config
) -> Searched:
    """Summarises B strings of any bytes."""
    limit = config.model.max_source_length
    articles = tf.strings.strip(tf.reshape(articles, [-1]))
    tokens = tokenize(tf.strings.substr(articles, 0, limit * _BYTES_PER_TOKEN))
    truncated = (tf.strings.length(articles) > limit * _BYTES_PER_TOKEN) | (
        tokens.words.row_lengths() > limit
    )
    tokens = Tokens(*(part[:, :limit] for part in tokens))
    usable = has_words(tf.strings.reduce_join(tokens.words, axis=1))
    source = pad_words(tokens.words, longest_row(tokens.words))

    options = SearchOptions.of(config.decode, tf.size(articles))
    min_length = options.min_length
    if config.decode.short_article_share is not None:
        share = config.decode.short_article_share * tf.cast(tokens.words.row_lengths(), tf.float32)
        lowered = tf.minimum(min_length, tf.maximum(tf.cast(share, tf.int32), 1))
        min_length = tf.where(truncated, min_length, lowered)
    options = options._replace(
        min_length=min_length, max_length=tf.where(usable, options.max_length, 0)
    )

    encoding = network.encode(word_ids.source_ids(source))
    found = beam_search(network, encoding, options)
    words, usual_forms = word_ids.words(found.ids, source)
    outputs = {
        "summary": detokenize(words, usual_forms, tokens),
        "score": tf.where(usable, found.score, 0.0),
        "status": tf.where(usable, OK, EMPTY),
        "article_truncated": truncated,
        "summary_truncated": usable & ~found.stopped,
    }
    return Searched(outputs, tokens, encoding, found, words, usual_forms)


def summarize_function(
    network: PointerGenerator, word_ids: WordIds, config: Config
) -> tf.types.experimental.PolymorphicFunction:
    """The outputs of `search_texts`, as a `tf.function` of one argument, `article`."""

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string, "article")], autograph=False)
    def summarize(article: tf.Tensor) -> dict[str, tf.Tensor]:
        outputs = search_texts(article, network, word_ids, config).outputs
        return {name: tf.ensure_shape(values, [None]) for name, values in outputs.items()}

    return summarize
