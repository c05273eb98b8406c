"""Documents as plain text: web pages, PDF, Word, Markdown and mail.

Each reader takes a `Source` and an encoding, returns a `Document`, and imports its library only
when it is called.
"""

from collections.abc import Callable

from data_pipeline.readers.documents.blocks import Document, read_plain_text
from data_pipeline.readers.documents.mail import read_mail
from data_pipeline.readers.documents.markup import read_markdown, read_web_page
from data_pipeline.readers.documents.pdf import read_pdf
from data_pipeline.readers.documents.word import read_word
from data_pipeline.readers.sources import Source

DOCUMENT_READERS: dict[str, Callable[[Source, str | None], Document]] = {
    "text": read_plain_text,
    "html": read_web_page,
    "markdown": read_markdown,
    "pdf": read_pdf,
    "docx": read_word,
    "mail": read_mail,
}

__all__ = ["DOCUMENT_READERS", "Document"]
