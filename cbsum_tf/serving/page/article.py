"""Turns a document into the text that the page shows and summarises."""

from data_pipeline import InputError
from data_pipeline.readers import read_document
from data_pipeline.text.blocks import split_blocks
from data_pipeline.text.markup import HEADING, without_markup

_MAX_PIECES = 50_000  # lines, tags and entities of an upload; each takes a step in Python


def readable_text(text: str) -> str:
    """Returns a text without HTML, one block to a paragraph. A marked heading starts with "# ".

    The model gets the same text, so that the spans in its outputs fit what is shown.
    """
    blocks = (block.strip() for block in split_blocks(without_markup(text)))
    return "\n\n".join(
        "# " * block.startswith(HEADING) + content
        for block in blocks
        if (content := block.replace(HEADING, ""))
    )


def read_upload(content: bytes, name: str) -> dict[str, str]:
    """Returns the `text` and `title` of a file, or of pasted text if `name` is empty."""
    document = read_document(content, name)
    if sum(map(document.text.count, "\n<&")) > _MAX_PIECES:
        raise InputError(
            f"{name or 'the text'}: has over {_MAX_PIECES:,} lines and tags, too many for the "
            "page; use `cbsum summarize`"
        )
    return {"text": readable_text(document.text), "title": document.title or name}
