"""Raw articles to written summaries, in core TensorFlow ops: the graph that is exported."""

from collections.abc import Mapping
from typing import NamedTuple

import tensorflow as tf

from cbsum_tf.config.settings import Config
from cbsum_tf.inference import row_options, tidying
from cbsum_tf.inference.detokenizer import written_tokens
from cbsum_tf.model.pointer_generator import PointerGenerator
from cbsum_tf.model.search.beam_search import beam_search
from cbsum_tf.model.search.splices import Sentences
from cbsum_tf.model.targets import Targets
from data_pipeline.features import WordIds, longest_row, pad_words, target_features
from data_pipeline.text.normalization import as_utf8
from data_pipeline.text.sentences import END_MARKS
from data_pipeline.text.tokenizer import Tokens, has_words, tokenize

OK = "ok"
EMPTY = "empty article"
# An article is cut to so many bytes for each token that the model reads, before any regular
# expression sees it. News has about 5.
_BYTES_PER_TOKEN = 64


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
    defaults = row_options.for_articles(config.decode, tokens.words.row_lengths(), truncated)
    options = row_options.resolve(asked, defaults, config.decode)
    options = options._replace(max_length=tf.where(usable, options.max_length, 0))

    source_ids = word_ids.source_ids(source)
    within = None
    if config.decode.no_splices:
        flags = (tf.strings.regex_full_match(source, p) for p in (r"\pP+", f"[{END_MARKS}]"))
        within = Sentences.of(source_ids, *flags)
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
