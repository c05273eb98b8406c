"""Joins lines into blocks: paragraphs, headings, list items and captions.

A line break ends a block unless the text is plainly wrapped at a margin.
"""

import itertools

from data_pipeline.text.markup import GLUE, HEADING
from data_pipeline.text.rewrites import Rule, matches, rewrite

BULLET = (
    r"(?:[-*+–—] |[•◦▪▫‣⁃●○■□►▸➤✓✔·] ?|(?:\d{1,2}(?:\.\d{1,2})*[.)]|[a-z]\)|[ivx]{2,4}[.)]"
    r"|\((?:\d{1,2}|[a-z]|[ivx]{2,4})\)) )"
)
TIDY_LINES = (
    Rule("  +", " "),
    Rule(r"^ | $| \n ?|\n ", "\n"),
    Rule(rf"{HEADING}\s+", HEADING),
)
STARTS_BLOCK = rf"|(?:{BULLET}|#+ |{HEADING}|[-=_*]{{3}})\C*"
# A line that breaks off like this is continued, whatever its length.
BREAKS_OFF = rf"\C*(?:{GLUE}|\w-| (?:the|an?|and|or|of|its|their))|\C{{30,}},"
ENDS_SENTENCE = r"""|\C*[.!?:…।。！？؟]["'’”»)\]]*"""
STARTS_LOWER = r"[a-z]+(?:[^A-Za-z]\C*)?"
FIRST_WORD = (Rule(r" \C*", ""),)
TIDY_BLOCKS = (
    Rule(rf"{GLUE}\s*", ""),
    Rule(r"-\n(and|or) ", r"- \1 "),
    Rule(r"(\w-)\n", r"\1"),
    Rule(r"\n", " "),
)
# A text counts as wrapped if this share of its lines go on in lower case on the next.
WRAPPED_PERCENT = 15
# A line of it is full if the next word would have taken it past this share of the usual length.
FULL_PERCENT = 90
OVERLONG_PERCENT = 150


def split_blocks(text: str) -> list[str]:
    """The blocks of a text from `without_markup`, each on one line. Some may be empty."""
    lines = rewrite(text, TIDY_LINES).split("\n")
    pairs = list(itertools.pairwise(lines))
    joinable = [bool(line) and not matches(after, STARTS_BLOCK) for line, after in pairs]
    runs_on = [
        may_join
        and not matches(line, ENDS_SENTENCE)
        and matches(after, STARTS_LOWER)
        and len(after) <= 2 * len(line)
        for may_join, (line, after) in zip(joinable, pairs, strict=True)
    ]
    count = sum(runs_on)
    margin = sum(map(len, itertools.compress(lines, runs_on))) // max(count, 1)
    wrapped = 100 * count >= WRAPPED_PERCENT * sum(map(bool, lines))

    blocks = [[lines[0]]]
    for (line, after), may_join, goes_on in zip(pairs, joinable, runs_on, strict=True):
        full = (
            wrapped
            and 100 * (len(line) + 1 + len(rewrite(after, FIRST_WORD))) > FULL_PERCENT * margin
            and 100 * len(line) <= OVERLONG_PERCENT * margin
        )
        if not (may_join and (goes_on or full or matches(line, BREAKS_OFF))):
            blocks.append([])
        blocks[-1].append(after)
    return [rewrite("\n".join(block), TIDY_BLOCKS) for block in blocks]
