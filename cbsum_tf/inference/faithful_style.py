"""The faithful style: whole sentences of the article, in its order."""

import tensorflow as tf

from cbsum_tf.config.settings import Config
from cbsum_tf.inference import faithful_lines, row_options, sentence_scores
from cbsum_tf.inference.faithful_lines import Extract
from cbsum_tf.inference.outputs import OK, Tensors, Trace, refused_language, status_of
from cbsum_tf.inference.sentence_scores import Scores
from cbsum_tf.model.pointer_generator import PointerGenerator
from cbsum_tf.model.search.sentence_search import Candidates, Ngrams, choose_sentences
from data_pipeline.features import WordIds
from data_pipeline.text import cuts
from data_pipeline.text.dependencies import Dependencies, find_dependencies
from data_pipeline.text.document import Documents, join_segments, read_documents
from data_pipeline.text.split_graph import matches, sums
from data_pipeline.text.tokenizer import has_words

MOST_BYTES = 2**20  # read of an article: about 170,000 words of English
_QUOTATION_PENALTY = 1.25  # on the logit, with `decode.lead`: readers want facts first
_RUN_ON = r"(?:[^ ]*[^ .,;:!?] ){60}(?:[^ ]*[^ .,;:!?] )*[^ ]*"  # with no punctuation at all
_LONGEST_SENTENCE = 10_000  # bytes
_COPIED_SHARE = 0.6  # of a reference's tokens are distinct words of its article's opening


class FaithfulStyle:
    """Summarises by choosing sentences. It has the interface of `FreeStyle`."""

    def __init__(self, network: PointerGenerator, word_ids: WordIds, config: Config) -> None:
        self._network = network
        self._word_ids = word_ids
        self._config = config

    def summarize(self, articles: tf.Tensor, requested: Tensors) -> tuple[Tensors, Extract]:
        """The outputs of `serving_default` for [B] strings of any bytes, and their making."""
        network, word_ids, config = self._network, self._word_ids, self._config
        texts, size = tf.strings.substr(articles, 0, MOST_BYTES), tf.size(articles)
        documents = read_documents(texts)
        sentences, _, tokens = documents
        lengths = sums(tf.ones_like(tokens.rows), tokens.rows, size)
        truncated = tf.strings.length(articles) > MOST_BYTES
        if network.selector is None:
            truncated |= lengths > config.model.max_source_length

        distinct, kinds = tf.unique(tokens.words)
        is_word = tf.gather(has_words(distinct), kinds)
        is_prose = sentences.is_body & matches(sentences.texts, r"\C*\pL\C*")
        is_prose &= ~matches(sentences.texts, _RUN_ON)
        is_prose &= tf.strings.length(sentences.texts) <= _LONGEST_SENTENCE
        status = status_of(
            sums(is_word, tokens.rows, size) > 0,
            refused_language((tokens.words, tokens.forms, tokens.rows), size, word_ids, config),
            sums(is_prose, sentences.rows, size) > 0,
        )
        is_body = is_prose & tf.gather(status == OK, sentences.rows)
        documents = documents._replace(sentences=sentences._replace(is_body=is_body))

        scores = self._score(documents, requested, lengths, truncated)
        codes = _codes(tokens.rows, kinds)
        needs = find_dependencies(
            documents, codes, word_ids.may_be_name(tokens.words), config.decode.lead
        )
        expected = _reference_length(documents, codes, scores, is_word, size)
        chosen = choose_sentences(
            _candidates(documents, needs, scores.logits, config.decode.lead),
            _ngrams(documents, codes, scores, is_word, needs),
            row_options.sentence_budget(requested, config.decode, lengths, truncated, expected),
        )
        kept = faithful_lines.kept_segments(documents, chosen, needs.previous, network, word_ids)
        extract = Extract(texts, documents, chosen, kept)
        outputs = {
            "summary": faithful_lines.summaries(extract),
            "score": tf.math.unsorted_segment_mean(
                tf.math.log_sigmoid(scores.logits), tf.where(chosen, sentences.rows, -1), size
            ),
            "status": status,
            "article_truncated": truncated,
            "summary_truncated": tf.zeros_like(truncated),
        }
        return outputs, extract

    def spans(self, extract: Extract) -> tf.Tensor:
        """[B, 100, 2]: the bytes of each line's sentence."""
        return faithful_lines.line_spans(extract)

    def trace(self, extract: Extract, width: int) -> Trace:
        """The first `width` tokens of each summary."""
        return faithful_lines.trace_tokens(extract, self._word_ids, width)

    def _score(
        self, documents: Documents, requested: Tensors, lengths: tf.Tensor, truncated: tf.Tensor
    ) -> Scores:
        network, word_ids, config = self._network, self._word_ids, self._config
        length = config.model.max_source_length
        if network.selector is not None:
            return sentence_scores.score_with_head(
                documents, network, network.selector, word_ids, length
            )
        defaults = row_options.for_articles(config.decode, lengths, truncated)
        options = row_options.resolve(requested, defaults, config.decode)
        return sentence_scores.score_with_decoder(documents, network, word_ids, options, length)


