"""All that a faithful summary may leave out of a sentence. None of it changes the claim.

The rules cut a sentence into segments, each of which opens with a letter that gives its kind.
"""

from data_pipeline.text.blocks import BULLET
from data_pipeline.text.boundaries import CITATION, FOOTNOTE
from data_pipeline.text.markup import CUT
from data_pipeline.text.rewrites import Rule, any_of

KEPT = "k"
NOISE = "n"  # always left out: a dateline, a bullet, a citation mark, a pointer to a picture
CONNECTIVE = "c"  # left out unless the sentence before is in the summary
ASIDE = "a"  # an age, or a sum in a second currency: the pointer decoder decides
OPENING = "o"  # put before the body's first sentence, the only one that may have a bare dateline

_DASH = "(?:--?|[–—])"
_AGENCY = r"\( ?(?i:cnn[\w .]{0,20}|ap|afp|reuters|upi|bloomberg|\w{1,20}\.com) ?\)"
_PLACE_WORD = r"[A-Z][^ ()]*"
_PLACE = rf"{_PLACE_WORD}(?: (?:{_PLACE_WORD}|of|the|de|\d\d?,?)){{0,6}}"
_DATELINE = (
    rf"(?:{_PLACE} ?)?{_AGENCY} ?{_DASH}+ ?|[a-z][a-z ,.'-]{{0,40}}{_AGENCY} {_DASH} "
    rf"|(?:{_PLACE} )?\(CNN\)|{_AGENCY} ?"
)
# Only the body's first sentence may have a place without an agency, or a credit of any name.
_CITY = r"[A-Z][\w.]+(?: [A-Z][\w.]+){0,2}"
_BARE_DATELINE = (
    rf"(?:{_CITY}, {_CITY}|[A-Z]{{3,}}(?: [A-Z]{{3,}})?) (?:--|[–—]) "
    rf"|(?:{_CITY}(?:, {_CITY})? )?\((?:the )?{_CITY}(?: (?:[+&]|and|of) {_CITY})?\)"
    rf"(?: ?{_DASH} ?)?"
)
# "FALSE - The dam has burst" has the shape of a dateline, and is none.
_VERDICTS = any_of(
    r"""false fake untrue wrong incorrect misleading myth hoax rumou?r claim alleged\w* unconfirmed
    unverified disputed debunked retracted corrected correction satire parody fiction opinion draft
    example hypothetical no not never if warning caution sponsored"""
)
_TEASER = r"(?i:scroll down (?:for|to see|to watch)(?: the| a| full)* videos? (?:\. )?)"
_CONNECTIVES = any_of("however meanwhile moreover furthermore nevertheless nonetheless also still")
_PICTURE = (
    r" ?\( ?(?:(?:pictured|file (?:picture|photo|image))(?: (?:above|below|left|right|here))?"
    r"|(?:far |top |bottom )?(?:left|right)|inset) ?\)| ?, pictured(?: (?:above|left|right))? ?,"
)
_AMOUNT = r" ?\d[\d.,]*(?: ?(?:bn|m|million|billion|trillion))?"


def _segment(kind: str, group: int) -> str:
    return rf"{CUT}{kind}\{group}{CUT}{KEPT}"


# They apply to a sentence with `KEPT` or `OPENING` before it.
MARK_CUTS = (
    Rule(rf"^{OPENING}(\(?(?:\w+,? ){{0,2}}(?i:{_VERDICTS})\b)", rf"{KEPT}\1"),
    Rule(rf"""^{OPENING}({_BARE_DATELINE})(["“]?[A-Z])""", KEPT + _segment(NOISE, 1) + r"\2"),
    Rule(f"^{OPENING}", KEPT),
    Rule(rf"^{KEPT}({_DATELINE}|{_TEASER})(\C)", KEPT + _segment(NOISE, 1) + r"\2"),
    # "- 5 degrees" may be a negative number.
    Rule(rf"^{KEPT}({BULLET})([^\d£$€.])", KEPT + _segment(NOISE, 1) + r"\2"),
    Rule(
        rf"^{KEPT}((?i:{_CONNECTIVES}) ?, |(?:[Bb]ut|[Aa]nd) )"
        r"((?:the|an?|he|she|they|it|his|her|their|there|some|many|[A-Z][a-z]+) )",
        KEPT + _segment(CONNECTIVE, 1) + r"\2",
    ),
    # Only after punctuation: "values[1]" and "in [0, 1]" are no citations.
    Rule(
        rf"""([.,;:!?"”’)])((?:{CITATION})+)( |[.,;:]|$)""",
        r"\1" + _segment(NOISE, 2) + r"\3",
    ),
    Rule(rf"""([a-z)%"”][.!?]["”’]?| \d{{4}}\.)({FOOTNOTE})$""", r"\1" + _segment(NOISE, 2)),
    Rule(rf"(\w)({_PICTURE})", r"\1" + _segment(NOISE, 2)),
    Rule(
        rf"^({KEPT}(?:[A-Z][\w'’-]+ ){{1,2}}[A-Z][\w'’-]+)(, \d\d,)"
        r"( (?:is|was|has|had|said|[a-z]+ed) )",
        r"\1" + _segment(ASIDE, 2) + r"\3",
    ),
    Rule(
        rf"(?:(\${_AMOUNT})( \([£€]{_AMOUNT}\))|([£€]{_AMOUNT})( \(\${_AMOUNT}\)))",
        rf"\1\3{CUT}{ASIDE}\2\4{CUT}{KEPT}",
    ),
)
