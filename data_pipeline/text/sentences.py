"""Sentence splitting, and which sentences belong to an article's body. No TensorFlow.

`split_graph.py` states the same steps in graph ops, from the same tables.
"""

from typing import NamedTuple

from data_pipeline.text.blocks import BULLET, split_blocks
from data_pipeline.text.boundaries import CITATION, END, FOOTNOTE, MARK_ENDS
from data_pipeline.text.markup import HEADING, without_markup
from data_pipeline.text.rewrites import Rule, any_of, matches, rewrite

# Scripts written without spaces, where each character is a token. Korean has spaces.
UNSPACED_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}ー"
END_MARKS = ".!?।。！？؟"

# The roles of a sentence. Boilerplate is a byline, caption, teaser or notice. A fragment is a
# heading, or anything else that does not end as a sentence does.
BOILERPLATE, FRAGMENT, PROSE = range(3)
# Fragments count as the body where prose is less than this share of both, as in notes or verse.
PROSE_PERCENT = 20

_LABELS = any_of(
    r"""photos? photograph images? pictures? pictured caption credits? sources? illustration video
    watch read read.more related related.\w+ see.also more opinion explainer gallery ireport
    editor.?.?s.note eds.note programming.note disclaimer tags? keywords? subject advertisement"""
)
# A short paragraph with one of these is a notice about the page or its author.
_NOTICES = (
    r"(?:on|of) this page|you can follow (?:him|her|them|us|\w+ \w+) on"
    r"|expressed in this commentary|transcript is (?:published|available)|by a team of journalists"
    r"|thank you for (?:reading|using|watching)"
)
BOILERPLATE_BLOCK = (
    rf"(?:{HEADING}|#{{1,6}} [A-Z]|(?:\(\w+\)[ -]*)?[(\[]?(?i:{_LABELS}):"
    r"|(?:Figure|Fig\.|Table) \d+[.:])\C*"
    r"|\C{0,300}(?:[(\[](?i:photo|image|picture|credit)[^()]*[)\]]|(?:Photo|Photograph|Credit): .*"
    r"|Getty Images\)?|/(?:AP|AFP|Reuters)\)?)\.?"
    rf"|(?:[^.]*\.)?[^.]*(?i:{_NOTICES})(?:[^.]*\.){{0,4}}[^.]*"
)
# A short question or exclamation alone, or a line whose only stop closes an acronym, is a heading.
HEADING_BLOCK = r"""[^."“(]{1,70}[?!]|[^.]{1,70} (?:[A-Z]\.){2,3}"""
# What a colon introduces may be denied there, or be somebody's claim, so it is no prose by itself.
INTRODUCTION = r"\C* [a-z]+:"
# But a label such as "Full story:" only names a part of the text.
PART_LABEL = (
    r"(?i)(?:the )?(?:full|original|previous|earlier|latest|main|key|executive) "
    r"(?:story|article|report|text|update|developments|summary|points):"
)
LIST_ITEM = rf"{BULLET}\C*"
BOILERPLATE_SENTENCE = (
    r"(?i:by \. |(?:last )?(?:published|updated|posted)(?: at| on)?[ :.]*(?:\d|$)"
    r"|\d\d?:\d\d (?:[ap]m )?(?:e[sd]t|gmt|bst)|copyright (?:©|\d)|©|click here|sign up (?:for|to) "
    r"|subscribe (?:to|now)|follow (?:us|@)|e-?mail (?:to a friend|us |your story)|share this"
    r"|(?:watch|see|listen to) (?:the |a |full )*(?:video|photos|interview)"
    r"|read more\b|for more(?: information| ?,)|editor.?.?s note ?:)\C*"
    r"|(?i:\C*(?:contributed to this (?:report|story|article)|all rights reserved"
    r"|may not be published|expressed in this commentary)\C*)"
    r"|(?:By|Written by|Reporting by|Story by)(?: (?:[A-Z][\w.'’-]*|and|for|in|the),?){2,12}\.?"
    r"|(?:Watch|See|Read) \C*» ?\.?|[^\pL]*"
)
WHOLE_SENTENCE = rf"""\C*[{END_MARKS}](?:{FOOTNOTE}|{CITATION}|[ "'’”»)\]*_」』）])*"""
# Tokenised text puts a stop after every line, so there a few words are no sentence. Nor is what
# trails off, ends in a decimal number, or opens with a comma or, among capitals, with a word that
# cannot open one.
CUT_SHORT = (
    r"(?:[^ ]+ ){1,4}\.|\C*(?:\.\.\.|\. \. \.)[ \])]*|(?:\C*\D)?\d{1,3}\.\d{1,3}[)\]]?"
    r"|[,;]\C*|(?:and|or|of|who|which|next|after|to|in|with) \C*[A-Z]\C*"
)
NO_MARKERS = (Rule(HEADING, ""),)


class Sentence(NamedTuple):
    """A sentence on one line, and whether a summary may use it."""

    text: str
    is_body: bool


def _role(sentence: str, block_role: int) -> int:
    if matches(sentence, BOILERPLATE_SENTENCE):
        return BOILERPLATE
    is_whole = matches(sentence, WHOLE_SENTENCE) and not matches(sentence, CUT_SHORT)
    return min(block_role, PROSE if is_whole else FRAGMENT)


def read_sentences(text: str) -> list[Sentence]:
    """Splits raw, tokenised or marked-up text, and flags the sentences of its body."""
    found, is_introduced, previous = [], False, ""
    for block in filter(None, split_blocks(without_markup(text))):
        is_introduced &= matches(block, LIST_ITEM)
        is_introduced |= matches(previous, INTRODUCTION) and not matches(previous, PART_LABEL)
        block_role = FRAGMENT if is_introduced or matches(block, HEADING_BLOCK) else PROSE
        block_role = BOILERPLATE if matches(block, BOILERPLATE_BLOCK) else block_role
        sentences = rewrite(block, NO_MARKERS + MARK_ENDS).split(END)
        found += [(s, _role(s, block_role)) for s in sentences if s]
        previous = block
    prose, fragments = (
        sum(len(s) for s, role in found if role == wanted) for wanted in (PROSE, FRAGMENT)
    )
    least = PROSE if 100 * prose >= PROSE_PERCENT * (prose + fragments) else FRAGMENT
    least = least if prose + fragments else BOILERPLATE
    return [Sentence(sentence, role >= least) for sentence, role in found]


def split_sentences(text: str) -> list[str]:
    """The sentences of a text, each on one line. A heading or a list item is one of them."""
    return [sentence.text for sentence in read_sentences(text)]


def body_sentences(text: str) -> list[str]:
    """The sentences less headings, captions, bylines and teasers, unless nothing else is there."""
    return [sentence.text for sentence in read_sentences(text) if sentence.is_body]
