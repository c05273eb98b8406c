"""PDF files: the lines of text on each page, with their positions."""

import io
import logging
import math
import re
from collections import Counter
from typing import Any, NamedTuple

from data_pipeline.errors import InputError
from data_pipeline.readers import limits
from data_pipeline.readers.documents.blocks import (
    Document,
    check_limit,
    join_blocks,
    one_line,
    superscript,
)
from data_pipeline.readers.documents.pdf_layout import SOFT_HYPHEN, Line, paragraphs
from data_pipeline.readers.sources import Source

_LIGATURES = str.maketrans(
    {"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "\xad": SOFT_HYPHEN}
)
_BOLD_FONT = re.compile(r"(?i)bold|black|demi|medi|cmbx|cmb\d")

_log = logging.getLogger(__name__)


class _Piece(NamedTuple):
    """Text in one font, on one line."""

    text: str
    x: float
    y: float
    size: float
    is_bold: bool


def read_pdf(source: Source, encoding: str | None) -> Document:
    """The paragraphs of the text layer, without page headers, footers and footnotes."""
    import pypdf

    name, content = source.name, source.read_whole(limits.DOCUMENT_SIZE)
    try:
        reader = pypdf.PdfReader(io.BytesIO(content))
        # A file that only restricts printing or editing opens with the empty password.
        if reader.is_encrypted and not reader.decrypt(""):
            raise InputError(f"{name}: is encrypted; save a copy without its password")
        check_limit(name, len(reader.pages), limits.PDF_PAGES, "pages")
        _check_content_size(reader.pages, name)
        pages = [_lines(page, number) for number, page in enumerate(reader.pages)]
    except InputError:
        raise
    except Exception as error:  # on a damaged file, pypdf raises errors of many kinds
        raise InputError(f"{name}: is not a readable PDF file ({error})") from error
    blank = [number for number, lines in enumerate(pages, 1) if not lines]
    blocks = paragraphs(pages)
    if not blocks:
        raise InputError(f"{name}: has no text; if it is a scan, run text recognition (OCR) first")
    if blank:
        _log.warning(
            "%s: %d of %d pages have no text, first page %d; if they are scans, they are not read",
            *(name, len(blank), len(pages), blank[0]),
        )
    return join_blocks(blocks, name)


def _check_content_size(pages: Any, name: str) -> None:
    """Adds up the instructions of the pages and of the forms that they draw, without parsing."""
    total = 0
    for page in pages:
        contents = page.get_contents()
        waiting = [(page, b"" if contents is None else contents.get_data(), 1)]
        while waiting:
            owner, instructions, times = waiting.pop()
            total += times * len(instructions)
            check_limit(name, total, limits.PDF_CONTENT_SIZE, "bytes of page content")
            forms = _entry(_entry(owner, "/Resources"), "/XObject")
            for key, count in Counter(re.findall(rb"(/[^\s/]+)\s+Do\b", instructions)).items():
                form = _entry(forms, key.decode("latin-1"))
                if form.get("/Subtype") == "/Form":
                    # Each use costs pypdf as much as a thousand bytes do.
                    waiting.append((form, form.get_data().ljust(1000), times * count))


def _entry(dictionary: Any, key: str) -> Any:
    """The dictionary or stream under `key`, through any reference; {} if there is none."""
    value = dictionary[key].get_object() if key in dictionary else None
    return value if isinstance(value, dict) else {}


def _lines(page: Any, page_number: int) -> list[Line]:
    """The page's lines in the order in which they are drawn, which is usually reading order."""
    from pypdf import mult

    rows: list[list[_Piece]] = [[]]
    turn = math.radians(page.rotation)

    def visit(text: str, matrix: Any, text_matrix: Any, font: Any, font_size: float) -> None:
        _, _, c, d, x, y = mult(text_matrix, matrix)
        x, y = x * math.cos(turn) + y * math.sin(turn), y * math.cos(turn) - x * math.sin(turn)
        size = round(abs(font_size) * math.hypot(c, d), 1)
        is_upright = d * math.cos(turn) - c * math.sin(turn) > 0.95 * math.hypot(c, d)
        is_bold = bool(font and _BOLD_FONT.search(str(font.get("/BaseFont"))))
        for number, part in enumerate(text.split("\n")):
            if number:
                rows.append([])
            if part and is_upright:  # slanted text is a watermark, a stamp or an axis label
                rows[-1].append(_Piece(part.translate(_LIGATURES), x, y, size, is_bold))

    page.extract_text(visitor_text=visit)
    return [_line(row, page_number) for row in rows if any(one_line(p.text) for p in row)]


def _line(pieces: list[_Piece], page_number: int) -> Line:
    visible = [piece for piece in pieces if piece.text.strip()]
    main = max(visible, key=lambda piece: len(piece.text))
    text = ""
    for piece in pieces:
        is_raised = piece.size < 0.9 * main.size and piece.y > main.y + 0.15 * main.size
        if is_raised and piece.text.strip():
            text = text.rstrip() + superscript(piece.text.lstrip(), text.rstrip())
        else:
            text += piece.text
    text = re.sub(f"{SOFT_HYPHEN}(?! *$)", "", text)  # it counts only at a line's end
    is_bold = all(piece.is_bold for piece in visible)
    return Line(one_line(text), page_number, visible[0].x, main.y, main.size, is_bold)
