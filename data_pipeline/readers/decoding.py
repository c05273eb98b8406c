"""Bytes to text: a byte-order mark decides the encoding, else `--encoding`, else UTF-8."""

import codecs
import io
import re
from collections.abc import Iterator

import webencodings

from data_pipeline.errors import InputError
from data_pipeline.readers import limits
from data_pipeline.readers.sources import Source

# With errors="surrogateescape", each byte that cannot be decoded becomes one of these characters.
_UNDECODED = re.compile("[\udc80-\udcff]")


def find_encoding(name: str | None) -> webencodings.Encoding:
    """The encoding with this web label or Python codec name; UTF-8 for None."""
    name = name or "utf-8"
    try:
        encoding = webencodings.lookup(name) or webencodings.Encoding(name, codecs.lookup(name))
        "".encode(encoding.codec_info.name)  # refuses codecs that are not for text, such as base64
    except (LookupError, ValueError) as error:
        raise InputError(f"--encoding: unknown encoding: {name}") from error
    return encoding


def preview(source: Source, encoding: str | None) -> str:
    """The start of the text, for telling its format. The source's position does not move."""
    text, _ = webencodings.decode(source.head(), find_encoding(encoding))
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_lines(source: Source, encoding: str | None, limit: int | None = None) -> Iterator[str]:
    """Streams lines, whose ends are all "\\n". Bytes that cannot be decoded are refused."""
    _, chosen = webencodings.decode(source.head()[:3], find_encoding(encoding))
    text = io.TextIOWrapper(source.stream, chosen.codec_info.name, errors="surrogateescape")
    limit, number = limit or limits.ROW_SIZE, 0
    refusal = (
        f"is not {chosen.name.upper()} text; save it as UTF-8, or give its encoding, such as "
        "--encoding windows-1252, shift_jis or utf-16le"
    )
    try:
        while line := text.readline(limit + 1):
            number += 1
            if len(line) > limit:
                raise InputError(
                    f"{source.name}, line {number}: is longer than the limit of "
                    f"{limit:,} characters"
                )
            # Binary data and UTF-16 can be valid UTF-8, but are full of zeros from the start.
            if (number <= 2 and "\0" in line[:4]) or (
                not line.isascii() and _UNDECODED.search(line)
            ):
                raise InputError(f"{source.name}, line {number}: {refusal}")
            yield line.lstrip("\ufeff")  # files that were joined have marks in the middle
    except UnicodeError as error:
        raise InputError(f"{source.name}, after line {number}: {refusal}") from error


def read_text(source: Source, encoding: str | None, limit: int | None = None) -> str:
    """The whole text, of at most `limit` bytes: by default, the limit of one row."""
    content = source.read_whole(limit or limits.ROW_SIZE)
    return "".join(read_lines(source.with_content(content), encoding, limit))
