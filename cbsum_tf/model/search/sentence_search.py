"""Chooses the sentences of a faithful summary, greedily, by their expected gain in ROUGE.

All articles of a batch are searched at once. N counts their sentences, and G their n-grams.
"""

from typing import NamedTuple

import tensorflow as tf

MOST_SENTENCES = 100
# These were chosen on validation data.
_LOGIT_WEIGHT = 0.4  # of a sentence's logit, beside the logarithm of its gain for each token
_LENGTH_OFFSET = 6.0  # tokens added to each length, so that very short sentences gain nothing by it
_LEAST_GAIN = 0.9  # times the gain that leaves the expected F1 as it is, with that offset
# And these by blind readings of summaries with a lead.
_OPENING = 3  # lines
_SHORT = 65  # words that those may have in any case, for each 100 tokens of the limit
_CONTINUITY = 0.8  # added to the rank of a sentence that continues those
_LEAST_JUMP = -1.4  # the logit that a sentence needs if it continues nothing
_CLEAR_GAIN = 1.2  # in place of `_LEAST_GAIN`
_UNSUITABLE = 100.0


class Candidates(NamedTuple):
    """[N] sentences, in the order of their articles."""

    rows: tf.Tensor
    is_body: tf.Tensor
    is_suitable: tf.Tensor  # the others are taken only to make up a number, or if nothing else is
    is_lead: tf.Tensor  # taken first; at most one of an article
    previous: tf.Tensor  # the body's sentence before it; -1 for none
    leans: tf.Tensor  # it may be taken only after that one
    completes: tf.Tensor  # it follows that one into a summary wherever it fits
    tokens: tf.Tensor
    words: tf.Tensor
    logits: tf.Tensor


class Ngrams(NamedTuple):
    """[G] unigrams and bigrams, each once for every sentence that has it."""

    codes: tf.Tensor  # below G, and equal for the same n-gram in the same article
    sentences: tf.Tensor
    probabilities: tf.Tensor  # that a reference summary has it
    needs_mention: tf.Tensor  # its sentence may be taken only after an earlier one that has it


class Budget(NamedTuple):
    """[B] limits of each summary."""

    least_tokens: tf.Tensor
    most_tokens: tf.Tensor
    most_words: tf.Tensor
    sentences: tf.Tensor  # exactly so many, if the article and the other limits allow; 0 for any
    is_strict: tf.Tensor  # whether even the lead gives way to a sentence that fits
    reference_tokens: tf.Tensor  # the expected length of a reference summary
    enough_matches: tf.Tensor  # a summary with a lead goes on until its gains add up to this


