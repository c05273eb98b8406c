"""Tells line breaks that end a sentence from those that only wrap it."""

import itertools
import re

_CLOSERS = r"""(?:\s*(?:["'’”“»)\]」』]|-r[rs]b-))*\s*$"""
_CLOSED = re.compile(rf"[.!?…。！？।؟]{_CLOSERS}", re.IGNORECASE)
_FULL_STOP = re.compile(rf"[^\W\d_]{{2}}\.{_CLOSERS}")
_SENTENCE_MARKS = re.compile(r"</?[st]>")
_NARROWEST_WRAP = 40
_FENCE = re.compile(r"\s*```\w*\s*")


def is_closed(line: str) -> bool:
    """Does the line end as a sentence does?"""
    return bool(_CLOSED.search(line[-40:]))


def is_fence(line: str) -> bool:
    """Is this a Markdown code fence, as stands around rows that were copied from a chat?"""
    return bool(_FENCE.fullmatch(line))


def text_lines(text: str) -> list[str]:
    """The lines that are not blank, stripped."""
    return [line.strip() for line in text.splitlines() if line.strip()]


def with_full_stops(summary: str) -> str:
    """Adds a full stop to each line that lacks one, if the summary has several lines."""
    lines = text_lines(summary)
    return "\n".join(line if len(lines) == 1 or is_closed(line) else f"{line} ." for line in lines)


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
    # Only text with capitals can show, by a small letter, that a sentence runs on.
    runs_on = [
        summary != summary.lower()
        and not is_closed(a)
        and b[0].islower()
        and b.split()[0].islower()
        for a, b in breaks
    ]
    is_prose = (
        bool(_FULL_STOP.search(lines[-1][-40:]))
        and all(is_full or is_closed(a) for (a, _), is_full in zip(breaks, full, strict=True))
        and (any(runs_on) or (len(lines) == 2 and not is_closed(lines[0])))
    )
    gaps = [
        " " if is_full and (is_prose or runs) else "\n"
        for is_full, runs in zip(full, runs_on, strict=True)
    ]
    return "".join(line + gap for line, gap in zip(lines, [*gaps, ""], strict=True))
