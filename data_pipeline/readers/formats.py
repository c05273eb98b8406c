"""Chooses a reader for each file, and normalises the rows that it gives."""

import dataclasses
import io
import logging
import re
import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path

from data_pipeline.errors import InputError
from data_pipeline.readers import examples, limits
from data_pipeline.readers.articles import read_story, read_summary_lines
from data_pipeline.readers.decoding import find_encoding
from data_pipeline.readers.delimited import read_delimited
from data_pipeline.readers.detection import detect_format
from data_pipeline.readers.documents import DOCUMENT_READERS, Document
from data_pipeline.readers.duc import DucCorpus
from data_pipeline.readers.excel import read_excel
from data_pipeline.readers.json_rows import read_json
from data_pipeline.readers.lines import unwrap
from data_pipeline.readers.memory import Data, MemoryRows, as_data, read_memory
from data_pipeline.readers.parallel import ParallelFiles
from data_pipeline.readers.parquet import read_parquet
from data_pipeline.readers.paths import InputFile, find_files
from data_pipeline.readers.rows import ReadOptions, Row, Wanted
from data_pipeline.readers.sources import Source, open_content, open_sources

_ROW_READERS: dict[str, Callable[[Source, ReadOptions, Wanted], Iterator[Row]]] = {
    "jsonl": read_json,
    "json": read_json,
    "csv": read_delimited,
    "tsv": read_delimited,
    "xlsx": read_excel,
    "parquet": read_parquet,
    "story": read_story,
    "tfrecord": examples.read_examples,
    "bin": examples.read_examples,
}
FORMATS = (*DOCUMENT_READERS, *_ROW_READERS, "parallel", "duc")

# Files that lie beside the data in a download.
_NOT_DATA = re.compile(r"(?i)(license|licence)(\..*)?|dataset_infos?\.json|features\.json|vocab")
_README = re.compile(r"(?i)readme(\..*)?")
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")  # left in text that was saved from a terminal
_SURROGATE = re.compile("[\ud800-\udfff]")

_log = logging.getLogger(__name__)


def read_rows(
    data: Data, options: ReadOptions | None = None, wanted: Wanted = Wanted.PAIRS
) -> Iterator[Row]:
    """Streams the rows of files, folders, patterns and archives, or of data in memory.

    The path `-` is standard input. Missing files and wrong options are refused at once.
    """
    options, data = _checked(options or ReadOptions()), as_data(data)
    if isinstance(data, MemoryRows):
        return map(_normalized, read_memory(data, options, wanted))
    return map(_normalized, _Reading(find_files(data), options, wanted).rows())


def read_document(content: bytes, name: str, encoding: str | None = None) -> Document:
    """The text and the title of one document: plain text, HTML, Markdown, PDF, Word or mail.

    Args:
        content: the file's bytes.
        name: the file's name, which is used in messages and helps to tell the format. With
            "", the content alone decides.
        encoding: of a text format, if it is not UTF-8 and has no byte-order mark.

    Raises:
        InputError: if it is no such document, has no text, is encrypted or is over a limit.
    """
    name = name or "the text"
    if len(content) > limits.DOCUMENT_SIZE:
        raise InputError(f"{name}: is larger than the limit of {limits.DOCUMENT_SIZE:,} bytes")
    for source in open_content(io.BytesIO(content), name, InputFile(Path(name), False)):
        found = detect_format(source, ReadOptions(encoding=encoding), Wanted.ARTICLES)
        if found in DOCUMENT_READERS and not source.in_archive:
            return Document(*map(_tidy, DOCUMENT_READERS[found](source, encoding)))
        break
    raise InputError(f"{name}: is not one document of text, HTML, Markdown, PDF, Word or mail")


def _checked(options: ReadOptions) -> ReadOptions:
    if options.input_format not in (None, *FORMATS):
        raise InputError(f"--input-format must be one of {', '.join(FORMATS)}")
    find_encoding(options.encoding)
    delimiter = "\t" if options.delimiter in ("tab", r"\t") else options.delimiter
    if delimiter is not None and (len(delimiter) != 1 or delimiter in '" \r\n'):
        raise InputError(f"--delimiter must be one character such as ; or tab, not {delimiter!r}")
    columns, sheets = (
        [names] if isinstance(names, str) else names
        for names in (options.article_columns, options.sheets)
    )
    return dataclasses.replace(options, delimiter=delimiter, article_columns=columns, sheets=sheets)


