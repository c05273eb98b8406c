"""Tells a file's format by its signature, else by its name, else by how its text starts."""

import csv
import io
import itertools
import re

from data_pipeline.errors import InputError
from data_pipeline.readers import examples
from data_pipeline.readers.articles import HIGHLIGHT
from data_pipeline.readers.columns import is_text_column_name
from data_pipeline.readers.decoding import preview
from data_pipeline.readers.delimited import DELIMITERS
from data_pipeline.readers.duc import is_duc
from data_pipeline.readers.lines import is_closed
from data_pipeline.readers.parallel import is_half
from data_pipeline.readers.rows import ReadOptions, Wanted
from data_pipeline.readers.sources import Source

_DOCUMENT_SUFFIXES = {
    ".txt": "text",
    ".text": "text",
    ".html": "html",
    ".htm": "html",
    ".xhtml": "html",
    ".md": "markdown",
    ".markdown": "markdown",
    ".pdf": "pdf",
    ".docx": "docx",
    ".eml": "mail",
}
DOCUMENT_SUFFIXES = tuple(_DOCUMENT_SUFFIXES)
_SUFFIXES = {
    **_DOCUMENT_SUFFIXES,
    **{f".{name}": name for name in ("jsonl", "json", "csv", "tsv", "xlsx", "parquet")},
    **{f".{name}": name for name in ("story", "tfrecord", "bin")},
    ".ndjson": "jsonl",
    ".tab": "tsv",
}
_OFFICE_FORMATS = {"word": "docx", "xl": "xlsx"}  # by the folder that the zip archive holds
_UNREADABLE = {
    b"\xd0\xcf\x11\xe0": (
        "is an encrypted Office file, or an old .doc, .xls or .msg; save it without a password as "
        ".docx, .xlsx or .eml"
    ),
    b"{\\rtf": "is Rich Text (RTF), which is not read; save it as .docx or as plain text",
    b"%!PS": "is PostScript, which is not read; save it as PDF",
    **dict.fromkeys(
        (b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"II*\0", b"MM\0*"),
        "is a picture; if it is a scan, run text recognition (OCR) first",
    ),
}
_JSON_START = re.compile(r'\s*(?:(?:\[\s*)?\{\s*"|\[\s*"[^\n]*"\s*[,\]]\s*(?:"|$))')
_HTML_START = re.compile(
    r"\s*(?:<\?xml[^>]*>\s*)?(?:<!--(?>.*?-->)\s*)*+<(?:!doctype\s+html|html|head|body|meta|title"
    r"|link|script|style|main|article|section|header|nav|div|table|h[1-6]|p)[\s>]",
    re.IGNORECASE | re.DOTALL,
)
_MAIL_HEADERS = re.compile(r"(?:From .*\n)?(?:[A-Za-z][\w-]*:.*\n(?:[ \t].*\n)*){2,}\n?")
_MARKDOWN = re.compile(r"\A---\n\w+:|^#{1,6} \S|^```|\]\(https?://|\*\*\w[^*\n]*\*\*", re.MULTILINE)
_LABEL = re.compile(r"\(?\w{1,3}[.)]|[\d.]+\.\d*|\W|.*:")  # before a tab in a list or a transcript
_RECORDS_COMPARED = 6


def detect_format(source: Source, options: ReadOptions, wanted: Wanted) -> str | None:
    """The name of the source's format; None if it is of no known format.

    Raises:
        InputError: for a well-known format that is not read, with what to save it as.
    """
    if is_duc(source) and options.input_format in (None, "duc"):
        return "duc"
    if options.input_format:
        return None if options.input_format == "duc" else options.input_format
    if by_signature := _by_signature(source):
        return by_signature
    suffix = source.path.suffix.lower()
    by_name = _SUFFIXES.get(suffix) if suffix else "text"
    if by_name == "markdown" and wanted is Wanted.SUMMARIES:
        return "text"
    if by_name != "text":
        return by_name
    start = preview(source, options.encoding)
    if _JSON_START.match(start):
        return "jsonl"
    if HIGHLIGHT.search(start):
        return "story"
    if options.delimiter or (Wanted.ARTICLES in wanted and options.article_columns):
        return "csv"
    if wanted is not Wanted.SUMMARIES and (document := _document_format(start, source.name)):
        return document
    if _is_table(
        start, is_whole=len(source.head()) < 2**15, needs_names=wanted is Wanted.SUMMARIES
    ):
        return "csv"
    if not suffix and wanted is Wanted.PAIRS and not source.is_found:
        return "csv"
    return (
        "markdown"
        if not suffix and wanted is Wanted.ARTICLES and _MARKDOWN.search(start)
        else "text"
    )


def _by_signature(source: Source) -> str | None:
    head = source.head()
    for name, has_signature in (
        ("parquet", head.startswith(b"PAR1")),
        ("pdf", head.lstrip().startswith(b"%PDF-")),
        ("tfrecord", examples.is_tfrecord(head)),
        ("bin", examples.is_bin(head)),
        ("parallel", is_half(source)),
    ):
        if has_signature:
            return name
    cause = next((why for magic, why in _UNREADABLE.items() if head.startswith(magic)), None)
    if head.startswith(b"PK\x03\x04"):  # other zip archives have been unpacked already
        for folder, name in _OFFICE_FORMATS.items():
            if folder in source.office_folders:
                return name
        cause = "is a presentation, an e-book or an OpenDocument file; save it as PDF or .docx"
    if cause:
        raise InputError(f"{source.name}: {cause}")
    return None


def _document_format(start: str, name: str) -> str | None:
    if _HTML_START.match(start):
        return "html"
    if start.lstrip().startswith("<?xml"):
        raise InputError(f"{name}: is XML, which is not read; save its text, or its rows as JSON")
    headers = _MAIL_HEADERS.match(start.lstrip())
    names = set(re.findall(r"(?m)^([\w-]+):", headers[0].lower())) if headers else set()
    has_sender = headers and re.search(r"(?im)^from:.*(?:\n[ \t].*)*@", headers[0])
    return "mail" if has_sender or names & {"received", "mime-version", "message-id"} else None


def _is_table(start: str, is_whole: bool, needs_names: bool) -> bool:
    """Does the text start as CSV or TSV, and not as prose that has commas?

    A header with a usual column name may stand under a title. Any other table must start at the
    first line, and have rows of one width.
    """
    lines = [line for line in start.splitlines(keepends=True) if line.strip()]
    if lines[1:] and lines[0].islower() and is_text_column_name(lines[0].strip('"\n')):
        return True  # a single column
    for first, delimiter in itertools.product(range(min(len(lines), 5)), DELIMITERS):
        reader = csv.reader(io.StringIO("".join(lines[first:])), delimiter=delimiter)
        records = list(itertools.islice(reader, _RECORDS_COMPARED + 1))
        header, *rows = records if is_whole or len(records) < 3 else records[:-1]
        if len(header) < 2 or not rows:
            continue
        is_even = all(len(row) == len(header) for row in rows)
        is_short = all(len(cell) <= 40 and not is_closed(cell) for cell in header)
        is_tight = not any(cell.startswith(" ") for cell in header)
        if is_short and any(map(is_text_column_name, header)):
            if is_tight or (first == 0 and all(len(cell.split()) <= 1 for cell in header)):
                return True
        elif first == 0 and is_even and not needs_names:
            if delimiter == "\t":
                if all(row[0].strip() and not _LABEL.fullmatch(row[0].strip()) for row in rows):
                    return True
            elif is_tight and (is_short or f'{delimiter}"' in lines[0]):
                return not re.search(r"\d,\d{3}", lines[0])
    return False
