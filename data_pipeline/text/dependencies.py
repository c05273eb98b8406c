"""Finds the sentences that cannot stand alone in a summary, and the earlier ones that they need."""

from typing import NamedTuple

import tensorflow as tf

from data_pipeline.text import cuts
from data_pipeline.text.boundaries import SPEECH_VERBS, TITLES
from data_pipeline.text.document import Documents, count_within, join_segments
from data_pipeline.text.rewrites import Rule, any_of
from data_pipeline.text.sentences import LIST_ITEM, UNSPACED_SCRIPTS
from data_pipeline.text.split_graph import matches, rewrite, sums

_QUOTE = r"""(?:["“‘'`(]+ ?)?"""
_POINTERS = any_of(
    r"""he she they it his her their its him this that these those such both neither either others
    another instead otherwise so then yet therefore thus hence similarly likewise consequently later
    afterwards? but and however or nor because plus again now.(?:he|she|they|it) as.a.result as.such
    in.addition in.response in.return in.turn in.fact indeed for.example for.instance
    (?:by|in).contrast on.the.other.hand at.the.(?:same.)?time since.then until.then
    despite.th(?:is|at|ese) after.th(?:is|at) if.(?:so|not) even.so among.th(?:em|ose)
    \w+.of.(?:them|these|those)
    the.(?:latter|same|others?|rest|pair|couple|duo|trio|two|three|\d\d.year.old)"""
)
_POINTS_BACK = (
    rf"(?i){_QUOTE}{_POINTERS}(?:[ ,'’]\C*)"
    rf"""|\C*[,?!] ?(?:''|["”'’])? (?:he|she|they|it) {SPEECH_VERBS}\b\C*"""
    r"|(?:after|although|as|at|before|by|during|for|if|in|last|on|once|since|under|when|while)"
    r" (?:[^,]{0,40}, )?(?:they|their|it|its|th(?:is|ese|ose))\b\C*"
)
_SELF_EVIDENT = any_of(
    """week weekend month year morning evening season summer winter paper work study article chapter
    essay guide book document note"""
)
_POINTS_NOWHERE = rf"(?i)(?:\w+ )?this {_SELF_EVIDENT}\b\C*"
# "The move" and the like sum up what was said just before.
_SHELL_NOUNS = any_of(
    """move moves decision announcement incident comments? remarks? claims? allegations?
    accusations? news findings? results? figures? changes? measures? plans? proposals? idea deal
    agreement ruling verdict case issue problem reason result question answer warning statement
    letter report study survey video footage attack crash scheme project company firm group team
    agency man woman boy girl men women child victim suspect family source official officials
    spokesman spokeswoman"""
)
_EPITHETS = any_of(
    """band group firm company giant maker club side team star singer actor actress director author
    boss chief coach manager captain striker forward midfielder defender player international native
    man woman leader politician senator"""
)
_DATES = any_of(
    """i (?:mon|tues|wednes|thurs|fri|satur|sun)day january february march april may june july
    august september october november december"""
)
# Reduces a sentence to its quotation marks that have no partner: "<" opens, and ">" closes.
_LONE_QUOTES = (
    Rule("[<>}|]", "."),
    Rule(r"(\w)['’](\w)| ['’]([smd]|re|ve|ll|\d\ds)\b", r"\1\2\3"),
    # In tokenised text, two apostrophes close, and a straight mark between spaces may do either.
    Rule(" ''( |$)", r" >\1"),
    Rule(r"""^["'] """, "< "),
    Rule(r"""([^sn]) ["']( |$)""", r"\1 |\2"),
    Rule(r"""(^|[ (\[:—])["'](["']?[^ .,])|[“‘]|`+""", r"\1<\2"),
    Rule(r"<['\"]", "<<"),
    Rule(r"""([sn]) ?['’]( |$)""", r"\1}\2"),  # a possessive, unless a quotation is open
    Rule(r"""''|["”'’]""", ">"),
    Rule("[^<>}|]+", ""),
    *[Rule("[<|]}*[>}|]|}[|]", "")] * 2,
    Rule("}", ""),
)
_ONLY_QUOTATION = r"""["“][^"“”]*["”]\.?|(?:`+|[‘'])\C*[.!?] ?(?:''|['’])"""
_UNINFORMATIVE = rf"""\C*\?[ "”'’]*|(?:[^ ]+ ){{0,2}}[^ {UNSPACED_SCRIPTS}\p{{Thai}}]+|\(\C*\)\.?"""
_WEAK_POINTERS = any_of(
    "also too again other others another these those such same similar instead we"
)
_SHORT_SENTENCE = 12  # tokens
_DENIAL = (
    r"(?i)\C*\b(?:den(?:y|ie[sd])"
    r"|(?:is|was|are|were|proved|be) (?:false|untrue|not true|unfounded|a hoax|a myth))\b\C*"
)
_BRIEF_DENIAL = 120  # bytes
_LONGEST_EPITHET = 5  # tokens
_LONGEST_QUOTATION = 5  # sentences


