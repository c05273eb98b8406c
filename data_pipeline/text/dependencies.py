"""Finds the sentences that cannot stand alone in a summary, and the earlier ones that they need."""

from typing import NamedTuple

import tensorflow as tf

from data_pipeline.text import cues, cuts
from data_pipeline.text.boundaries import TITLES
from data_pipeline.text.document import Documents, count_within, join_segments
from data_pipeline.text.sentences import LIST_ITEM
from data_pipeline.text.split_graph import matches, rewrite, sums

_SHORT_SENTENCE = 12  # tokens
_BRIEF_DENIAL = 120  # bytes
_LONGEST_EPITHET = 5  # tokens
_LONGEST_QUOTATION = 5  # sentences


class Dependencies(NamedTuple):
    """What the [N] sentences, and their [T] tokens, need in a summary."""

    previous: tf.Tensor  # [N], the body's sentence before it; -1 for the first
    leans: tf.Tensor  # [N], it has a pronoun or the like, and so needs that sentence
    completes: tf.Tensor  # [N], it goes on with that sentence's quotation or teaser, or denies it
    is_suitable: tf.Tensor  # [N], false for a question, a few words, a slip, part of a quotation
    needs_mention: tf.Tensor  # [T], an earlier sentence of the summary must have this word


def latest(flags: tf.Tensor, groups: tf.Tensor) -> tf.Tensor:
    """For each place, the last earlier one in its group that is flagged; -1 if there is none."""
    flagged = tf.concat([[-1], tf.cast(tf.where(flags)[:, 0], tf.int32)], 0)
    found = tf.gather(flagged, tf.cumsum(tf.cast(flags, tf.int32), exclusive=True))
    return tf.where(tf.gather(groups, tf.maximum(found, 0)) == groups, found, -1)


