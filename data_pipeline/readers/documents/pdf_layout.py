"""Rebuilds headings and paragraphs from a PDF's lines, since the format does not store them."""

import itertools
import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from data_pipeline.readers.lines import is_closed

SOFT_HYPHEN = "\x02"  # stands for U+00AD, which `one_line` would remove
_BULLET = re.compile(r"[•◦▪■●○‣∙·\x7f\uf0a7\uf0b7] ?")
_LIST_MARK = re.compile(rf"{_BULLET.pattern}|[-–*] |\d{{1,2}}[.)] ")
_PAGE_NUMBER = re.compile(r"(?i)[-– ]*(?:page )?(?:\d{1,4}|[ivx]{1,6})(?: ?(?:of|/) ?\d+)?[-– ]*")
_DOT_LEADER = re.compile(r"(?:\. ?){5}\s*\w{1,4}$")  # in a table of contents
_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)?")
_BROKEN_WORD = re.compile(r"(?<![^\W\d_])([^\W\d_]+)-\n([^\W\d_]+)")


class Line(NamedTuple):
    """A line of text. Positions and sizes are in points, and `y` rises up the page."""

    text: str
    page: int
    x: float
    y: float
    size: float
    is_bold: bool


def paragraphs(pages: list[list[Line]]) -> list[str]:
    """The headings, paragraphs and list items. A paragraph may cross columns and pages."""
    characters: Counter[float] = Counter()
    for line in itertools.chain(*pages):
        characters[line.size] += len(line.text)
    if not characters:
        return []
    body_size = characters.most_common(1)[0][0]
    lines = [
        line
        for page in _without_running_lines(pages)
        for line in _without_small_print(page, body_size)
        if line.text and not _DOT_LEADER.search(line.text)
    ]
    blocks = _rejoined(_blocks(lines))
    texts = _without_line_breaks(["\n".join(line.text for line in block) for block in blocks])
    return [text[mark.end() :] if (mark := _LIST_MARK.match(text)) else text for text in texts]


def _without_running_lines(pages: list[list[Line]]) -> Iterator[list[Line]]:
    """Drops page numbers, and the lines that recur at the top or the bottom of several pages."""

    def key(line: Line) -> tuple[str, int]:
        return re.sub(r"\d+", "", line.text), round(line.y)

    by_height = [sorted(page, key=lambda line: line.y) for page in pages]
    edges = [{*page[:2], *page[-2:]} for page in by_height]
    counts = Counter(key(line) for lines in edges for line in lines)
    least = 2 if len(pages) < 6 else 3
    for page, ordered, edge in zip(pages, by_height, edges, strict=True):
        dropped = {line for line in edge if counts[key(line)] >= least}
        dropped |= {
            line for line in ordered[:1] + ordered[-1:] if _PAGE_NUMBER.fullmatch(line.text)
        }
        yield [line for line in page if line not in dropped]


def _without_small_print(page: list[Line], body_size: float) -> list[Line]:
    """Drops smaller text below all body text (footnotes), or in one line above it (a header)."""
    heights = [line.y for line in page if line.size > 0.92 * body_size]
    if not any(line.size == body_size for line in page):
        return page
    low, high = min(heights), max(heights)
    is_header = len({round(line.y) for line in page if line.y > high}) == 1
    return [line for line in page if line.y >= low and not (is_header and line.y > high)]


def _blocks(lines: list[Line]) -> list[list[Line]]:
    # The line spacing of each size is measured where a sentence plainly goes on.
    gaps = defaultdict(list)
    for above, below in itertools.pairwise(lines):
        if _runs_on(above, below) and above.page == below.page and above.y > below.y:
            gaps[above.size].append(above.y - below.y)
    spacing = {size: statistics.median(values) for size, values in gaps.items()}
    blocks = [lines[:1]] if lines else []
    for number, (above, below) in enumerate(itertools.pairwise(lines)):
        nearby = lines[max(number - 1, 0) : number + 3]
        width = max(len(line.text) * line.size for line in nearby) / max(above.size, 1)
        if _ends_block(above, below, spacing.get(above.size, 1.4 * above.size), width):
            blocks.append([])
        blocks[-1].append(below)
    return blocks


def _runs_on(above: Line, below: Line) -> bool:
    return below.text[0].islower() and not is_closed(above.text)


def _ends_block(above: Line, below: Line, spacing: float, width: float) -> bool:
    """Is there a block's edge between two lines? `width` is that of a full line, in characters."""
    # Within a sentence, a line that is mostly code or capitals may be set a little smaller.
    tolerance = 0.04 if is_closed(above.text) else 0.15
    if abs(above.size - below.size) > tolerance * above.size or _BULLET.match(below.text):
        return True
    is_same_column = above.page == below.page and above.y > below.y
    has_gap = is_same_column and above.y - below.y > 1.2 * spacing
    is_short = len(above.text) + 1 + len(below.text.split()[0]) < 0.8 * width
    if _runs_on(above, below):
        return has_gap and is_short
    if has_gap or is_short or above.is_bold != below.is_bold:
        return True
    is_indented = is_same_column and below.x - above.x > 0.7 * below.size
    is_new_item = bool(_LIST_MARK.match(below.text))
    if is_closed(above.text) or above.text.endswith(":"):
        return is_new_item or (is_indented and not _LIST_MARK.match(above.text))
    return False


def _rejoined(blocks: list[list[Line]]) -> list[list[Line]]:
    """Joins the halves of a paragraph that a caption, a pull quote or a footnote interrupts."""
    joined: list[list[Line]] = []
    for block in blocks:
        first = block[0]
        alike = next((b for b in reversed(joined[-20:]) if b[-1].size == first.size), None)
        if alike and alike is not joined[-1] and len(alike) > 1 and _runs_on(alike[-1], first):
            alike.extend(block)
        else:
            joined.append(block)
    return joined


def _without_line_breaks(texts: list[str]) -> list[str]:
    """Joins each text's lines.

    A hyphen at a line's end may split a word or belong to it. The document's own spelling of that
    word decides, and otherwise what most such hyphens in the document turn out to be.
    """
    whole = "\n\n".join(texts).lower()
    words = set(_WORD.findall(_BROKEN_WORD.sub(" ", whole)))
    broken = _BROKEN_WORD.findall(whole)
    splits_words = sum((a + b in words) - (f"{a}-{b}" in words) for a, b in broken) > 0

    def mend(match: re.Match[str]) -> str:
        first, second = match[1].lower(), match[2].lower()
        is_compound = f"{first}-{second}" in words or (
            first + second not in words
            and (not splits_words or match[2][0].isupper() or {first, second} <= words)
        )
        return match[1] + "-" * is_compound + match[2]

    mended = (_BROKEN_WORD.sub(mend, text).replace(f"{SOFT_HYPHEN}\n", "") for text in texts)
    unspaced = (re.sub(r"(?<=\w[-–—/])\n", "", text) for text in mended)
    return [text.replace("\n", " ").replace(SOFT_HYPHEN, "") for text in unspaced]
