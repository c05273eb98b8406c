"""Text files of summaries, and the `.story` files of CNN/Daily Mail."""

import re
from collections.abc import Iterator

from data_pipeline.readers.decoding import read_lines, read_text
from data_pipeline.readers.lines import is_closed, marks_to_lines
from data_pipeline.readers.rows import ReadOptions, Row, Wanted
from data_pipeline.readers.sources import Source

HIGHLIGHT = re.compile(r"^[^\S\n]*@highlight[^\S\n]*$", re.MULTILINE)
_PARAGRAPH_BREAK = re.compile(r"\n[^\S\n]*\n")


def read_summary_lines(source: Source, options: ReadOptions) -> Iterator[Row]:
    """One summary a line."""
    for number, line in enumerate(read_lines(source, options.encoding), 1):
        place = f"{source.name}, line {number}"
        yield Row(f"{source.name}:{number}", "", [marks_to_lines(line)], place)


def read_story(source: Source, options: ReadOptions, wanted: Wanted) -> Iterator[Row]:
    """The article, then each highlight after `@highlight`. The file's name is the id."""
    article, *highlights = HIGHLIGHT.split(read_text(source, options.encoding))
    summary = _sentences("\n\n".join(highlights))
    yield Row(source.path.stem, _sentences(article), [summary], source.name)


def _sentences(text: str) -> str:
    """One paragraph a line. Highlights and captions, which lack a full stop, get one."""
    paragraphs = (" ".join(paragraph.split()) for paragraph in _PARAGRAPH_BREAK.split(text))
    return "\n".join(line if is_closed(line) else f"{line} ." for line in paragraphs if line)
