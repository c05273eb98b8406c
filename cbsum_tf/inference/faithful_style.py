"""The faithful style: whole sentences of the article, in its order, less the cuts of `cuts.py`."""

from typing import NamedTuple

import tensorflow as tf

from cbsum_tf.config.settings import Config
from cbsum_tf.inference import row_options, sentence_scores
from cbsum_tf.inference.outputs import OK, Tensors, Trace, refused_language, status_of
from cbsum_tf.inference.sentence_scores import Scores
from cbsum_tf.model.pointer_generator import PointerGenerator
from cbsum_tf.model.search.sentence_search import (
    MOST_SENTENCES,
    Candidates,
    Ngrams,
    choose_sentences,
)
from data_pipeline.features import WordIds
from data_pipeline.text import cuts
from data_pipeline.text.dependencies import Dependencies, find_dependencies
from data_pipeline.text.document import Documents, count_within, read_documents, to_rows
from data_pipeline.text.spans import byte_spans, visible_length
from data_pipeline.text.split_graph import matches, sums
from data_pipeline.text.tokenizer import has_words

MOST_BYTES = 2**20  # read of an article: about 170,000 words of English
_LEAD_CHOICES = 4  # the lead is among so many sentences at the start of the body
_RUN_ON = r"(?:[^ ]*[^ .,;:!?] ){60}[^ ]*(?: [^ ]*[^ .,;:!?])*"  # no punctuation at all
_DECIDED_TOKENS = 200  # the decoder follows a summary so far; later asides stay
_COPIED_SHARE = 0.6  # of a reference's tokens are distinct words of its article's opening


class Written(NamedTuple):
    """What a batch's summaries were made from."""

    documents: Documents
    chosen: tf.Tensor  # [N] flags of the sentences
    kept: tf.Tensor  # [G] flags of the segments


def _join(documents: Documents, kept: tf.Tensor) -> tf.Tensor:
    """[N]: each sentence's kept segments."""
    segments, count = documents.segments, tf.size(documents.sentences.rows)
    texts = tf.where(kept, segments.texts, "")
    return tf.strings.strip(tf.strings.unsorted_segment_join(texts, segments.sentences, count))


def _codes(first: tf.Tensor, second: tf.Tensor) -> tf.Tensor:
    """Numbers from 0 that are equal where both arguments are."""
    return tf.unique(tf.cast(first, tf.int64) * 2**31 + tf.cast(second, tf.int64)).idx


def _ngrams(documents: Documents, codes: tf.Tensor, scores: Scores, is_word: tf.Tensor) -> Ngrams:
    both = tf.concat([codes, tf.size(codes) + _codes(codes, tf.roll(codes, -1, 0))], 0)
    owners = tf.tile(documents.tokens.sentences, [2])
    in_sentence = _codes(owners, both)
    places = tf.range(tf.size(both))
    firsts = tf.math.unsorted_segment_min(places, in_sentence, tf.size(both))
    goes_on = documents.tokens.sentences == tf.roll(documents.tokens.sentences, -1, 0)
    counts = tf.concat([is_word, is_word & goes_on], 0) & (tf.gather(firsts, in_sentence) == places)
    probabilities = tf.concat([scores.unigrams, scores.bigrams], 0)
    return Ngrams(both, owners, tf.where(counts, probabilities, 0.0))


def _leads(documents: Documents, needs: Dependencies, logits: tf.Tensor) -> tf.Tensor:
    """[N] flags of the sentence that states each article's news.

    That is the first of the body, unless it is a question, a quotation or a teaser ("It's back.").
    Then it is the best of the next few that can stand alone.
    """
    rows, is_body = documents.sentences.rows, documents.sentences.is_body
    number = count_within(is_body, rows)
    stands_alone = needs.is_suitable & ~needs.points_back & tf.reduce_all(needs.needs < 0, 1)
    ranks = tf.where(number == 0, tf.where(stands_alone, 1e3, -1e3), logits)
    may_lead = is_body & ((number == 0) | (stands_alone & (number < _LEAD_CHOICES)))
    ranks = tf.where(may_lead, ranks, -1e9)
    is_best = may_lead & (ranks == tf.gather(tf.math.segment_max(ranks, rows), rows))
    return is_best & (count_within(is_best, rows) == 0)


