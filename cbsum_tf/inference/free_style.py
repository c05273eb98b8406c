"""The free style: the paper's beam search, from raw articles to written summaries."""

from typing import NamedTuple

import tensorflow as tf

from cbsum_tf.config.settings import Config
from cbsum_tf.inference import row_options, tidying
from cbsum_tf.inference.detokenizer import written_tokens
from cbsum_tf.inference.outputs import OK, Tensors, Trace, refused_language, status_of
from cbsum_tf.model.pointer_generator import PointerGenerator
from cbsum_tf.model.search.beam_search import beam_search
from cbsum_tf.model.search.sentence_search import MOST_SENTENCES
from data_pipeline.features import BYTES_PER_TOKEN, WordIds, longest_row, pad_words
from data_pipeline.text.document import count_within, to_rows
from data_pipeline.text.spans import byte_spans, visible_length
from data_pipeline.text.split_graph import plain_text, read_sentences, sums
from data_pipeline.text.tokenizer import Tokens, has_words, tokenize


class Written(NamedTuple):
    """What a batch's summaries were made from."""

    texts: tf.Tensor  # [B], the start of each article that was read
    skipped: tf.Tensor  # [B], the visible characters of its dateline
    source_ids: tf.Tensor  # [B, S]
    source_tokens: tf.Tensor  # [B, S], as written, each with the space before it
    ids: tf.Tensor  # [B, T], as the search found them
    summary_tokens: tf.Tensor  # [B, T], as written and tidied
    places: tf.Tensor  # [B, T], of each written token among `ids`
    sources: tf.Tensor  # [B, T], of each written token among the source's; -1 if it is not there


class FreeStyle:
    """Summarises by letting the pointer decoder write what it will."""

    def __init__(self, network: PointerGenerator, word_ids: WordIds, config: Config) -> None:
        self._network = network
        self._word_ids = word_ids
        self._config = config

    def summarize(self, articles: tf.Tensor, requested: Tensors) -> tuple[Tensors, Written]:
        """The outputs of `serving_default` for [B] strings of any bytes, and their making."""
        network, word_ids, config = self._network, self._word_ids, self._config
        decode, limit, size = config.decode, config.model.max_source_length, tf.size(articles)
        indent = (
            tf.strings.length(articles) + 1 - tf.strings.length(tf.strings.strip(articles + "."))
        )
        texts = tf.strings.substr(articles, tf.zeros_like(indent), indent + limit * BYTES_PER_TOKEN)
        plain = plain_text(texts)
        body = tidying.without_dateline(plain) if decode.skip_dateline else plain
        tokens = tokenize(body)
        truncated = tf.strings.length(tf.strings.strip(articles)) > limit * BYTES_PER_TOKEN
        truncated |= tokens.words.row_lengths() > limit
        tokens = Tokens(*(part[:, :limit] for part in tokens))
        flat = (
            tokens.words.values,
            tokens.forms.values,
            tf.cast(tokens.words.value_rowids(), tf.int32),
        )
        status = status_of(
            has_words(tf.strings.reduce_join(tokens.words, axis=1)),
            refused_language(flat, size, word_ids, config),
            True,
        )
        usable = status == OK

        width = longest_row(tokens.words)
        source = pad_words(tokens.words, width)
        source_ids = word_ids.source_ids(source)
        defaults = row_options.for_articles(decode, tokens.words.row_lengths(), truncated)
        options = row_options.resolve(row_options.as_token_limits(requested), defaults, decode)
        options = options._replace(max_length=tf.where(usable, options.max_length, 0))
        found = beam_search(network, network.encode(source_ids), options)

        words, usual_forms = word_ids.words(found.ids, source)
        written, sources = written_tokens(words, usual_forms, tokens)
        dropped = tidying.beyond_length(written, requested["sentences"], requested["words"])
        ends_early = tf.reduce_any(dropped & (words != ""), 1)
        if decode.whole_sentences:
            dropped |= tidying.broken_sentences(words, written, ~found.stopped)
        if decode.pair_marks:
            dropped |= tidying.lone_marks(words, written)
        written, places = tidying.without_tokens(written, dropped)

        outputs = {
            "summary": tf.strings.reduce_join(written, axis=1),
            "score": tf.where(usable, found.score, 0.0),
            "status": status,
            "article_truncated": truncated,
            "summary_truncated": usable & ~found.stopped & ~ends_early,
        }
        spaced = tokens.forms.with_values(
            tf.where(tokens.attached.values, "", " ") + tokens.forms.values
        )
        return outputs, Written(
            texts,
            visible_length(plain) - visible_length(body),
            source_ids,
            pad_words(spaced, width),
            found.ids,
            written,
            places,
            tf.where(written == "", -1, tf.gather(sources, places, batch_dims=1)),
        )

    def spans(self, written: Written) -> tf.Tensor:
        """[B, 100, 2]: the bytes of the sentence that each line took most words from."""
        size = tf.size(written.texts)
        sentences = read_sentences(written.texts)
        lengths = visible_length(sentences.texts)
        starts = count_within(lengths, sentences.rows)
        # No sentence after the last token that was read can have been used.
        most = tf.shape(written.source_ids)[1] + 16
        starts, ends = (to_rows(x, sentences.rows, size, most) for x in (starts, starts + lengths))
        token_starts = tf.gather(
            _token_bounds(written)[0], tf.maximum(written.sources, 0), batch_dims=1
        )
        owners = tf.searchsorted(tf.where(ends > 0, ends, tf.int32.max), token_starts, side="right")

        lines = tf.cumsum(
            tf.cast(tf.strings.substr(written.summary_tokens, 0, 1) == "\n", tf.int32), 1
        )
        groups = (tf.range(size)[:, None] * MOST_SENTENCES + lines) * most + tf.minimum(
            owners, most - 1
        )
        counts = (written.sources >= 0) & (lines < MOST_SENTENCES)
        votes = sums(counts, tf.where(counts, groups, -1), size * MOST_SENTENCES * most)
        votes = tf.reshape(votes, [size, MOST_SENTENCES, most])
        is_line = (tf.range(MOST_SENTENCES) <= lines[:, -1:]) & (
            written.summary_tokens[:, :1] != ""
        )
        bounds = (
            tf.where(is_line, tf.gather(x, tf.argmax(votes, -1), batch_dims=1), 0)
            for x in (starts, ends)
        )
        return byte_spans(written.texts, tf.range(size)[:, None], *bounds)

    def trace(self, written: Written, width: int) -> Trace:
        """Each summary's tokens, and those of its article."""
        spans = byte_spans(
            written.texts, tf.range(tf.size(written.texts))[:, None], *_token_bounds(written)
        )
        return Trace(written.source_ids, written.source_tokens, spans, *written[4:])


def _token_bounds(written: Written) -> tuple[tf.Tensor, tf.Tensor]:
    """[B, S] starts and ends of the source's tokens, in visible characters."""
    lengths = visible_length(written.source_tokens)
    ends = written.skipped[:, None] + tf.cumsum(lengths, 1)
    return ends - lengths, ends