def _suits_reader(
    candidates: Candidates,
    limits: Budget,
    follows: tf.Tensor,
    lines: tf.Tensor,
    words: tf.Tensor,
    adds_enough: tf.Tensor,
) -> tf.Tensor:
    """[N] flags of the sentences that may join a summary that opens with its lead.

    Readers like an article's opening, and dislike padding and stray details. So there is a second
    sentence, a third if it is short or stronger than the lead, and another only if `adds_enough`
    flags it. There are four lines at most, or one for each 25 tokens of the limit.
    """
    is_short = 100 * (words + candidates.words) <= _SHORT * tf.minimum(limits.most_tokens, 10_000)
    lead_logits = tf.math.segment_sum(
        tf.where(candidates.is_lead, candidates.logits, 0.0), candidates.rows
    )
    beats_lead = candidates.logits > tf.gather(lead_logits, candidates.rows)
    has_room = lines <= tf.maximum(limits.most_tokens // 25 - 1, _OPENING)
    needs_more = (lines < 2) | (has_room & adds_enough)
    is_strong = candidates.logits > _LEAST_JUMP
    return (needs_more & (follows | is_strong)) | (
        follows & (is_short | beats_lead) & (lines < _OPENING)
    )


def choose_sentences(candidates: Candidates, ngrams: Ngrams, budget: Budget) -> tf.Tensor:
    """[N] flags. Every article that has a body gets at least one sentence.

    A sentence's gain is the summed probability of its n-grams that the summary lacks so far, so
    a sentence that repeats another gains little. The search ends at the budget, or once the best
    gain would lower the expected F1. A summary with a lead ends by `_suits_reader` instead.
    """
    rows, size = candidates.rows, tf.size(budget.sentences)
    places = tf.range(tf.size(rows))
    limits = Budget(*(tf.gather(values, rows) for values in budget))
    lengths = tf.cast(candidates.tokens, tf.float32) + _LENGTH_OFFSET
    counted = limits.sentences > 0

    def in_row(values: tf.Tensor) -> tf.Tensor:
        return tf.gather(tf.math.unsorted_segment_sum(values, rows, size), rows)

    has_lead = in_row(tf.cast(candidates.is_lead, tf.int32)) > 0

    def step(chosen: tf.Tensor, matched: tf.Tensor, _: tf.Tensor) -> tuple[tf.Tensor, ...]:
        taken = tf.cast(chosen, tf.int32)
        first_holders = tf.math.unsorted_segment_min(
            ngrams.sentences,
            tf.where(tf.gather(chosen, ngrams.sentences), ngrams.codes, -1),
            tf.size(ngrams.codes),
        )
        first_holder = tf.gather(first_holders, ngrams.codes)
        is_new = first_holder == tf.int32.max
        unmet = tf.cast(ngrams.needs_mention & (first_holder > ngrams.sentences), tf.int32)
        gains = tf.math.unsorted_segment_sum(
            tf.where(is_new, ngrams.probabilities, 0.0), ngrams.sentences, tf.size(rows)
        )
        lines, tokens, words = (in_row(taken * n) for n in (1, candidates.tokens, candidates.words))
        is_first = lines == 0
        fits = (tokens + candidates.tokens <= limits.most_tokens) & (
            words + candidates.words <= limits.most_words
        )
        follows = tf.gather(tf.concat([[False], chosen], 0), candidates.previous + 1)
        neutral_gains = lengths * matched / (tf.cast(tokens, tf.float32) + limits.reference_tokens)
        # After an anecdote, a summary says so little that any sentence adds enough.
        adds_enough = (gains > _CLEAR_GAIN * neutral_gains) | (matched < limits.enough_matches)
        reads_on = _suits_reader(candidates, limits, follows, lines, words, adds_enough)
        is_sequel = follows & candidates.completes
        helps = tf.where(has_lead, reads_on, gains > _LEAST_GAIN * neutral_gains)
        helps |= tokens < limits.least_tokens
        is_wanted = tf.where(
            counted, lines < limits.sentences, is_sequel | (helps & candidates.is_suitable)
        )
        has_needs = follows | ~candidates.leans | (candidates.previous < 0)
        has_needs &= tf.math.unsorted_segment_sum(unmet, ngrams.sentences, tf.size(rows)) == 0
        is_open = candidates.is_body & ~chosen & has_needs & (lines < MOST_SENTENCES)
        is_open &= is_first | (fits & is_wanted)

        is_good = candidates.is_suitable | candidates.is_lead
        ranks = tf.math.log(gains / lengths + 1e-6) + _LOGIT_WEIGHT * candidates.logits
        ranks += tf.where(follows & has_lead & (lines < _OPENING), _CONTINUITY, 0.0)
        ranks += tf.where(is_sequel, 1.5 * _UNSUITABLE, 0.0)
        ranks += _UNSUITABLE * (
            tf.cast(is_good, tf.float32)
            + tf.cast(is_first & candidates.is_lead, tf.float32)
            + 2 * tf.cast(is_first & is_good & fits & limits.is_strict, tf.float32)
        )
        ranks = tf.where(is_open, ranks, -1e9)
        is_best = is_open & (ranks == tf.gather(tf.math.segment_max(ranks, rows), rows))
        earliest = tf.math.segment_min(tf.where(is_best, places, tf.size(rows)), rows)
        picked = places == tf.gather(earliest, rows)
        return (
            chosen | picked,
            matched + in_row(tf.where(picked, gains, 0.0)),
            tf.reduce_any(picked),
        )

    start = (tf.zeros_like(rows, tf.bool), tf.zeros_like(rows, tf.float32), tf.constant(True))
    shapes = (tf.TensorShape([None]), tf.TensorShape([None]), tf.TensorShape([]))
    return tf.while_loop(lambda _, __, goes_on: goes_on, step, start, shape_invariants=shapes)[0]