def _quotations(lines: tf.Tensor, blocks: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Flags the quotations that are cut off or lack a speaker, and those that open inside one."""
    lone = rewrite(lines, cues.LONE_QUOTES)
    event = latest(lone != "", blocks)
    left_open = tf.gather(matches(lone, ".*<"), tf.maximum(event, 0)) & (event >= 0)
    inside = left_open & (tf.range(tf.size(lines)) - event < _LONGEST_QUOTATION)
    # A quotation of several paragraphs opens again at each, and closes only at the last.
    stays_open = matches(lone, ".*<") | (inside & (lone == ""))
    reopens = tf.roll(stays_open, 1, 0) & matches(lines, r'["“]\C*') & (event < 0)
    return (lone != "") | inside | matches(lines, cues.ONLY_QUOTATION), inside | reopens


def _names(documents: Documents, is_usual_name: tf.Tensor) -> tf.Tensor:
    """[T] flags. A capital that opens a sentence says nothing, and lower-cased text has none."""
    tokens, count = documents.tokens, tf.size(documents.sentences.rows)
    has_capital = tokens.forms != tf.strings.lower(tokens.forms)
    is_cased = tf.gather(sums(has_capital, tokens.sentences, count) > 0, tokens.sentences)
    is_inner = count_within(has_capital, tokens.sentences) > 0
    return tf.where(is_cased, has_capital & (is_inner | is_usual_name), is_usual_name)


def find_dependencies(
    documents: Documents, codes: tf.Tensor, is_usual_name: tf.Tensor, strict: bool
) -> Dependencies:
    """Finds what each sentence leans on.

    Args:
        documents: the articles.
        codes: [T] numbers from 0 that are equal for the same word in the same article.
        is_usual_name: [T] flags of the words that are usually spelled with a capital.
        strict: also count the weaker ties, which make a summary read badly but not falsely.
    """
    sentences, segments, tokens = documents
    lines = join_segments(documents, (segments.kinds == cuts.KEPT) | (segments.kinds == cuts.ASIDE))
    count, owners = tf.size(lines), tokens.sentences
    distinct, kinds = tf.unique(tokens.words)

    def are(pattern: str) -> tf.Tensor:
        return tf.gather(matches(distinct, pattern), kinds)

    def before(flags: tf.Tensor) -> tf.Tensor:
        return tf.roll(flags, 1, 0) & (tf.roll(owners, 1, 0) == owners)

    def after(flags: tf.Tensor) -> tf.Tensor:
        return tf.roll(flags, -1, 0) & (tf.roll(owners, -1, 0) == owners)

    places = tf.range(tf.size(owners))
    in_body = tf.gather(sentences.is_body, owners)
    firsts = tf.math.unsorted_segment_min(
        tf.where(in_body, places, tf.size(places) - 1), codes, tf.size(places)
    )
    first = tf.gather(firsts, codes)
    is_known = tf.gather(owners, first) < owners

    # "Mr Brenner" needs "Aldo Brenner", and "IMF" needs "... Fund (IMF)".
    is_title = are(rf"{TITLES}\.?|sir|lord|lady|miss|president|judge")
    is_name = _names(documents, is_usual_name) & ~is_title & ~are(cues.DATES)
    in_full_name = before(is_name) | after(is_name)
    is_short_name = is_name & ~in_full_name & tf.gather(in_full_name | before(are(r"\(")), first)
    # "The plant" needs the sentence that first names a plant.
    is_opening = count_within(~are(r"but|and|however|meanwhile|[^a-z\d]+"), owners) == 0
    follows_the = before(is_opening & are("the"))
    is_definite = follows_the & ~is_name & ~after(are("of|that|to|who"))

    names_someone = (is_name & ~before(are("in|on|at|to|from"))) | (is_opening & are("an?"))
    is_pronoun = are("he|she|him|his|her") | (before(are("the")) & are(r"\d+-year-old"))
    is_unbound = is_pronoun & (count_within(names_someone, owners) == 0)
    sums_up = is_definite & ~is_known & are(cues.SHELL_NOUNS)
    # "The former Leeds striker" stands for a name that was given just before.
    column = count_within(tf.ones_like(owners), owners)
    in_subject = (count_within(follows_the, owners) > 0) & (column <= _LONGEST_EPITHET)
    sums_up |= in_subject & are(cues.EPITHETS) & ~after(is_name)
    points_back = matches(lines, cues.POINTS_BACK) & ~matches(lines, cues.POINTS_NOWHERE)
    points_back |= matches(lines, cues.POINTS_BACK_WITHIN)
    # A list's item needs the items before it, up to the line that introduces them.
    is_governed = matches(sentences.texts, LIST_ITEM)
    is_governed |= tf.roll(matches(sentences.texts, r"\C*:"), 1, 0)
    is_governed |= matches(lines, cues.HYPOTHETICAL) & tf.roll(matches(lines, cues.CONDITION), 1, 0)
    leans = points_back | is_governed | (sums(is_unbound | sums_up, owners, count) > 0)
    needs_mention = (is_short_name | is_definite) & is_known
    if strict:
        is_short = sums(tf.ones_like(owners), owners, count) < _SHORT_SENTENCE
        is_pointer = are(cues.WEAK_POINTERS) | (are("this") & ~after(are(cues.SELF_EVIDENT)))
        leans |= is_short | (sums(is_pointer, owners, count) > 0)
        leans |= matches(lines, cues.SPEAKER_LABEL) | matches(lines, cues.LATE_PRONOUN)
        leans |= ~matches(lines, cues.HAS_VERB) | matches(lines, cues.PAST_PERFECT)
        opens_clause = (column <= _LONGEST_EPITHET) | before(are(","))
        is_early = opens_clause & (count_within(is_name, owners) == 0)
        leans |= sums(is_early & are("it|its|they|their|them"), owners, count) > 0
        leans |= sums(follows_the & ~is_known & ~after(is_name), owners, count) > 0
        is_vague = (
            before(are("the")) & are(cues.SHELL_NOUNS) & ~is_known & ~after(are("of|that|to"))
        )
        # Before a word that the article also has after "a", "that" is a demonstrative.
        is_countable = tf.gather(sums(before(are("an?")), codes, tf.size(codes)) > 0, codes)
        is_vague |= before(are("that")) & is_countable & ~is_name
        leans |= sums(is_vague, owners, count) > 0
        needs_mention |= ((before(are("the")) & ~is_name) | follows_the) & is_known
    is_quoted, in_quotation = _quotations(lines, sentences.blocks)
    in_quotation &= tf.roll(sentences.is_body, 1, 0)  # or it would follow another sentence
    is_denial = matches(lines, cues.DENIAL) & (tf.strings.length(lines) < _BRIEF_DENIAL)
    previous = latest(sentences.is_body, sentences.rows)
    says_little = matches(lines, cues.UNINFORMATIVE) & ~is_denial
    is_teaser = says_little | (matches(lines, cues.ONLY_QUOTATION) & (previous < 0))
    is_flawed = matches(lines, cues.POINTS_AHEAD) | matches(lines, cues.SLIP)
    is_flawed |= matches(sentences.texts, cues.LOST_START)
    return Dependencies(
        previous,
        leans,
        is_denial | in_quotation | tf.gather(tf.concat([[False], is_teaser], 0), previous + 1),
        sentences.is_body & ~(is_quoted | says_little | is_flawed),
        needs_mention,
    )
