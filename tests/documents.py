"""Writes one model-written article as text, a web page, PDF, Word, Markdown and mail."""

import html
import io
import textwrap
from email.message import EmailMessage

import docx
import pypdf
from pypdf.generic import ContentStream, DictionaryObject, NameObject

TITLE = "Harbour ferry returns after repairs"
# Each block's HTML tag and text.
BLOCKS = [
    ("h1", TITLE),
    (
        "p",
        "The ferry between Nordvik and the islands returned to service on Monday, six weeks after "
        "a storm damaged its bow. Its owner, Café Line, said that the repairs cost £1.2 million.",
    ),
    (
        "p",
        "“We did not expect to be back before June,” said Dr. Ingrid Holm, who runs the company. "
        "She thanked the well-known yard at Sandnes for working through the holidays.",
    ),
    ("h2", "What changes for passengers"),
    ("p", "The company has published a new timetable, which makes two changes to the service."),
    ("li", "The first boat now leaves at 6:30, half an hour earlier than it did before the storm."),
    ("li", "Bicycles travel free on weekdays."),
    (
        "p",
        "About 900 people live on the islands, and most of them work on the mainland. During the "
        "repairs they relied on a smaller boat that could not carry cars or sail in high winds.",
    ),
]
TEXT = "\n\n".join(text for _, text in BLOCKS)


def as_html(blocks=BLOCKS):
    body = "\n".join(
        f"<{tag}>{textwrap.fill(html.escape(t), 60, break_on_hyphens=False)}</{tag}>"
        for tag, t in blocks
    )
    return (
        body.replace("<li>", "<ul><li>").replace("</li>", "</li></ul>").replace("</ul>\n<ul>", "")
    )


def as_web_page(body=None, charset="utf-8"):
    return f"""<!DOCTYPE html>
<html><head><meta charset="{charset}"><title>{TITLE} | Coast Post</title>
<script>var text = "This sentence is code.";</script></head><body>
<div class="cookie-banner"><p>We use cookies to improve your visit. Do you accept them?</p></div>
<header><h1>Coast Post</h1><nav><a href="/">Home</a> <a href="/sport">Sport</a></nav></header>
<main><article>{body or as_html()}
<figure><img src="ferry.jpg"><figcaption>The ferry leaves the yard.</figcaption></figure></article>
<div id="comments"><p>I think that this is the best news that we have had all year.</p></div></main>
<aside><p>Subscribe today, and get three months of the paper for the price of one.</p></aside>
<footer><p>All rights are reserved by the publisher.</p></footer></body></html>
""".encode(charset)


def as_markdown():
    marks = {"h1": "# ", "h2": "## ", "li": "- ", "p": ""}
    text = "\n\n".join(
        marks[tag] + textwrap.fill(t, 60, break_on_hyphens=False) for tag, t in BLOCKS
    )
    text = text.replace("Nordvik", "[Nordvik](https://example.org/n)").replace(" not ", " **not** ")
    code = "```sh\necho This sentence is code.\n```"
    return f"---\nby: The desk\n---\n{text}[^1]\n\n![A ferry.](a.png)\n\n{code}\n\n[^1]: A note.\n"


def as_word(change=lambda document: None):
    document, content = docx.Document(), io.BytesIO()
    styles = {"h1": "Title", "h2": "Heading 1", "li": "List Bullet", "p": None}
    document.sections[0].header.paragraphs[0].text = "This is the header of each page."
    for tag, text in BLOCKS:
        document.add_paragraph(text, styles[tag])
    document.add_paragraph("The ferry leaves the yard.", "Caption")
    change(document)
    document.save(content)
    return content.getvalue()


def pdf_of(pages, **encryption):
    """Each page is a list of (x, y, size, text)."""
    writer, content = pypdf.PdfWriter(), io.BytesIO()
    names = {"/Subtype": "/Type1", "/BaseFont": "/Helvetica", "/Encoding": "/WinAnsiEncoding"}
    font = DictionaryObject({NameObject(key): NameObject(value) for key, value in names.items()})
    for lines in pages:
        page, stream = writer.add_blank_page(595, 842), ContentStream(None, None)
        fonts = DictionaryObject({NameObject("/F"): font})
        page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): fonts})
        stream.set_data(
            "".join(
                f"BT /F {size} Tf {x} {y} Td <{text.encode('cp1252').hex()}> Tj ET\n"
                for x, y, size, text in lines
            ).encode()
        )
        page.replace_contents(stream)
    if encryption:
        writer.encrypt(**encryption, algorithm="AES-128")
    writer.write(content)
    return content.getvalue()


def as_pdf(width=50, column_lines=8, **encryption):
    """Two columns a page, between a running header and a page number."""
    lines = []
    for tag, text in BLOCKS:
        size = {"h1": 18, "h2": 14}.get(tag, 11)
        wrapped = textwrap.wrap("• " * (tag == "li") + text, width)
        lines += [(size, 1.25 * size + 8 * (n == 0), line) for n, line in enumerate(wrapped)]
    pages = []
    for column, start in enumerate(range(0, len(lines), column_lines)):
        if column % 2 == 0:
            pages.append([(50, 810, 11, "Coast Post"), (280, 30, 11, f"Page {len(pages) + 1}")])
        y = 780
        for size, advance, text in lines[start : start + column_lines]:
            y -= advance
            pages[-1].append((50 + 270 * (column % 2), y, size, text))
    return pdf_of(pages, **encryption)


def mail_of(body, subject=f"Re: {TITLE}", **options):
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = "a@example.org", "b@example.org", subject
    message.set_content(body, **options)
    message.add_attachment("This sentence is in an attachment.", filename="note.txt")
    return message.as_bytes()


def as_mail():
    reply = "On 3 May 2021 at 10:02, B <b@example.org> wrote:\n> Is the ferry back?\n> I need it."
    body = TEXT.removeprefix(TITLE).strip()
    return mail_of(
        f"{body}\n\nKind regards,\nThe desk\n-- \nWe are hiring.\n\n{reply}", cte="base64"
    )


def as_html_mail():
    signature = '<div class="gmail_signature">We are hiring.</div>'
    quote = '<blockquote type="cite">Is the ferry back?</blockquote>'
    return mail_of(as_html(BLOCKS[1:]) + signature + quote, subtype="html", charset="windows-1252")


def every_document():
    """The content of each file, by its name."""
    return {
        "a.txt": TEXT.encode(),
        "a.html": as_web_page(),
        "windows.htm": as_web_page(charset="windows-1252"),
        "a.md": as_markdown().encode(),
        "no-break.md": as_markdown().replace("# ", "#\xa0").encode(),
        "a.pdf": as_pdf(),
        "no-printing.pdf": as_pdf(user_password="", owner_password="secret"),
        "a.docx": as_word(),
        "a.eml": as_mail(),
        "html.eml": as_html_mail(),
    }
