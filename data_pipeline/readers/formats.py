"""Chooses a reader for each file, and gives every row the same finish."""

import dataclasses
import logging
import re
import unicodedata
from collections.abc import Callable, Iterator

from data_pipeline.errors import InputError
from data_pipeline.readers import examples, limits
from data_pipeline.readers.articles import HIGHLIGHT, read_plain_text, read_story
from data_pipeline.readers.decoding import UNDECODED, preview
from data_pipeline.readers.delimited import read_delimited
from data_pipeline.readers.duc import DucCorpus, is_duc
from data_pipeline.readers.excel import read_excel
from data_pipeline.readers.json_rows import read_json
from data_pipeline.readers.lines import unwrap
from data_pipeline.readers.parallel import ParallelFiles, is_half
from data_pipeline.readers.parquet import read_parquet
from data_pipeline.readers.paths import InputFile, Paths, find_files
from data_pipeline.readers.rows import ReadOptions, Row, Wanted
from data_pipeline.readers.sources import Source, open_sources

_READERS: dict[str, Callable[[Source, ReadOptions, Wanted], Iterator[Row]]] = {
    "jsonl": read_json,
    "json": read_json,
    "csv": read_delimited,
    "tsv": read_delimited,
    "xlsx": read_excel,
    "parquet": read_parquet,
    "text": read_plain_text,
    "story": read_story,
    "tfrecord": examples.read_examples,
    "bin": examples.read_examples,
}
FORMATS = (*_READERS, "parallel", "duc")

_SUFFIXES = {f".{name}": name for name in _READERS if name != "text"} | {
    ".ndjson": "jsonl",
    ".tab": "tsv",
}
_TEXT_SUFFIXES = ("", ".txt", ".text", ".md")
# What lies beside the data in a download.
_NOT_DATA = re.compile(
    r"(?i)(readme|license|licence)(\..*)?|dataset_infos?\.json|features\.json|vocab"
)
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"')
_TABLE_START = re.compile(r"\s*(?:[^\t\n]{0,40}\t)+[^\t\n]{0,40}\n")
_SURROGATE = re.compile("[\ud800-\udfff]")

_log = logging.getLogger(__name__)


def read_rows(
    paths: Paths, options: ReadOptions | None = None, wanted: Wanted = Wanted.PAIRS
) -> Iterator[Row]:
    """Streams the rows of files, folders, patterns and archives; `-` is standard input.

    Missing files and wrong options are refused at once.
    """
    options = _checked(options or ReadOptions())
    return map(_finished, _read(find_files(paths), options, wanted))


def _checked(options: ReadOptions) -> ReadOptions:
    if options.input_format not in (None, *FORMATS):
        raise InputError(f"--input-format must be one of {', '.join(FORMATS)}")
    try:
        "".encode(options.encoding or "utf-8")
    except LookupError as error:
        raise InputError(f"--encoding: {error}") from error
    delimiter = "\t" if options.delimiter in ("tab", r"\t") else options.delimiter
    if delimiter is not None and (len(delimiter) != 1 or delimiter in '" \r\n'):
        raise InputError(f"--delimiter must be one character such as ; or tab, not {delimiter!r}")
    names = options.article_columns
    names = [names] if isinstance(names, str) else names
    return dataclasses.replace(options, delimiter=delimiter, article_columns=names)


def _detect(source: Source, options: ReadOptions, wanted: Wanted) -> str | None:
    """The format by the content's signature, else by the name, else by how the text starts."""
    head, suffix = source.head(), source.path.suffix.lower()
    is_found = source.in_archive or source.file.in_folder
    if is_found and _NOT_DATA.fullmatch(source.path.name):
        return None
    if is_duc(source) and options.input_format in (None, "duc"):
        return "duc"
    if options.input_format:
        return None if options.input_format == "duc" else options.input_format
    for name, has_signature in (
        ("parquet", head.startswith(b"PAR1")),
        ("xlsx", head.startswith(b"PK\x03\x04") and suffix not in (".docx", ".pptx", ".odt")),
        ("tfrecord", examples.is_tfrecord(head)),
        ("bin", examples.is_bin(head)),
        ("parallel", is_half(source)),
    ):
        if has_signature:
            return name
    if suffix in _SUFFIXES:
        return _SUFFIXES[suffix]
    if suffix not in _TEXT_SUFFIXES:
        return None
    start, pairs = preview(source, options.encoding), wanted is Wanted.PAIRS
    if _JSON_START.match(start):
        return "jsonl"
    if HIGHLIGHT.search(start):
        return "story"
    names_columns = options.delimiter or (Wanted.ARTICLES in wanted and options.article_columns)
    if (
        names_columns
        or (_TABLE_START.match(start) and pairs)
        or (pairs and not suffix and not is_found)
    ):
        return "csv"
    return None if pairs and is_found else "text"


def _read(files: list[InputFile], options: ReadOptions, wanted: Wanted) -> Iterator[Row]:
    parallel, duc, skipped = ParallelFiles(options, wanted), DucCorpus(options), []
    for file in files:
        for source in open_sources(file):
            name = _detect(source, options, wanted)
            if name == "parallel":
                yield from parallel.add(source)
            elif name == "duc":
                duc.add(source)
            elif name is not None:
                rows = _READERS[name](source, options, wanted)
                yield from (row._replace(file=file.path) for row in rows)
            elif source.in_archive or file.in_folder:
                skipped.append(source.name)
            else:
                raise InputError(
                    f"{source.name}: unknown format; --input-format takes {', '.join(FORMATS)}"
                )
    if skipped:
        what = str(wanted.name).lower()
        _log.warning(
            "Skipped %d files that hold no %s: %s", len(skipped), what, ", ".join(skipped[:3])
        )
    parallel.finish()
    yield from duc.finish()


def _finished(row: Row) -> Row:
    """The same text comes out the same, however it was saved."""
    texts = [row.article, *row.references]
    if sum(map(len, texts)) > limits.ROW_SIZE:
        raise InputError(f"{row.place}: is longer than the limit of {limits.ROW_SIZE:,} characters")
    row = row._replace(id=_tidy(row.id))
    if any(not text.isascii() and UNDECODED.search(text) for text in texts):
        problem = "text in an unknown encoding; see --encoding"
        return row._replace(article="", references=(), problem=problem)
    article, *references = map(_tidy, texts)
    return row._replace(article=article, references=tuple(filter(None, map(unwrap, references))))


def _tidy(text: str) -> str:
    if not text.isascii():
        # JSON can spell half of a surrogate pair, which no UTF-8 string can hold.
        text = unicodedata.normalize("NFC", _SURROGATE.sub("\ufffd", text)).replace("\xa0", " ")
    return text.replace("\r\n", "\n").replace("\r", "\n").strip()
