"""The byte streams inside a file, through compression and archives. Nothing is unpacked to disk."""

import bz2
import contextlib
import gzip
import io
import lzma
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Generator, Iterator
from pathlib import PurePath
from typing import IO, Any, NamedTuple

from data_pipeline.errors import InputError
from data_pipeline.readers import limits
from data_pipeline.readers.paths import STANDARD_INPUT, InputFile, is_litter

_BUFFER_SIZE = 2**16
_DECOMPRESSORS: dict[bytes, Any] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ\x00": lzma.open,
    **{b"BZh%d1AY" % level: bz2.open for level in range(1, 10)},
}
_COMPRESSION_SUFFIXES = (".gz", ".xz", ".bz2")
_DAMAGE = (EOFError, lzma.LZMAError, zlib.error, zipfile.BadZipFile, tarfile.TarError)


class Source(NamedTuple):
    """One file's content. Its stream is open only until the next source is asked for."""

    name: str  # for messages and ids, such as `news.zip/train.csv`
    path: PurePath  # the same, less any suffix of compression
    stream: "io.BufferedReader[Any]"
    file: InputFile
    in_archive: bool = False
    is_on_disk: bool = False  # the stream is a regular file's own bytes
    office_folders: frozenset[str] = frozenset()  # the top level of an Office file's zip archive

    @property
    def is_found(self) -> bool:
        """Was it found in a folder or an archive, and not named by the user?"""
        return self.in_archive or self.file.in_folder

    def head(self) -> bytes:
        """The first bytes, if none has been read yet."""
        return self.stream.peek(_BUFFER_SIZE)

    def read_whole(self, limit: int | None = None) -> bytes:
        """All bytes that are left."""
        limit, content = limit or limits.WHOLE_FILE_SIZE, io.BytesIO()
        while chunk := self.stream.read(_BUFFER_SIZE):
            content.write(chunk)
            if content.tell() > limit:
                raise InputError(f"{self.name}: is larger than the limit of {limit:,} bytes")
        return content.getvalue()

    def with_content(self, content: bytes) -> "Source":
        """The same source, read from memory."""
        return self._replace(
            stream=io.BufferedReader(io.BytesIO(content), _BUFFER_SIZE), is_on_disk=False
        )

    def seekable(self) -> IO[bytes]:
        """The content, for a format that cannot be read from front to back."""
        return self.file.path.open("rb") if self.is_on_disk else io.BytesIO(self.read_whole())


@contextlib.contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise InputError(f"{name}: is cut short or corrupt ({error})") from error
    except OSError as error:
        cause = error.strerror or f"is cut short or corrupt ({error})"
        raise InputError(f"{name}: {cause}") from error


def check_expansion(name: str, packed: int, expanded: int) -> None:
    """Refuses a decompression bomb."""
    if expanded > max(limits.FREE_EXPANSION, limits.EXPANSION_FACTOR * packed):
        raise InputError(
            f"{name}: expands to over {limits.EXPANSION_FACTOR} times its size, which is the "
            "limit; if it is sound, unpack it first"
        )


class _Tally:
    """Counts the bytes read from a file, and the bytes that they unpacked to."""

    packed = expanded = 0


class _Watched(io.RawIOBase):
    """Counts a stream's bytes, and names it in errors. Its reads are never short before the end."""

    def __init__(self, inner: IO[bytes], name: str, tally: _Tally, is_outermost: bool) -> None:
        self._inner, self._name, self._tally, self._is_outermost = inner, name, tally, is_outermost

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with _naming(self._name):
            chunk = self._inner.read(len(buffer))
        if self._is_outermost:
            self._tally.packed += len(chunk)
        else:
            self._tally.expanded += len(chunk)
            check_expansion(self._name, self._tally.packed, self._tally.expanded)
        buffer[: len(chunk)] = chunk
        return len(chunk)


def open_sources(file: InputFile) -> Generator[Source, None, None]:
    """The file's content, or that of each file in it."""
    is_piped = file.path == STANDARD_INPUT
    name = "stdin" if is_piped else str(file.path).encode(errors="replace").decode()
    with (
        _naming(name),
        open(sys.stdin.fileno() if is_piped else file.path, "rb", closefd=not is_piped) as raw,
    ):
        yield from open_content(raw, name, file, not is_piped and file.path.is_file())


def open_content(
    raw: IO[bytes], name: str, file: InputFile, is_on_disk: bool = False
) -> Iterator[Source]:
    """The same as `open_sources`, for a stream that is already open."""
    tally = _Tally()
    stream = io.BufferedReader(_Watched(raw, name, tally, True), _BUFFER_SIZE)
    with _naming(name):
        yield from _unwrap(Source(name, PurePath(name), stream, file, False, is_on_disk), tally, 0)


def _unwrap(source: Source, tally: _Tally, depth: int) -> Iterator[Source]:
    if depth > limits.ARCHIVE_DEPTH:
        raise InputError(f"{source.name}: is packed more than {limits.ARCHIVE_DEPTH} times over")

    def inside(raw: IO[bytes], member: str | None = None) -> Iterator[Source]:
        if member is None:
            is_marked = source.path.suffix.lower() in _COMPRESSION_SUFFIXES
            inner = source._replace(path=source.path.with_suffix("") if is_marked else source.path)
        else:
            name = f"{source.name}/{member.encode(errors='replace').decode()}"
            inner = source._replace(name=name, path=PurePath(name), in_archive=True)
        stream = io.BufferedReader(_Watched(raw, inner.name, tally, False), _BUFFER_SIZE)
        return _unwrap(inner._replace(stream=stream, is_on_disk=False), tally, depth + 1)

    head = source.head()
    decompress = next((d for magic, d in _DECOMPRESSORS.items() if head.startswith(magic)), None)
    if decompress:
        with decompress(source.stream) as raw:
            yield from inside(raw)
    elif head[257:263] in (b"ustar\0", b"ustar "):
        with tarfile.open(fileobj=source.stream, mode="r|") as tar:
            while entry := tar.next():
                tar.members.clear()  # type: ignore[attr-defined]  # or it grows with the archive
                if entry.isfile() and not is_litter(PurePath(entry.name)):
                    yield from inside(tar.extractfile(entry) or io.BytesIO(), entry.name)
        while source.stream.read(_BUFFER_SIZE):  # a compressed archive ends with its checksum
            pass
    elif head.startswith(b"PK\x03\x04"):
        yield from _unzip(source, tally, inside)
    else:
        yield source


def _unzip(source: Source, tally: _Tally, inside: Any) -> Iterator[Source]:
    with source.seekable() as content:
        size = content.seek(0, io.SEEK_END)
        if source.is_on_disk:
            tally.packed = size
        try:
            archive = zipfile.ZipFile(content)
        except (NotImplementedError, UnicodeDecodeError) as error:
            raise InputError(f"{source.name}: cannot be unzipped ({error})") from error
        entries = sorted(archive.infolist(), key=lambda entry: entry.filename)
        check_expansion(source.name, size, sum(entry.file_size for entry in entries))
        if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):  # an office document
            if isinstance(content, io.BytesIO):
                source = source.with_content(content.getvalue())
            folders = frozenset(entry.filename.partition("/")[0] for entry in entries)
            yield source._replace(office_folders=folders)
            return
        for entry in entries:
            if not (entry.filename.endswith("/") or is_litter(PurePath(entry.filename))):
                try:
                    raw = archive.open(entry)
                except (RuntimeError, ValueError) as error:  # a password, or an unknown method
                    raise InputError(f"{source.name}: cannot be unzipped ({error})") from error
                with raw:
                    yield from inside(raw, entry.filename)
