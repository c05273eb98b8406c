"""Word documents (.docx)."""

import io
import zipfile
from collections.abc import Iterator
from typing import Any

from data_pipeline.errors import InputError
from data_pipeline.readers import limits
from data_pipeline.readers.documents.blocks import (
    Document,
    check_limit,
    join_blocks,
    one_line,
    superscript,
)
from data_pipeline.readers.sources import Source

_PARAGRAPHS = ".//w:p[not(ancestor::w:txbxContent)]"
# python-docx's own `Paragraph.text` leaves out tracked insertions, fields and content controls.
_VISIBLE_RUNS = (
    ".//w:r[not(ancestor::w:del | ancestor::w:moveFrom | ancestor::w:txbxContent)]"
    "[not((w:rPr/w:vanish | w:rPr/w:strike | w:rPr/w:dstrike)"
    "[not(@w:val = '0' or @w:val = 'false' or @w:val = 'off')])]"
)
_SKIPPED_STYLES = ("caption", "toc ", "table of figures", "source code")


def read_word(source: Source, encoding: str | None) -> Document:
    """The body's paragraphs, those in tables too, as they read with tracked changes accepted.

    Headers, footers, footnotes, comments, text boxes, captions and the contents are left out.
    """
    import docx

    content = source.read_whole(limits.DOCUMENT_SIZE)
    try:
        _check_unpacked_size(content, source.name)
        document = docx.Document(io.BytesIO(content))
        paragraphs = list(_paragraphs(document))
    except InputError:
        raise
    except Exception as error:  # python-docx passes on whatever its parsers raise
        raise InputError(
            f"{source.name}: is not a readable Word file ({error}); save it as .docx"
        ) from error
    title = next((text for style, text in paragraphs if style == "title"), "")
    return join_blocks((text for _, text in paragraphs), source.name, title)


def _check_unpacked_size(content: bytes, name: str) -> None:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        sizes = [(entry.filename, entry.file_size) for entry in archive.infolist()]
    check_limit(name, sum(size for _, size in sizes), limits.WORD_UNPACKED_SIZE, "unpacked bytes")
    xml = sum(size for part, size in sizes if part.lower().endswith((".xml", ".rels")))
    check_limit(name, xml, limits.WORD_XML_SIZE, "bytes of XML")


def _paragraphs(document: Any) -> Iterator[tuple[str, str]]:
    """The style's name and the text of each paragraph. Two line breaks also end a paragraph."""
    styles = {style.style_id: (style.name or "").lower() for style in document.styles}
    for paragraph in document.element.body.xpath(_PARAGRAPHS):
        style, text = styles.get(paragraph.style, ""), ""
        if not style.startswith(_SKIPPED_STYLES):
            for run in paragraph.xpath(_VISIBLE_RUNS):
                is_raised = run.rPr is not None and run.rPr.superscript
                text += superscript(run.text, text) if is_raised else run.text
            lines = "\n".join(map(one_line, text.split("\n")))
            yield from ((style, block.strip()) for block in lines.split("\n\n") if block.strip())