class FaithfulStyle:
    """Summarises by choosing sentences. It has the interface of `FreeStyle`."""

    def __init__(self, network: PointerGenerator, word_ids: WordIds, config: Config) -> None:
        self._network = network
        self._word_ids = word_ids
        self._config = config

    def summarize(self, articles: tf.Tensor, requested: Tensors) -> tuple[Tensors, Written]:
        """The outputs of `serving_default` for [B] strings of any bytes, and their making."""
        config, size = self._config, tf.size(articles)
        documents = read_documents(tf.strings.substr(articles, 0, MOST_BYTES))
        sentences, segments, tokens = documents
        lengths = sums(tf.ones_like(tokens.rows), tokens.rows, size)
        truncated = tf.strings.length(articles) > MOST_BYTES
        if self._network.selector is None:
            truncated |= lengths > config.model.max_source_length

        distinct, kinds = tf.unique(tokens.words)
        is_word = tf.gather(has_words(distinct), kinds)
        is_prose = sentences.is_body & matches(sentences.texts, r"\C*\pL\C*")
        is_prose &= ~matches(sentences.texts, _RUN_ON)
        status = status_of(
            sums(is_word, tokens.rows, size) > 0,
            refused_language(
                (tokens.words, tokens.forms, tokens.rows), size, self._word_ids, config
            ),
            sums(is_prose, sentences.rows, size) > 0,
        )
        is_body = is_prose & tf.gather(status == OK, sentences.rows)

        scores = self._score(documents, requested, lengths, truncated)
        codes = _codes(tokens.rows, kinds)
        ngrams = _ngrams(documents, codes, scores, is_word)
        usable = documents._replace(sentences=sentences._replace(is_body=is_body))
        candidates, previous = self._candidates(usable, codes, scores.logits)
        means = tf.math.unsorted_segment_mean(scores.unigrams, codes, tf.size(codes))
        copies = tf.cast(sums(tf.ones_like(codes), codes, tf.size(codes)), tf.float32)
        shares = tf.gather(tf.math.divide_no_nan(means, copies), codes)
        expected = tf.math.unsorted_segment_sum(
            tf.where(is_word & scores.in_opening, shares, 0.0), tokens.rows, size
        )
        budget = row_options.sentence_budget(
            requested, config.decode, lengths, truncated, expected / _COPIED_SHARE + 1
        )
        chosen = choose_sentences(candidates, ngrams, budget)

        follows = tf.gather(tf.concat([[False], chosen], 0), previous + 1)
        kept = tf.gather(chosen, segments.sentences) & (segments.kinds != cuts.NOISE)
        kept &= (segments.kinds != cuts.CONNECTIVE) | tf.gather(follows, segments.sentences)
        kept = tf.cond(
            tf.reduce_any(kept & (segments.kinds == cuts.ASIDE)),
            lambda: self._without_asides(documents, kept, size),
            lambda: kept,
        )
        outputs = {
            "summary": self._summaries(documents, chosen, kept, size),
            "score": tf.math.unsorted_segment_mean(
                tf.math.log_sigmoid(scores.logits), tf.where(chosen, sentences.rows, -1), size
            ),
            "status": status,
            "article_truncated": truncated,
            "summary_truncated": tf.zeros_like(truncated),
        }
        return outputs, Written(documents, chosen, kept)

    def _score(
        self, documents: Documents, requested: Tensors, lengths: tf.Tensor, truncated: tf.Tensor
    ) -> Scores:
        network, config = self._network, self._config
        length = config.model.max_source_length
        if network.selector is not None:
            return sentence_scores.score_with_head(
                documents, network, network.selector, self._word_ids, length
            )
        defaults = row_options.for_articles(config.decode, lengths, truncated)
        options = row_options.resolve(requested, defaults, config.decode)
        return sentence_scores.score_with_decoder(
            documents, network, self._word_ids, options, length
        )

    def _candidates(
        self, documents: Documents, codes: tf.Tensor, logits: tf.Tensor
    ) -> tuple[Candidates, tf.Tensor]:
        """The candidates, and the body's sentence before each."""
        sentences, segments, tokens = documents
        # A capital that opens a sentence says nothing, and lower-cased text has none.
        has_capital = tokens.forms != tf.strings.lower(tokens.forms)
        is_cased = tf.gather(
            sums(has_capital, tokens.sentences, tf.size(logits)) > 0, tokens.sentences
        )
        is_inner = count_within(has_capital, tokens.sentences) > 0
        is_usual_name = self._word_ids.may_be_name(tokens.words)
        is_name = tf.where(is_cased, has_capital & (is_inner | is_usual_name), is_usual_name)

        is_read = segments.kinds != cuts.NOISE
        bare = _join(documents, is_read & (segments.kinds != cuts.CONNECTIVE))
        needs = find_dependencies(documents, bare, codes, is_name)
        spaces = tf.strings.regex_replace(_join(documents, is_read), "[^ ]+", "")
        is_lead = _leads(documents, needs, logits) & self._config.decode.lead
        candidates = Candidates(
            rows=sentences.rows,
            is_body=sentences.is_body,
            is_suitable=needs.is_suitable,
            is_lead=is_lead,
            needs=needs.needs,
            tokens=sums(tf.ones_like(codes), tokens.sentences, tf.size(logits)),
            words=tf.strings.length(spaces) + 1,
            logits=logits,
        )
        return candidates, needs.previous

    def _without_asides(self, documents: Documents, kept: tf.Tensor, size: tf.Tensor) -> tf.Tensor:
        """Lets the pointer decoder follow each summary, and drops the asides that it would skip.

        It attends to the chosen sentences only, and stops at the last aside. Every other token
        is forced, so nothing is projected to the vocabulary.
        """
        tokens, segments = documents.tokens, documents.segments
        is_aside = kept & (segments.kinds == cuts.ASIDE)
        has_aside = sums(tf.gather(is_aside, tokens.segments), tokens.rows, size) > 0
        places = tf.where(tf.gather(kept, tokens.segments) & tf.gather(has_aside, tokens.rows))[
            :, 0
        ]
        words, owners = tf.gather(tokens.words, places), tf.gather(tokens.segments, places)
        distinct, rows = tf.unique(tf.gather(tokens.rows, places))
        columns = count_within(tf.ones_like(rows), rows)
        width = tf.minimum(tf.reduce_max(columns) + 1, _DECIDED_TOKENS)
        ids = self._word_ids.source_ids(to_rows(words, rows, tf.size(distinct), width))

        asides = tf.where(is_aside)[:, 0]
        row, start, last = (
            tf.gather(reduce(values, owners, tf.size(kept)), asides)
            for reduce, values in (
                (tf.math.unsorted_segment_min, rows),
                (tf.math.unsorted_segment_min, columns),
                (tf.math.unsorted_segment_max, columns),
            )
        )
        is_decided = last + 1 < width
        start, after = (tf.where(is_decided, column, 0) for column in (start, last + 1))
        attention = self._network.attend(ids, ids[:, : tf.reduce_max(start) + 1])
        on_aside, past_it = (
            tf.gather_nd(attention, tf.stack([row, start, column], 1)) for column in (start, after)
        )
        return tf.tensor_scatter_nd_update(kept, asides[:, None], on_aside >= past_it)

    def _summaries(
        self, documents: Documents, chosen: tf.Tensor, kept: tf.Tensor, size: tf.Tensor
    ) -> tf.Tensor:
        segments = documents.segments
        lost_capital = ~kept & (segments.kinds == cuts.CONNECTIVE)
        lost_capital &= segments.texts != tf.strings.lower(segments.texts)
        places = tf.where(chosen)[:, 0]
        lines = tf.gather(_join(documents, kept), places)
        capitalized = tf.strings.upper(tf.strings.substr(lines, 0, 1)) + tf.strings.substr(
            lines, 1, -1
        )
        recapitalize = tf.gather(
            sums(lost_capital, segments.sentences, tf.size(chosen)) > 0, places
        )
        return tf.strings.unsorted_segment_join(
            tf.where(recapitalize, capitalized, lines),
            tf.gather(documents.sentences.rows, places),
            size,
            "\n",
        )

    def spans(self, articles: tf.Tensor, written: Written) -> tf.Tensor:
        """[B, 100, 2]: the bytes of each line's sentence."""
        sentences, size = written.documents.sentences, tf.size(articles)
        lengths = visible_length(sentences.texts)
        starts = count_within(lengths, sentences.rows)
        places = tf.where(written.chosen)[:, 0]
        rows = tf.gather(sentences.rows, places)
        bounds = (
            to_rows(tf.gather(values, places), rows, size, MOST_SENTENCES)
            for values in (starts, starts + lengths)
        )
        return byte_spans(
            tf.strings.substr(articles, 0, MOST_BYTES), tf.range(size)[:, None], *bounds
        )

    def trace(self, articles: tf.Tensor, written: Written, width: int) -> Trace:
        """The first `width` tokens of each summary. The source is the same tokens."""
        (sentences, segments, tokens), size = written.documents, tf.size(articles)
        segment_rows = tf.gather(sentences.rows, segments.sentences)
        lengths = visible_length(tokens.forms)
        starts = count_within(lengths, tokens.segments) + tf.gather(
            count_within(visible_length(segments.texts), segment_rows), tokens.segments
        )
        is_spaced = matches(segments.texts, r" \C*") | tf.roll(
            segments.kinds == cuts.CONNECTIVE, 1, 0
        )
        opens_segment = count_within(tf.ones_like(lengths), tokens.segments) == 0
        has_space = tf.where(opens_segment, tf.gather(is_spaced, tokens.segments), ~tokens.attached)

        places = tf.where(tf.gather(written.kept, tokens.segments))[:, 0]
        words, forms, has_space, owners, rows, starts, lengths = (
            tf.gather(values, places)
            for values in (
                tokens.words,
                tokens.forms,
                has_space,
                tokens.sentences,
                tokens.rows,
                starts,
                lengths,
            )
        )
        columns = count_within(tf.ones_like(rows), rows)
        opens_line = count_within(tf.ones_like(rows), owners) == 0
        cut_capital = ~written.kept & (segments.kinds == cuts.CONNECTIVE)
        cut_capital &= segments.texts != tf.strings.lower(segments.texts)
        cut_capital = tf.gather(
            sums(cut_capital, segments.sentences, tf.size(sentences.rows)) > 0, owners
        )
        capitalized = tf.strings.upper(tf.strings.substr(forms, 0, 1)) + tf.strings.substr(
            forms, 1, -1
        )
        gaps = tf.where(opens_line, tf.where(columns > 0, "\n", ""), tf.where(has_space, " ", ""))
        shown = gaps + tf.where(opens_line & cut_capital, capitalized, forms)

        used = tf.clip_by_value(tf.reduce_max(columns) + 1, 1, width)
        words, source, shown, starts, ends = (
            to_rows(values, rows, size, used)
            for values in (
                words,
                tf.where(has_space | opens_line, " ", "") + forms,
                shown,
                starts,
                starts + lengths,
            )
        )
        ids = self._word_ids.source_ids(words)
        spans = byte_spans(
            tf.strings.substr(articles, 0, MOST_BYTES), tf.range(size)[:, None], starts, ends
        )
        in_order = tf.tile(tf.range(used)[None], [size, 1])
        return Trace(ids, source, spans, ids, shown, in_order, tf.where(words == "", -1, in_order))
