"""Web pages and Markdown, and the conversion of any HTML to blocks."""

import itertools
import re
import warnings
from collections.abc import Iterator
from typing import Any

import webencodings

from data_pipeline.errors import InputError
from data_pipeline.readers import limits
from data_pipeline.readers.decoding import read_text
from data_pipeline.readers.documents.blocks import (
    Document,
    check_limit,
    join_blocks,
    one_line,
    superscript,
)
from data_pipeline.readers.lines import is_closed
from data_pipeline.readers.sources import Source

# HTML's block elements, and in the last line trafilatura's names for its own.
_BLOCK_TAG = re.compile(
    "address|article|aside|blockquote|body|caption|center|dd|details|div|dl|dt|figure|footer|form"
    "|h[1-6]|header|hr|li|main|nav|ol|p|pre|section|summary|table|td|th|tr|ul"
    "|cell|head|item|list|quote|row"
)
_LINE_BREAK_TAGS = ("br", "lb")
# What a reader does not see, or does not read as the text: also struck-out words and code listings.
_NOT_TEXT = (
    "//script | //style | //template | //svg | //title | //rt | //del | //s | //strike"
    " | //figcaption | //pre[code] | //sup[.//a] | //a[starts-with(@href, '#')][sup]"
    " | //body//*[contains(translate(@style, ' ', ''), 'display:none')][not(.//h1)]"
    " | //body//*[@hidden][not(@hidden = 'until-found')][not(.//h1)]"
)
_NOT_MAIN_TEXT = (
    "//nav | //dialog | //*[@role = 'navigation' or contains(@role, 'dialog')] | //h1//button"
    " | //a[. = '¶' or . = '§' or . = '#']"  # a heading's link to itself
)
_CHARSET = re.compile(rb"""<(?:meta|\?xml)\s[^<>]*?(?:charset|encoding)=["']?([\w-]+)""", re.I)
_FRONT_MATTER = re.compile(r"\A(---|\+\+\+)[ \t]*\n(?=[\w\"'-]+ ?[:=])(.*?\n)\1[ \t]*\n", re.DOTALL)
_FRONT_MATTER_TITLE = re.compile(r"""^title ?[:=] *["']?(.*?)["']?$""", re.MULTILINE)
_MARKDOWN_FOOTNOTE = re.compile(r"^\[\^[\w-]{1,40}\]:.*|\[\^[\w-]{1,40}\]", re.MULTILINE)


def read_web_page(source: Source, encoding: str | None) -> Document:
    """The page's headline and main text, without menus, banners, captions and comments."""
    page = parse_html(read_text(source, encoding or _declared_encoding(source)), source.name)
    tab_title = page.get("title", "")
    remove(page, _NOT_MAIN_TEXT)
    if sum(len(pre.text_content()) for pre in page.iter("pre")) > 0.8 * len(page.text_content()):
        # Plain text that was put on the web as it is, as in a mailing list's archive.
        return join_blocks(html_blocks(page), source.name, tab_title)
    remove(page, "//pre")
    blocks = list(_completed(_main_text(page, source.name), page))
    # A site's name is often an <h1> too. The headline is the longest one that the tab shows.
    headings = [text for heading in page.iter("h1") if (text := one_line(heading.text_content()))]
    likely = [text for text in headings if text in tab_title or text in blocks[:3]]
    headline = max(likely or headings[:1] * (len(headings) == 1), key=len, default="")
    blocks = [headline, *(block for block in blocks if block != headline)]
    return join_blocks(blocks, source.name, headline or tab_title)


def _main_text(page: Any, name: str) -> list[str]:
    with warnings.catch_warnings(action="ignore"):  # about its downloader, which is not used
        import trafilatura

    try:
        main: Any = trafilatura.bare_extraction(page, include_comments=False)
    except RecursionError as error:
        raise InputError(f"{name}: its elements are nested too deeply") from error
    if main is None or not (blocks := html_blocks(main.body)):
        raise InputError(f"{name}: holds no main text; if scripts load it, save it from a browser")
    return list(map(one_line, blocks))


