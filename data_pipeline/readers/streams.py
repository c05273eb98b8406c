"""Opens a file or standard input as text, through any compression."""

import codecs
import contextlib
import gzip
import io
import lzma
import re
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

from data_pipeline.errors import InputError

STANDARD_INPUT = Path("-")
COMPRESSION_SUFFIXES = (".gz", ".xz")
# Each byte that the encoding cannot read comes through as one of these characters.
UNDECODED = re.compile("[\udc00-\udcff]")

_DECOMPRESSORS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"\xfd7zXZ\x00": lzma.open}
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}


def display_name(path: Path) -> str:
    """The path as messages and ids show it."""
    name = "stdin" if path == STANDARD_INPUT else str(path)
    return name.encode(errors="replace").decode()


@contextlib.contextmanager
def open_text(path: Path, encoding: str | None) -> Iterator[TextIO]:
    """Opens `path`; a failure while it is read becomes an `InputError` that names it."""
    try:
        with contextlib.ExitStack() as stack:
            source = sys.stdin.fileno() if path == STANDARD_INPUT else path
            stream = stack.enter_context(open(source, "rb", closefd=path != STANDARD_INPUT))
            for magic, decompress in _DECOMPRESSORS.items():
                if stream.peek(8).startswith(magic):
                    stream = stack.enter_context(decompress(stream))
            head = stream.peek(4)
            marked = next((name for mark, name in _MARKS.items() if head.startswith(mark)), None)
            yield io.TextIOWrapper(stream, marked or encoding or "utf-8", errors="surrogateescape")
    except (EOFError, lzma.LZMAError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{display_name(path)}: is cut short or corrupt ({error})") from error
    except UnicodeError as error:
        raise InputError(f"{display_name(path)}: {error}; see --encoding") from error
    except OSError as error:
        raise InputError(f"{display_name(path)}: {error.strerror or error}") from error
