"""Bytes to lines of text, in whichever encoding a file was saved."""

import codecs
import io
import logging
import re
from collections.abc import Iterator

from data_pipeline.errors import InputError
from data_pipeline.readers import limits
from data_pipeline.readers.sources import Source

# Each byte that could not be decoded comes through as one of these characters.
UNDECODED = re.compile("[\udc80-\udcff]")
# Western text has its accents here and there. Other scripts fill whole words with high bytes.
_NOT_WESTERN = re.compile(rb"[\xc0-\xff]{4}|[\x80-\xff]{7}|[\x00\x81\x8d\x8f\x90\x9d]")
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}

_log = logging.getLogger(__name__)


def _known_encoding(head: bytes, given: str | None) -> str | None:
    marked = next((name for mark, name in _MARKS.items() if head.startswith(mark)), None)
    if marked or given:
        return marked or given
    # Without a mark, UTF-16 still shows by the zero in each space, digit and Latin letter.
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if max(even, odd) > max(len(head) / 20, 10 * min(even, odd), 1):
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def preview(source: Source, encoding: str | None) -> str:
    """The start of the text, without reading it."""
    head = source.head()
    return head.decode(_known_encoding(head, encoding) or "utf-8", "replace").lstrip("\ufeff")


def _as_windows_1252(line: str) -> str:
    """The line as that encoding reads it; unchanged if it cannot be Western text."""
    stray = len(UNDECODED.findall(line))
    is_mostly_utf8 = 2 * stray < sum(not character.isascii() for character in line)
    raw = line.encode(errors="surrogateescape")
    return line if is_mostly_utf8 or _NOT_WESTERN.search(raw) else raw.decode("cp1252")


def read_lines(source: Source, encoding: str | None, limit: int | None = None) -> Iterator[str]:
    """Streams lines, whose ends are all "\\n". What cannot be decoded matches `UNDECODED`."""
    known = _known_encoding(source.head(), encoding)
    text = io.TextIOWrapper(source.stream, known or "utf-8", errors="surrogateescape")
    limit, number, warned = limit or limits.ROW_SIZE, 0, False
    try:
        while line := text.readline(limit + 1):
            number += 1
            if len(line) > limit:
                raise InputError(
                    f"{source.name}, line {number}: is longer than the limit of "
                    f"{limit:,} characters"
                )
            if not (known or line.isascii()) and UNDECODED.search(line):
                line = _as_windows_1252(line)
                if not (warned or UNDECODED.search(line)):
                    warned = True
                    _log.warning(
                        "%s, line %d: is not UTF-8, so it is read as Windows-1252; see --encoding",
                        source.name,
                        number,
                    )
            yield line.lstrip("\ufeff")  # files that were joined have marks in the middle
    except UnicodeError as error:
        raise InputError(f"{source.name}, after line {number}: {error}; see --encoding") from error


def read_text(source: Source, encoding: str | None, limit: int | None = None) -> str:
    """The whole text, of at most `limit` bytes: by default, one row's worth."""
    content = source.read_whole(limit or limits.ROW_SIZE)
    return "".join(read_lines(source.with_content(content), encoding, limit))
