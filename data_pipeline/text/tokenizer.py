"""The one tokeniser, in core graph ops, for `prepare` and for the export.

It cuts at least as finely as the Penn Treebank (PTB) tokeniser and reads that tokeniser's escapes,
so raw text and its PTB form give the same tokens.
"""

from typing import NamedTuple

import tensorflow as tf

from data_pipeline.text.normalization import clean, compose_accents
from data_pipeline.text.sentences import UNSPACED_SCRIPTS

CLITICS = "s|m|d|re|ve|ll"
# These keep their stop as one token. The list is part of the tokeniser's version.
_ABBREVIATIONS = (
    r"(?:[a-z]\.)*[a-z]|ph\.d|mrs?|ms|dr|prof|st|mt|ft|jr|sr|sen|rep|gov|rev|gen|lt|col|maj|capt"
    "|sgt|cpl|adm|inc|corp|co|ltd|bros|vs|etc|jan|feb|aug|sept|oct|nov|dec"
)
_LETTER = rf"(?:[^\pP\pS\pZ\pC{UNSPACED_SCRIPTS}]|[_\x{{FFFD}}])"
_RUN = rf"(?:\d(?:[,:]\d)+|{_LETTER})+"
_WORD = rf"(?:^\.|[#@])?{_RUN}(?:[-‐‑./&'’@+=\x{{200C}}\x{{200D}}]{_RUN})*"
_BRACKETED = r"\([\w%.,-]*\)"
_URL = (
    r"(?i:[a-z]{2,8}://|www\.)"
    rf"(?:[-.,:;/?#@!$&*+=%~]|{_BRACKETED}|{_LETTER})*(?:[/=]|{_BRACKETED}|{_LETTER})"
)
_TOKEN = rf"(?i:-[lr][rsc]b-)|``|''|--+|\.\.+|{_URL}|{_WORD}|.\pM*"

# Rewrites of one piece of text between spaces. From the first on, a space follows every token.
_CUTS = (
    (_TOKEN, r"\0 "),
    (rf"(?i)([^ ])(n['’]t|['’](?:{CLITICS})) ", r"\1 \2 "),
    (r"(?i)([^ ])(n['’]t) ", r"\1 \2 "),  # the inner one of "shouldn't've"
    (rf"(?i)(^| )(['’]) ({CLITICS}) ", r"\1\2\3 "),
    (rf"(?i)(^| )({_ABBREVIATIONS}) \. ", r"\1\2. "),
    (r"(?i)(^| )(?:(can)(not)|(gon|wan)(na)|(got)(ta)) ", r"\1\2\4\6 \3\5\7 "),
    *(
        (f"(?i)-{escape}- ", f"{bracket} ")
        for escape, bracket in zip(
            ("lrb", "rrb", "lsb", "rsb", "lcb", "rcb"), "()[]{}", strict=True
        )
    ),
)
# Spellings that the model reads as one. None changes the number of tokens, and a form has
# one word wherever it stands.
_FOLDS = (
    ("``|''|[“”„]", '"'),
    ("[`‘’‚]", "'"),
    ("[‐‑]", "-"),
    ("(?:---+|[–—―]) ", "-- "),
    (r"(?:\.\.+|…) ", "... "),
    ("# ", "£ "),  # PTB's pound sign
)


class Tokens(NamedTuple):
    """The tokens of a batch of texts; each field is ragged, [B, tokens]."""

    words: tf.RaggedTensor  # lower-cased and folded: what the model reads
    forms: tf.RaggedTensor  # as the text spells them
    attached: tf.RaggedTensor  # true where no space stands before the token


def _rewrite(pieces: tf.Tensor, rules: tuple[tuple[str, str], ...]) -> tf.Tensor:
    for pattern, replacement in rules:
        pieces = tf.strings.regex_replace(pieces, pattern, replacement)
    return pieces


@tf.function(input_signature=[tf.TensorSpec([None], tf.string)], autograph=False)
def tokenize(texts: tf.Tensor) -> Tokens:
    """Tokenises [B] strings of any bytes. A text's tokens do not depend on its neighbours."""
    pieces = tf.strings.split(clean(texts))
    # Text repeats itself, so the regular expressions see each distinct piece once.
    distinct, occurrences = tf.unique(pieces.values)
    cut = _rewrite(compose_accents(distinct), _CUTS)
    forms = tf.strings.split(cut)
    words = tf.strings.split(_rewrite(tf.strings.lower(cut, "utf-8"), _FOLDS))

    places = tf.ragged.range(
        tf.gather(forms.row_starts(), occurrences), tf.gather(forms.row_limits(), occurrences)
    )
    row_splits = tf.gather(places.row_splits, pieces.row_splits)
    attached = tf.ragged.range(forms.row_lengths()).values > 0
    return Tokens(
        *(
            tf.RaggedTensor.from_row_splits(
                tf.gather(values, places.values), row_splits, validate=False
            )
            for values in (words.values, forms.values, attached)
        )
    )


def has_words(texts: tf.Tensor) -> tf.Tensor:
    """Flags the UTF-8 strings that hold a letter or a digit."""
    return tf.strings.regex_full_match(texts, r"[^\pL\pN]*[\pL\pN]\C*")


def may_open_sentence(previous_words: tf.Tensor) -> tf.Tensor:
    """Flags tokens whose capital may be due to their place, given the token before each."""
    return tf.strings.regex_full_match(previous_words, r"""|[.!?:"')•]|--""")
