"""Lower-cased tokens back to text as a person would write it, in core graph ops.

Each summary token is matched to the place in the article whose neighbours agree best. That place
gives its capitals and spacing; general rules cover the joins between copied stretches.
"""

from typing import NamedTuple

import tensorflow as tf

from data_pipeline.text.sentences import UNSPACED_SCRIPTS
from data_pipeline.text.tokenizer import CLITICS, Tokens, may_open_sentence

_CONTEXT = 3  # neighbours on each side that vote for a place in the article
# Before a capitalised word, these are still no part of a name, as "New" and "South" may be.
_NEVER_NAMES = (
    "the|an?|this|that|some|two|his|her|its|their|and|but|or|so|if|as|when|while|after|before|since"
    "|in|on|at|by|for|from|to|with|of|now|then|yet|last|former"
)
_CLOSING_BRACKETS = r"[)\]}»）】」』》]"
_NO_SPACE_BEFORE = rf"[.,;:!?%،؛؟।]|\.\.\.|{_CLOSING_BRACKETS}|n't|'(?:{CLITICS})"
_NO_SPACE_AFTER = r"[(\[{«¿¡（【「『《]"
_UNSPACED = rf"[{UNSPACED_SCRIPTS}\x{{3000}}-\x{{303F}}\x{{FF01}}-\x{{FF20}}]\pM*"


class _Article(NamedTuple):
    """`Tokens`, padded to [B, S] with at least one empty column."""

    words: tf.Tensor
    forms: tf.Tensor
    attached: tf.Tensor


def _matches(strings: tf.Tensor, pattern: str) -> tf.Tensor:
    return tf.strings.regex_full_match(strings, pattern)


def shift(values: tf.Tensor, by: int, axis: int = 1) -> tf.Tensor:
    """Moves values `by` places later along `axis`; the gap is filled with "", 0 or False."""
    length = tf.shape(values)[axis]
    origin = tf.range(length) - by
    inside = tf.reshape(
        (origin >= 0) & (origin < length), [-1] + [1] * (values.shape.rank - axis - 1)
    )
    return tf.where(inside, tf.roll(values, by, axis), tf.zeros([], values.dtype))


def _agreement(words: tf.Tensor, article_words: tf.Tensor) -> tf.Tensor:
    """[B, T, S]: 0 where two tokens differ, else 1 and the unbroken run of equal neighbours."""
    equal = tf.equal(words[:, :, None], article_words[:, None]) & (words != "")[:, :, None]
    votes = tf.cast(equal, tf.int32)
    for side in (1, -1):
        run = equal
        for _ in range(_CONTEXT):
            run = equal & shift(shift(run, side, axis=1), side, axis=2)
            votes += tf.cast(run, tf.int32)
    return votes


def _at(values: tf.Tensor, places: tf.Tensor) -> tf.Tensor:
    return tf.gather(values, places, batch_dims=1)


def _spell(
    words: tf.Tensor, usual: tf.Tensor, article: _Article, votes: tf.Tensor, continues: tf.Tensor
) -> tf.Tensor:
    """The article's form of each token, less a capital that it owed to opening a sentence."""
    places = tf.argmax(votes, -1)
    form = _at(article.forms, places)
    opens = may_open_sentence(shift(article.words, 1))
    starts_name = _matches(_at(shift(article.forms, -1), places), r"\p{Lu}\C*")
    starts_name &= shift(continues, -1) & ~_matches(words, _NEVER_NAMES)
    doubtful = _at(opens, places) & _matches(form, r"\p{Lu}\C*") & ~continues & ~starts_name

    inner_votes = tf.where(opens[:, None], 0, votes)
    inner_form = _at(article.forms, tf.argmax(inner_votes, -1))
    by_habit = tf.where(_matches(form, r"\p{Lu}\p{Ll}*") & (usual != ""), usual, form)
    return tf.where(
        doubtful, tf.where(tf.reduce_max(inner_votes, -1) > 0, inner_form, by_habit), form
    )


def _opening_quotes(
    words: tf.Tensor, article: _Article, places: tf.Tensor, in_context: tf.Tensor
) -> tf.Tensor:
    """Flags the quotation marks that open: as the article shows, or else every other one."""
    left, right = article.attached, shift(article.attached, -1)
    before_word = _matches(shift(article.words, -1), rf"[^\pP{UNSPACED_SCRIPTS}]\C*")
    opens = tf.where(
        left | right, right & (~left | before_word), _matches(article.forms, "`+|[“‘„‚]")
    )
    closes = ~opens & (left | _matches(article.forms, "''|[”’]"))
    opening = tf.zeros_like(in_context)
    for mark in "\"'":
        is_mark = tf.equal(words, mark)
        by_turn = tf.cumsum(tf.cast(is_mark, tf.int32), axis=1) % 2 == 1
        shown = in_context & _at(opens | closes, places)
        opening |= is_mark & tf.where(shown, _at(opens, places), by_turn)
    return opening