class Dependencies(NamedTuple):
    """What the [N] sentences, and their [T] tokens, need in a summary."""

    previous: tf.Tensor  # [N], the body's sentence before it; -1 for the first
    leans: tf.Tensor  # [N], it has a pronoun or the like, and so needs that sentence
    completes: tf.Tensor  # [N], it goes on with that sentence's quotation, or briefly denies it
    is_suitable: tf.Tensor  # [N], false for a question, a few words, or a part of a quotation
    needs_mention: tf.Tensor  # [T], an earlier sentence of the summary must have this word


def latest(flags: tf.Tensor, groups: tf.Tensor) -> tf.Tensor:
    """For each place, the last earlier one in its group that is flagged; -1 if there is none."""
    flagged = tf.concat([[-1], tf.cast(tf.where(flags)[:, 0], tf.int32)], 0)
    found = tf.gather(flagged, tf.cumsum(tf.cast(flags, tf.int32), exclusive=True))
    return tf.where(tf.gather(groups, tf.maximum(found, 0)) == groups, found, -1)


def _quotations(lines: tf.Tensor, blocks: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Flags the quotations that are cut off or lack a speaker, and those that open inside one."""
    lone = rewrite(lines, _LONE_QUOTES)
    event = latest(lone != "", blocks)
    left_open = tf.gather(matches(lone, ".*<"), tf.maximum(event, 0)) & (event >= 0)
    inside = left_open & (tf.range(tf.size(lines)) - event < _LONGEST_QUOTATION)
    return (lone != "") | inside | matches(lines, _ONLY_QUOTATION), inside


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
    is_name = _names(documents, is_usual_name) & ~is_title & ~are(_DATES)
    in_full_name = before(is_name) | after(is_name)
    is_short_name = is_name & ~in_full_name & tf.gather(in_full_name | before(are(r"\(")), first)
    # "The plant" needs the sentence that first names a plant.
    is_opening = count_within(~are(r"but|and|however|meanwhile|[^a-z\d]+"), owners) == 0
    follows_the = before(is_opening & are("the"))
    is_definite = follows_the & ~is_name & ~after(are("of|that|to|who"))

    names_someone = (is_name & ~before(are("in|on|at|to|from"))) | (is_opening & are("an?"))
    is_pronoun = are("he|she|him|his|her") | (before(are("the")) & are(r"\d+-year-old"))
    is_unbound = is_pronoun & (count_within(names_someone, owners) == 0)
    sums_up = is_definite & ~is_known & are(_SHELL_NOUNS)
    # "The former Leeds striker" stands for a name that was given just before.
    column = count_within(tf.ones_like(owners), owners)
    in_subject = (count_within(follows_the, owners) > 0) & (column <= _LONGEST_EPITHET)
    sums_up |= in_subject & are(_EPITHETS) & ~after(is_name)
    points_back = matches(lines, _POINTS_BACK) & ~matches(lines, _POINTS_NOWHERE)
    # A list's item needs the items before it, up to the line that introduces them.
    is_governed = matches(sentences.texts, LIST_ITEM)
    is_governed |= tf.roll(matches(sentences.texts, r"\C*:"), 1, 0)
    leans = points_back | is_governed | (sums(is_unbound | sums_up, owners, count) > 0)
    needs_mention = (is_short_name | is_definite) & is_known
    if strict:
        is_short = sums(tf.ones_like(owners), owners, count) < _SHORT_SENTENCE
        leans |= is_short | (sums(are(_WEAK_POINTERS), owners, count) > 0)
        leans |= sums(follows_the & ~is_known & ~after(is_name), owners, count) > 0
        is_vague = before(are("the")) & are(_SHELL_NOUNS) & ~is_known & ~after(are("of|that|to"))
        leans |= sums(is_vague, owners, count) > 0
        needs_mention |= ((before(are("the")) & ~is_name) | follows_the) & is_known
    is_quoted, in_quotation = _quotations(lines, sentences.blocks)
    in_quotation &= tf.roll(sentences.is_body, 1, 0)  # or it would follow another sentence
    is_denial = matches(lines, _DENIAL) & (tf.strings.length(lines) < _BRIEF_DENIAL)
    return Dependencies(
        latest(sentences.is_body, sentences.rows),
        leans,
        is_denial | in_quotation,
        sentences.is_body & ~is_quoted & (is_denial | ~matches(lines, _UNINFORMATIVE)),
        needs_mention,
    )
