"""A document's text, as blocks (headings, paragraphs and list items) between blank lines."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from data_pipeline.errors import InputError
from data_pipeline.readers.decoding import read_text
from data_pipeline.readers.lines import is_closed
from data_pipeline.readers.sources import Source

_LONGEST_TITLE = 200
_SUPERSCRIPTS = str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")
_EXPONENT = re.compile(r"[-−+]?\d+")
_BASE = re.compile(r"(?:\d|(?<![^\W\d_])[^\W\d_]{1,2})$")  # a number, or a unit such as km
_FOOTNOTE_MARK = re.compile(r"[\d,–\s*†‡]+|\[[^\]]{1,30}\]")
_INVISIBLE = dict.fromkeys(map(ord, "\xad\u200b\ufeff\0"))


class Document(NamedTuple):
    """The text of one document.

    Attributes:
        text: its headings, paragraphs and list items, with a blank line between them.
        title: its title, or "" if it has none.
    """

    text: str
    title: str = ""


def read_plain_text(source: Source, encoding: str | None) -> Document:
    """The text as it is. A first line that is not a sentence is the title."""
    text = read_text(source, encoding)
    return Document(text, _title_in(text))


def one_line(text: str) -> str:
    """The text with single spaces for all white space, and no invisible characters."""
    return " ".join(text.translate(_INVISIBLE).split())


def superscript(text: str, before: str) -> str:
    """What to write for raised `text` that follows `before`.

    An exponent stays raised, so that 10⁶ does not become 106. A footnote's mark is dropped.
    """
    if _EXPONENT.fullmatch(text.strip()) and _BASE.search(before[-4:]):
        return text.translate(_SUPERSCRIPTS)
    return " " * text.endswith(" ") if _FOOTNOTE_MARK.fullmatch(text) else text


def join_blocks(blocks: Iterable[str], name: str, title: str = "") -> Document:
    """Makes a document, and refuses one without text. The default title is an opening heading."""
    text = "\n\n".join(block for block in blocks if block.strip())
    if not any(character.isalnum() for character in text):
        raise InputError(f"{name}: holds no text")
    return Document(text, one_line(title) or _title_in(text))


def check_limit(name: str, amount: int, limit: int, unit: str) -> None:
    """Refuses a document that has more of something than its limit."""
    if amount > limit:
        raise InputError(f"{name}: has more than the limit of {limit:,} {unit}")


def _title_in(text: str) -> str:
    first, _, rest = text.lstrip().partition("\n")
    runs_on = rest[:1].islower()
    is_title = rest.strip() and len(first) <= _LONGEST_TITLE and not (is_closed(first) or runs_on)
    return one_line(first) if is_title else ""