class _Reading:
    """One pass over a list of files."""

    def __init__(self, files: list[InputFile], options: ReadOptions, wanted: Wanted) -> None:
        self._files, self._options, self._wanted = files, options, wanted
        self._parallel, self._duc = ParallelFiles(options, wanted), DucCorpus(options)
        self._skipped: list[str] = []
        self._readmes: list[Row] = []
        self._has_corpus = False  # a file of rows was read, and not only documents

    def rows(self) -> Iterator[Row]:
        """The rows of every file. A README counts as a document only among other documents."""
        for file in self._files:
            for source in open_sources(file):
                yield from self._read(source)
        if self._has_corpus:
            self._skipped += [row.place for row in self._readmes]
        else:
            yield from self._readmes
        if self._skipped:
            _log.warning(
                "Skipped %d files that hold no %s: %s",
                *(len(self._skipped), str(self._wanted.name).lower(), ", ".join(self._skipped[:3])),
            )
        self._parallel.finish()
        yield from self._duc.finish()

    def _read(self, source: Source) -> Iterator[Row]:
        options, wanted = self._options, self._wanted
        is_readme = source.is_found and bool(_README.fullmatch(source.path.name))
        is_skipped = source.is_found and bool(_NOT_DATA.fullmatch(source.path.name))
        try:
            name = None if is_skipped else detect_format(source, options, wanted)
        except InputError as error:
            if not source.is_found or (wanted is Wanted.ARTICLES and _is_named_as_text(source)):
                yield self._unreadable(source, error)
                return
            name = None
        if name in DOCUMENT_READERS and wanted is Wanted.ARTICLES:
            row = self._document(source, DOCUMENT_READERS[name])
            if is_readme:
                self._readmes.append(row)
            else:
                yield row
        elif name == "text" and wanted is Wanted.SUMMARIES and not is_readme:
            yield from read_summary_lines(source, options)
        elif source.is_found and (name is None or name in DOCUMENT_READERS or is_readme):
            self._skipped.append(source.name)
        elif name is None:
            formats = ", ".join(FORMATS)
            raise InputError(f"{source.name}: unknown format; --input-format takes {formats}")
        elif name in DOCUMENT_READERS:
            kind = "plain text" if name == "text" else "a document"
            raise InputError(
                f"{source.name}: {kind} holds an article but no summary; see --input-format"
            )
        else:
            self._has_corpus = True
            yield from self._corpus_rows(source, name)

    def _corpus_rows(self, source: Source, name: str) -> Iterator[Row]:
        if name == "parallel":
            yield from self._parallel.add(source)
        elif name == "duc":
            self._duc.add(source)
        else:
            for row in _ROW_READERS[name](source, self._options, self._wanted):
                yield row._replace(file=source.file.path)

    def _document(self, source: Source, read: Callable[[Source, str | None], Document]) -> Row:
        try:
            if not source.head() and read is not DOCUMENT_READERS["text"]:
                raise InputError(f"{source.name}: is empty")
            text, title = read(source, self._options.encoding)
        except InputError as error:
            return self._unreadable(source, error)
        return Row(source.name, text, (), source.name, file=source.file.path, title=title)

    def _unreadable(self, source: Source, error: InputError) -> Row:
        """An unreadable document keeps its row among others, and is refused if it is alone."""
        if self._wanted is not Wanted.ARTICLES or (len(self._files) == 1 and not source.is_found):
            raise error
        problem = str(error).removeprefix(source.name).lstrip(":, ")
        return Row(source.name, place=source.name, problem=problem, file=source.file.path)


def _is_named_as_text(source: Source) -> bool:
    return source.path.suffix.lower() in (".docx", ".doc", ".odt", ".rtf", ".msg", ".txt", ".pdf")


def _normalized(row: Row) -> Row:
    """Makes line ends, spaces and accents the same, however the text was saved."""
    texts = [row.article, *row.references]
    if sum(map(len, texts)) > limits.ROW_SIZE:
        raise InputError(f"{row.place}: is longer than the limit of {limits.ROW_SIZE:,} characters")
    article, *references = map(_tidy, texts)
    references = list(filter(None, map(unwrap, references)))
    return row._replace(id=_tidy(row.id), article=article, references=tuple(references))


def _tidy(text: str) -> str:
    if not text.isascii():
        # JSON can spell half of a surrogate pair, which no UTF-8 string can hold.
        text = unicodedata.normalize("NFC", _SURROGATE.sub("\ufffd", text)).replace("\xa0", " ")
    text = _COLOUR_CODE.sub("", text).replace("\0", "")
    return text.replace("\r\n", "\n").replace("\r", "\n").strip()