def _codes(first: tf.Tensor, second: tf.Tensor) -> tf.Tensor:
    """Numbers from 0 that are equal where both arguments are."""
    return tf.unique(tf.cast(first, tf.int64) * 2**31 + tf.cast(second, tf.int64)).idx


def _reference_length(
    documents: Documents, codes: tf.Tensor, scores: Scores, is_word: tf.Tensor, size: tf.Tensor
) -> tf.Tensor:
    """[B] expected tokens of a reference, from the expected number of the article's words in it."""
    counts = tf.cast(is_word & scores.in_opening, tf.float32)
    copies = tf.gather(tf.math.unsorted_segment_sum(counts, codes, tf.size(codes)), codes)
    shares = tf.math.divide_no_nan(counts * scores.unigrams, copies)
    return 1 + tf.math.unsorted_segment_sum(shares, documents.tokens.rows, size) / _COPIED_SHARE


def _ngrams(
    documents: Documents, codes: tf.Tensor, scores: Scores, is_word: tf.Tensor, needs: Dependencies
) -> Ngrams:
    """The unigrams and bigrams of each sentence, without their repeats in it."""
    owners = documents.tokens.sentences
    opens_bigram = is_word & (owners == tf.roll(owners, -1, 0))
    ngrams = Ngrams(
        tf.concat([codes, tf.size(codes) + _codes(codes, tf.roll(codes, -1, 0))], 0),
        tf.tile(owners, [2]),
        tf.concat([scores.unigrams, scores.bigrams], 0),
        tf.concat([needs.needs_mention, tf.zeros_like(is_word)], 0),
    )
    places, in_sentence = tf.range(2 * tf.size(codes)), _codes(ngrams.sentences, ngrams.codes)
    is_first = (
        tf.gather(tf.math.unsorted_segment_min(places, in_sentence, tf.size(places)), in_sentence)
        == places
    )
    kept = tf.where(is_first & tf.concat([is_word, opens_bigram], 0))[:, 0]
    ngrams = Ngrams(*(tf.gather(values, kept) for values in ngrams))
    return ngrams._replace(codes=tf.unique(ngrams.codes).idx)


def _candidates(
    documents: Documents, needs: Dependencies, logits: tf.Tensor, lead: bool
) -> Candidates:
    sentences, segments, tokens = documents
    longest = join_segments(documents, segments.kinds != cuts.NOISE)
    if lead:
        logits -= tf.where(matches(longest, r'["“`]\C*'), _QUOTATION_PENALTY, 0.0)
    return Candidates(
        rows=sentences.rows,
        is_body=sentences.is_body,
        is_suitable=needs.is_suitable,
        # Readers found even a teaser a better start than the middle of a story.
        is_lead=sentences.is_body & (needs.previous < 0) & lead,
        previous=needs.previous,
        leans=needs.leans,
        completes=needs.completes,
        tokens=sums(tf.ones_like(tokens.rows), tokens.sentences, tf.size(logits)),
        words=tf.strings.length(tf.strings.regex_replace(longest, "[^ ]+", "")) + 1,
        logits=logits,
    )
