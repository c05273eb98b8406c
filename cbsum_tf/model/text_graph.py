"""Raw articles to written summaries, in core TensorFlow ops: the graph that is exported."""

from collections.abc import Mapping
from typing import NamedTuple

import tensorflow as tf

from cbsum_tf.config import Config
from cbsum_tf.model import row_options
from cbsum_tf.model.beam_search import beam_search
from cbsum_tf.model.constraints import SearchOptions
from cbsum_tf.model.pointer_generator import PointerGenerator
from cbsum_tf.model.splices import Sentences
from cbsum_tf.model.targets import Targets
from data_pipeline import tidying
from data_pipeline.detokenizer import written_tokens
from data_pipeline.features import WordIds, longest_row, pad_words, target_features
from data_pipeline.normalization import as_utf8
from data_pipeline.tokenizer import Tokens, has_words, tokenize

OK = "ok"
EMPTY = "empty article"
# An article is cut to so many bytes for each token that the model reads, before any regular
# expression sees it. News has about 5.
_BYTES_PER_TOKEN = 64
_SENTENCE_TOKENS = 40


class Searched(NamedTuple):
    """The outputs of `serving_default`, and what they were made from."""

    outputs: dict[str, tf.Tensor]
    source_ids: tf.Tensor  # [B, S]
    source_tokens: tf.Tensor  # [B, S], as written, each with the space before it
    ids: tf.Tensor  # [B, T], as the search found them
    summary_tokens: tf.Tensor  # [B, T], as written and tidied
    places: tf.Tensor  # [B, T], of each written token among `ids`


def _read(articles: tf.Tensor, config: Config) -> tuple[Tokens, tf.Tensor]:
    """The tokens that the model reads, and whether each article has more."""
    limit = config.model.max_source_length
    articles = tf.strings.strip(articles)
    starts = tf.strings.substr(articles, 0, limit * _BYTES_PER_TOKEN)
    if config.decode.skip_dateline:
        starts = tidying.without_dateline(as_utf8(starts))
    tokens = tokenize(starts)
    truncated = (tf.strings.length(articles) > limit * _BYTES_PER_TOKEN) | (
        tokens.words.row_lengths() > limit
    )
    return Tokens(*(part[:, :limit] for part in tokens)), truncated


def _own_options(tokens: Tokens, truncated: tf.Tensor, config: Config) -> SearchOptions:
    """The config's options, with lower length limits for short articles."""
    decode, lengths = config.decode, tf.cast(tokens.words.row_lengths(), tf.int32)
    options = SearchOptions.of(decode, tf.size(truncated))

    def lowered(limit: tf.Tensor, share: float | None, least: tf.Tensor | int) -> tf.Tensor:
        if share is None:
            return limit
        own = tf.maximum(tf.cast(share * tf.cast(lengths, tf.float32), tf.int32), least)
        return tf.where(truncated, limit, tf.minimum(limit, own))

    # Given more room than the article and a stop token need, the search fills it with repeats.
    sentence = tf.minimum(lengths + 1, _SENTENCE_TOKENS)
    longest = lowered(options.max_length, decode.short_article_max_share, sentence)
    shortest = lowered(options.min_length, decode.short_article_share, 1)
    return options._replace(min_length=tf.minimum(shortest, longest), max_length=longest)


def search_texts(
    articles: tf.Tensor,
    asked: Mapping[str, tf.Tensor],
    network: PointerGenerator,
    word_ids: WordIds,
    config: Config,
) -> Searched:
    """Summarises [B] strings of any bytes, with the [B] options of `row_options`."""
    tokens, truncated = _read(articles, config)
    usable = has_words(tf.strings.reduce_join(tokens.words, axis=1))
    width = longest_row(tokens.words)
    source = pad_words(tokens.words, width)
    options = row_options.resolve(asked, _own_options(tokens, truncated, config), config.decode)
    options = options._replace(max_length=tf.where(usable, options.max_length, 0))

    source_ids = word_ids.source_ids(source)
    within = Sentences.of(source_ids, source) if config.decode.no_splices else None
    found = beam_search(network, network.encode(source_ids), options, within)
    words, usual_forms = word_ids.words(found.ids, source)
    written = written_tokens(words, usual_forms, tokens)
    dropped = tf.zeros_like(found.ids, tf.bool)
    if config.decode.whole_sentences:
        dropped |= tidying.broken_sentences(words, written, ~found.stopped)
    if config.decode.pair_marks:
        dropped |= tidying.lone_marks(words, written)
    written, places = tidying.without_tokens(written, dropped)

    outputs = {
        "summary": tf.strings.reduce_join(written, axis=1),
        "score": tf.where(usable, found.score, 0.0),
        "status": tf.where(usable, OK, EMPTY),
        "article_truncated": truncated,
        "summary_truncated": usable & ~found.stopped,
    }
    spaced = tokens.forms.with_values(
        tf.where(tokens.attached.values, "", " ") + tokens.forms.values
    )
    outputs = {name: tf.ensure_shape(values, [None]) for name, values in outputs.items()}
    return Searched(outputs, source_ids, pad_words(spaced, width), found.ids, written, places)


def trace_tokens(searched: Searched, network: PointerGenerator) -> dict[str, tf.Tensor]:
    """Each written token's `attention` [B, T, S], `p_gen` and `copied_share`; 0 at padding."""
    targets = Targets.of(target_features(searched.ids, network.vocabulary_size))
    forced = network.teacher_force(network.encode(searched.source_ids), targets)
    is_written = searched.summary_tokens != ""

    def of_written(values: tf.Tensor, flags: tf.Tensor) -> tf.Tensor:
        return tf.where(flags, tf.gather(values, searched.places, batch_dims=1), 0.0)

    return {
        "attention": of_written(forced.attention, is_written[..., None]),
        "p_gen": of_written(forced.p_gen, is_written),
        "copied_share": of_written(forced.copied_share, is_written),
    }
