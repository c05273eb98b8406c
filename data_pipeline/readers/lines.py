"""Line breaks: which end a sentence, and which only wrap it."""

import itertools
import re

_CLOSERS = r"""(?:\s*(?:["'’”“»)\]」』]|-r[rs]b-))*\s*$"""
_CLOSED = re.compile(rf"[.!?…。！？।؟]{_CLOSERS}", re.IGNORECASE)
_FULL_STOP = re.compile(rf"[^\W\d_]{{2}}\.{_CLOSERS}")
_SENTENCE_MARKS = re.compile(r"</?[st]>")
_NARROWEST_WRAP = 40


def is_closed(line: str) -> bool:
    """Does the line end as a sentence does?"""
    return bool(_CLOSED.search(line[-40:]))


def text_lines(text: str) -> list[str]:
    """The lines that are not blank, stripped."""
    return [line.strip() for line in text.splitlines() if line.strip()]


def marks_to_lines(text: str) -> str:
    """Turns `<s> … </s>` and `<t> … </t>` into one sentence a line."""
    return "\n".join(text_lines(_SENTENCE_MARKS.sub("\n", text)))


def unwrap(summary: str) -> str:
    """Joins the lines of a summary that was wrapped at a margin, and leaves a list as it is."""
    lines = text_lines(summary)
    if len(lines) < 2:
        return "".join(lines)
    width = max(map(len, lines))
    breaks = list(itertools.pairwise(lines))
    # At a wrap, the next word would not have fitted.
    full = [width >= _NARROWEST_WRAP and len(a) + 1 + len(b.split()[0]) > width for a, b in breaks]
    open_and_full = [
        is_full for (a, _), is_full in zip(breaks, full, strict=True) if not is_closed(a)
    ]
    is_prose = bool(_FULL_STOP.search(lines[-1][-40:]) and open_and_full and all(open_and_full))
    has_capitals = not lines[0].lstrip("\"'“‘(")[:1].islower()

    joined = [lines[0]]
    for (line, following), is_full in zip(breaks, full, strict=True):
        word = following.split()[0]
        runs_on = has_capitals and word[0].islower() and word.islower() and not is_closed(line)
        wraps = is_full and (is_prose or runs_on)
        joined += [" " if wraps else "\n", following]
    return "".join(joined)