def _completed(blocks: list[str], page: Any) -> Iterator[str]:
    """Puts back the headings and list items that adjoin the main text.

    trafilatura drops them on a page that does not mark its article. Items that are mostly links
    are a menu, and stay out.
    """
    kept = set(blocks)
    headings = {one_line(heading.text_content()) for heading in page.iter("h2", "h3", "h4")}
    items = {
        one_line(block)
        for item in page.xpath("//li[not(.//li)][not(ancestor::aside | ancestor::footer)]")
        if 2 * sum(len(link.text_content()) for link in item.iter("a")) < len(item.text_content())
        for block in html_blocks(item)
    }
    lost = (headings | items) - kept
    groups = itertools.groupby(map(one_line, html_blocks(page)), lost.__contains__)
    runs = [[""], *(list(run) for _, run in groups), [""]]
    above, below = {}, {}
    for before, run, after in zip(runs, runs[1:], runs[2:], strict=False):
        if run[0] in lost and before[-1] in kept and after[0] in kept:
            above[after[0]] = run
        elif run[0] in lost and before[-1] in kept:
            below[before[-1]] = list(itertools.takewhile(is_closed, run))
        elif run[0] in lost and run[-1] in headings:
            above[after[0]] = run[-1:]
    for block in blocks:
        yield from (*above.pop(block, ()), block, *below.pop(block, ()))


def read_markdown(source: Source, encoding: str | None) -> Document:
    """The text as it is rendered, without front matter, code blocks, images and footnotes."""
    from markdown_it import MarkdownIt

    text, title = read_text(source, encoding).replace("\xa0", " ").replace("\0", ""), ""
    check_limit(source.name, len(text), limits.MARKDOWN_SIZE, "characters of Markdown")
    marks = text.count("\n") + text.count("[")  # what costs the parser most
    check_limit(source.name, marks, limits.MARKDOWN_MARKS, "lines and opening brackets")
    if front := _FRONT_MATTER.match(text):
        text, title = text[front.end() :], "".join(_FRONT_MATTER_TITLE.findall(front[2])[:1])
    renderer = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    page = parse_html(renderer.render(_MARKDOWN_FOOTNOTE.sub("", text)), source.name)
    blocks = list(map(one_line, html_blocks(page)))
    return join_blocks(blocks if title in blocks[:1] else [title, *blocks], source.name, title)


def parse_html(html: str, name: str) -> Any:
    """An lxml tree of the visible text. Its root's `title` attribute holds the page's title."""
    import lxml.html

    check_limit(name, len(html), limits.HTML_SIZE, "characters of HTML")
    check_limit(name, html.count("<"), limits.HTML_TAGS, "HTML tags")
    parser = lxml.html.HTMLParser(
        encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True
    )
    # lxml refuses to store control characters, which a page may also spell as references.
    html = re.sub(
        r"[\0-\x08\x0b-\x1f\ufffe\uffff]|&#(?:x0*1?[\da-f]|0*[12]?\d|0*3[01]);", " ", html
    )
    page = lxml.etree.fromstring(html.encode(errors="replace") + b"<p>", parser)
    for error in parser.error_log.filter_from_fatals():  # the parser drops all that follows one
        raise InputError(f"{name}, line {error.line}: is not readable HTML ({error.message})")
    if page is None:
        raise InputError(f"{name}: holds no text")
    page.set("title", one_line(page.findtext(".//title") or ""))
    remove(page, _NOT_TEXT)
    for raised in list(page.iter("sup")):
        previous = raised.getprevious()
        if previous is None:
            before = raised.getparent().text
        else:
            before = previous.tail or previous.text_content()
        if len(raised) == 0:
            raised.text = superscript(raised.text or "", before or "")
    lxml.etree.strip_tags(page, "sup", "sub")
    return page


def remove(tree: Any, xpath: str) -> None:
    """Removes the elements that match, and keeps the text that follows each."""
    import lxml.etree

    for element in tree.xpath(xpath):
        element.tag = "removed"
    lxml.etree.strip_elements(tree, "removed", with_tail=False)


def html_blocks(tree: Any) -> list[str]:
    """The text of each block in an lxml tree. One <br> is a line break, and two end the block."""
    import lxml.etree

    parts, preformatted = [], 0
    for event, element in lxml.etree.iterwalk(tree, events=("start", "end")):
        opens = event == "start"
        if _BLOCK_TAG.fullmatch(element.tag):
            parts.append("\n\n")
        elif element.tag in _LINE_BREAK_TAGS and opens:
            parts.append("\n")
        if element.tag == "pre":
            preformatted += 1 if opens else -1
        text = (element.text if opens else element.tail) or ""
        parts.append(text if preformatted else text.replace("\n", " "))
    lines = "\n".join(map(one_line, "".join(parts).split("\n")))
    return [block.strip() for block in lines.split("\n\n") if block.strip()]


def _declared_encoding(source: Source) -> str | None:
    """The encoding that the page names. By the HTML standard, a claim of UTF-16 means UTF-8."""
    declared = _CHARSET.search(source.head()[:4096])
    encoding = declared and webencodings.lookup(declared[1].decode())
    is_usable = encoding and not encoding.name.startswith(("utf-16", "replacement", "x-user"))
    return encoding.name if encoding and is_usable else None