def _sentence_starts(words: tf.Tensor, closers: tf.Tensor, joined: tf.Tensor) -> tf.Tensor:
    """Flags each token that opens a sentence after the first."""
    is_number_sign = (shift(words, 1) == "no") & _matches(shift(words, -1), r"\d\C*")
    full_stop = (tf.equal(words, ".") & ~is_number_sign) | _matches(words, "[।。！？]")
    for _ in range(2):
        full_stop |= closers & shift(full_stop, 1)
    # A question or exclamation inside quotation marks seldom ends the sentence around it.
    ends = full_stop | _matches(words, "[!?؟]")
    return shift(ends, 1) & ~closers & (~joined | _matches(shift(words, 1), _UNSPACED))


def _capitalize(forms: tf.Tensor, where: tf.Tensor) -> tf.Tensor:
    """Capitalises plain words; `iPhone`, addresses and codes stay as they are."""
    first = tf.strings.regex_replace(forms, r"^(.)\C*", r"\1")
    capital = tf.strings.upper(first, "utf-8") + tf.strings.regex_replace(forms, "^.", "")
    return tf.where(where & _matches(forms, r"\p{Ll}[\p{Ll}\pM'’-]*\.?"), capital, forms)


def written_tokens(
    words: tf.Tensor, usual_forms: tf.Tensor, source: Tokens
) -> tuple[tf.Tensor, tf.Tensor]:
    """Spells each token of some summaries.

    Args:
        words: [B, T] tokens of the summaries, padded with "".
        usual_forms: [B, T] how the training text spells each inside a sentence; "" if unknown.
        source: the articles' tokens.

    Returns:
        [B, T] strings, each with the space or line break that goes before it, and each token's
        place in its article, or -1.
    """
    width = tf.reduce_max(tf.concat([source.words.row_lengths(), [0]], 0)) + 1
    shape = tf.stack([source.words.nrows(), width])
    article = _Article(
        *(tf.ensure_shape(part.to_tensor(shape=shape), [None, None]) for part in source)
    )
    votes = _agreement(words, article.words)
    places = tf.argmax(votes, -1)
    copied = tf.reduce_max(votes, -1) > 0
    previous = shift(words, 1)
    continues = copied & (previous != "") & tf.equal(_at(shift(article.words, 1), places), previous)

    forms = tf.where(
        copied,
        _spell(words, usual_forms, article, votes, continues),
        tf.where(usual_forms != "", usual_forms, words),
    )
    forms = tf.strings.regex_replace(forms, "^(?:``|'')$", '"')
    stands_alone = ~_at(article.attached | shift(article.attached, -1), places)
    forms = tf.where(tf.equal(forms, "`") & stands_alone, "'", forms)
    # PTB text repeats the stop of an abbreviation that ends a sentence.
    forms = tf.where(tf.equal(words, ".") & _matches(previous, r"\C*[a-z]\."), "", forms)

    opening_quotes = _opening_quotes(words, article, places, tf.reduce_max(votes, -1) > 1)
    prices = _matches(words, r"\p{Sc}") & _matches(shift(words, -1), r"\.?\d\C*")
    openers = opening_quotes | prices | _matches(words, _NO_SPACE_AFTER)
    closers = (_matches(words, "[\"']") & ~opening_quotes) | _matches(words, _CLOSING_BRACKETS)
    attached = continues & _at(article.attached, places)
    unspaced = _matches(words, _UNSPACED)
    joined = (
        attached
        | closers
        | _matches(words, _NO_SPACE_BEFORE)
        | shift(openers, 1)
        | (unspaced & shift(unspaced, 1))
        | ((unspaced | shift(unspaced, 1)) & ~continues)
    )

    breaks = _sentence_starts(words, closers, joined) & (words != "")
    starts = breaks | (previous == "")
    forms = _capitalize(forms, starts | shift(starts & openers, 1))
    gaps = tf.where(breaks, "\n", tf.where(joined | starts | (words == ""), "", " "))
    return gaps + forms, tf.where(copied, tf.cast(places, tf.int32), -1)
