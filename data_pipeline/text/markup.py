"""Reduces HTML, entities, Penn Treebank escapes and invisible marks to plain text.

`SEPARATE` cuts a text into pieces, of which every second one is markup. It keeps the number of
characters, and a piece of markup becomes at most one visible character, so every visible character
of the result can be traced to its place in the input.
"""

import html.entities

from data_pipeline.text.rewrites import Rule, any_of, rewrite

# Control characters serve as markers, since the first rules take them out of the input.
CUT = "\x01"
HEADING = "\x03"  # opens a heading or a caption
GLUE = "\x04"  # stands where a word was hyphenated at the end of a line
_KEPT_HYPHEN = "\x05"

_HEADINGS = any_of("h[1-6] title figcaption caption button th dt summary")
_BLOCKS = any_of(
    """address article aside blockquote body br center dd details div dl figure footer form head
    header hr html li main nav ol p pre section table tbody td tfoot thead tr ul"""
)
_INLINE = any_of(
    """a abbr b bdi big cite code dfn em font i img ins kbd mark nobr o:p picture q s samp small
    span strong sub sup time tt u var wbr"""
)
# An attempt to match ends where the same element opens again, which keeps the time linear.
_HIDDEN = "|".join(
    rf"<{name}[ >](?:[^<]|<[^{name[0]}]|<{name[0]}[^{name[1]}])*?</{name}>"
    for name in ("script", "style", "nav", "footer", "del")
)
_TAG = (
    rf"(?i:{_HIDDEN}|<!--(?:[^<]|<[^!])*?-->|<!\[CDATA\[|\]\]>|<[!?](?:doctype|xml)[^<>]*>"
    rf"|</[a-z][\w:-]*\s*>|<[a-z][\w:-]*\s+[\w:\s-]+=[^<>]*>"
    rf"|<(?:{_HEADINGS}|{_BLOCKS}|{_INLINE})\s*/?>)"
)
_INVISIBLE = r"[^\P{Cf}\x{200C}\x{200D}]"  # Persian and Indic scripts spell with the two joiners

CHARACTERS = {
    **{f"&{name};": chr(code) for name, code in html.entities.name2codepoint.items()},
    **{f"&#{code};": html.unescape(f"&#{code};") for code in range(128, 160)},
    "&apos;": "'",
    "<^up>": "^",
    **{
        escape: bracket
        for name, bracket in zip(("lrb", "rrb", "lsb", "rsb", "lcb", "rcb"), "()[]{}", strict=True)
        for escape in (f"-{name}-", f"-{name.upper()}-")
    },
}
NUMBERED = r"&#(?:\d{1,6}|[xX][0-9a-fA-F]{1,5});"
_NAMED = "|".join(key.replace("^", r"\^") for key in CHARACTERS if "#" not in key)

_COMPOUND_STARTS = any_of(
    """all anti cast cross ex far first five four full half high ill large long low non one part
    second self short six small so third three top twenty thirty forty fifty two vice well"""
)
_COMPOUND_ENDS = any_of(
    "and or to based backed born free known led like old owned related run term time up year"
)
_CONTROLS = Rule(r"[^\P{Cc}\n]|[^\PZ ]", " ")
SEPARATE = (
    Rule(r"\r\n", " \n"),
    Rule(r"[\r\v\f\x{85}\x{2028}\x{2029}]", "\n"),
    _CONTROLS,
    Rule(r"<sup>([-−\d])", r"<^up>\1"),  # so that 10<sup>2</sup> does not become 102
    Rule(rf"((?i:\b{_COMPOUND_STARTS})|-[a-z]+)-( *\n)", rf"\1{_KEPT_HYPHEN}\2"),
    Rule(rf"-( *\n *(?:{_COMPOUND_ENDS}\b|[a-z]+-[a-z]))", rf"{_KEPT_HYPHEN}\1"),
    Rule(r"([A-Za-z][a-z])[-\x{AD}]( *\n *[a-z])", rf"\1{GLUE}\2"),
    Rule(_KEPT_HYPHEN, "-"),
    Rule(rf"({_TAG}|{_NAMED}|{NUMBERED}|{_INVISIBLE}+)", rf"{CUT}\1{CUT}"),
)
# For the pieces of markup, once entities and escapes have become their characters.
REDUCE = (
    _CONTROLS,
    Rule(_INVISIBLE, ""),
    Rule(rf"(?is)^<{_HEADINGS}(?:[\s/].*)?>$", f"\n\n{HEADING}"),
    Rule(r"(?is)^<br\b.*", "\n"),
    Rule(rf"(?is)^</?(?:{_HEADINGS}|{_BLOCKS})(?:[\s/>].*)", "\n\n"),
    Rule(r"(?s)^[<\]].+", ""),
)


def _character(piece: str) -> str:
    if piece in CHARACTERS or not piece.startswith("&#"):
        return CHARACTERS.get(piece, piece)
    code = int(piece[3:-1], 16) if piece[2] in "xX" else int(piece[2:-1])
    return "\ufffd" if 0xD800 <= code < 0xE000 else chr(code)


def without_markup(text: str) -> str:
    """The text with line breaks for its block tags. It may hold `HEADING` and `GLUE`."""
    pieces = rewrite(text.encode(errors="replace").decode(), SEPARATE).split(CUT)
    pieces[1::2] = (rewrite(_character(piece), REDUCE) for piece in pieces[1::2])
    return "".join(pieces)
