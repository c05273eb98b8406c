import subprocess
import sys
import textwrap

import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from hypothesis import given, settings
from hypothesis import strategies as st

from data_pipeline import InputError, ReadOptions, split_sentences
from data_pipeline.readers import Wanted, limits, read_document, read_rows
from tests import documents, forms
from tests.documents import TEXT, TITLE, mail_of, pdf_of

FILES = documents.every_document()


def text_of(content, name):
    return read_document(forms.as_bytes(content), name).text


@pytest.mark.parametrize("name", FILES)
def test_every_form_gives_the_same_text_with_or_without_its_name(name):
    assert read_document(FILES[name], name) == (TEXT, TITLE)
    assert read_document(FILES[name], "stdin") == (TEXT, TITLE)


def test_hard_wrapped_text_and_mail_give_the_same_sentences():
    for width in (60, 72, 78):
        wrapped = "\n\n".join(textwrap.fill(text, width) for _, text in documents.BLOCKS)
        for content, name in ((wrapped, "a.txt"), (mail_of(wrapped), "a.eml")):
            assert split_sentences(text_of(content, name)) == split_sentences(TEXT)


def test_folders_and_archives_of_documents(tmp_path):
    files = {f"in/{name}": content for name, content in FILES.items()}
    files |= {"in/README.md": FILES["a.md"], "in/scan.pdf": pdf_of([[]]), "in/a.png": b"\x89PNG"}
    for paths in forms.write_files(tmp_path, files | {"in.zip": forms.as_zip(files)}):
        rows = {row.id.rpartition("/")[2]: row for row in read_rows(paths, None, Wanted.ARTICLES)}
        assert rows.pop("scan.pdf").problem.startswith("has no text; if it is a scan")
        assert {name: row.article for name, row in rows.items()} == dict.fromkeys(
            [*FILES, "README.md"], TEXT
        )


def test_a_readme_beside_rows_is_no_article(tmp_path):
    paths = forms.write_files(tmp_path, {"in/README.md": "About.", "in/a.csv": forms.as_csv()})
    assert [row.id for row in read_rows(paths, None, Wanted.ARTICLES)] == ["a1", "b2", "c3"]


def test_a_pdf_gives_the_same_sentences_in_any_layout():
    # Where a paragraph ends with a full line at the foot of a column, nothing shows that it ends.
    for width in range(40, 100, 7):
        for column_lines in (3, 4, 5):
            text = text_of(documents.as_pdf(width, column_lines), "a.pdf")
            assert split_sentences(text) == split_sentences(TEXT)


def test_a_pdf_loses_its_footnotes_and_the_hyphens_that_split_words():
    lines = [
        "The government paid for the repairs, and the govern-",
        "ment also paid a part-time crew. The yard had a part-",
        "time crew of its own, which the harbour and the har-",
        "bour board could not pay. It wrote to the min-",
    ]
    first = [(50, 700 - 14 * n, 11, line) for n, line in enumerate(lines)]
    pages = [[*first, (50, 60, 8, "1 See the accounts.")], [(50, 700, 11, "ister in May.")]]
    assert text_of(pdf_of(pages), "a.pdf") == (
        "The government paid for the repairs, and the government also paid a part-time crew. The "
        "yard had a part-time crew of its own, which the harbour and the harbour board could not "
        "pay. It wrote to the minister in May."
    )


def test_word_is_read_with_its_changes_accepted_and_its_tables():
    runs = (
        '<w:r><w:t>It is</w:t></w:r><w:ins><w:r><w:t xml:space="preserve"> not</w:t></w:r></w:ins>'
        "<w:del><w:r><w:delText>very</w:delText></w:r></w:del>"
        "<w:r><w:rPr><w:vanish/></w:rPr><w:t>secretly</w:t></w:r>"
        '<w:r><w:t xml:space="preserve"> 10</w:t></w:r>'
        '<w:r><w:rPr><w:vertAlign w:val="superscript"/></w:rPr><w:t>6</w:t></w:r>'
    )

    def change(document):
        document.element.body.insert(0, parse_xml(f"<w:p {nsdecls('w')}>{runs}</w:p>"))
        document.add_table(1, 1).cell(0, 0).text = "It stands in a table."

    assert text_of(documents.as_word(change), "a.docx") == (
        f"It is not 10⁶\n\n{TEXT}\n\nIt stands in a table."
    )


@pytest.mark.parametrize("name", ["a.html", "a.md"])
def test_markup_does_not_change_a_claim(name):
    marked = (
        "<p>It holds 10<sup>6</sup> m<sup>3</sup> of CO<sub>2</sub>.<sup><a href=#n>[1]</a></sup> "
        "It is <del>free</del> <em>not</em> cheap<span hidden> at all</span> &amp; 3 &lt; 4.</p>"
    )
    text = text_of(documents.as_html() + marked, name)
    assert text == f"{TEXT}\n\nIt holds 10⁶ m³ of CO2. It is not cheap & 3 < 4."


def test_preformatted_text_is_read_only_if_it_is_the_whole_page():
    assert text_of(f"<html><pre>{TEXT}</pre>", "a.html") == TEXT
    assert text_of(f"{documents.as_html()}<pre>print('This is code.')</pre>", "a.html") == TEXT


NEWS = "The ferry is back, and it sails at six."
EARLIER = "From: B <b@example.org>\nSent: 3 May 2021 10:02\nTo: A\nSubject: Ferry\n\nIs it back?"
MAILS = {
    "outlook": (f"{NEWS}\n\n________________\n{EARLIER}", "Re: Ferry", NEWS),
    "original": (f"{NEWS}\n-----Original Message-----\n{EARLIER}", "Re: Ferry", NEWS),
    "between quotes": (f"> Is it back?\n{NEWS}\n> Cars?\nYes.", "Ferry", f"{NEWS}\n\nYes."),
    "telephone": (f"{NEWS}\n\nSent from my phone", "Ferry", NEWS),
    "thanks first": (f"Thanks!\n\n{NEWS}", "Ferry", f"Thanks!\n\n{NEWS}"),
    "wrote": (f"On Monday she wrote:\n{NEWS}", "Ferry", f"On Monday she wrote:\n{NEWS}"),
    "forward": (
        f"See.\n\n--- Forwarded message ---\n{EARLIER}",
        "Fwd: Ferry",
        "See.\n\nIs it back?",
    ),
}


@pytest.mark.parametrize("case", MAILS)
def test_a_mail_keeps_what_its_sender_wrote_or_forwarded(case):
    body, subject, expected = MAILS[case]
    assert text_of(mail_of(body, subject), "a.eml") == f"Ferry\n\n{expected}"


def test_a_flowed_mail_is_unwrapped():
    mail = mail_of("The ferry \nis back.\n-- \nA", "Ferry", params={"format": "flowed"})
    assert text_of(mail, "a.eml") == "Ferry\n\nThe ferry is back."


OFFICE = {"[Content_Types].xml": "<a/>"}
REFUSED = {
    "scan.pdf: has no text; if it is a scan": pdf_of([[], []]),
    "a.pdf: is encrypted": documents.as_pdf(user_password="secret"),
    "a.pdf: is not a readable PDF": FILES["a.pdf"][:300],
    "a.docx: is an encrypted Office file": b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1",
    "a.docx: is not a readable Word file": forms.as_zip(OFFICE | {"word/document.xml": "<"}),
    "a.pptx: is a presentation": forms.as_zip(OFFICE | {"ppt/presentation.xml": ""}),
    "a.eml: is encrypted": mail_of("-----BEGIN PGP MESSAGE-----\nabc"),
    "a.eml: holds no text but quotations": mail_of("> Is it back?"),
    "a.html: holds no main text": "<html><body><script>load()</script></body></html>",
    "a.html, line 2: is not UTF-8 text.*--encoding": b"<html>\n<p>Caf\xe9.</p>",
    "a.html, line 1: is not readable HTML": "<p>One.</p>" + "<div>" * 3000 + "Two.",
    "a.md: holds no text": "```\ncode\n```",
    "stdin: is Rich Text": r"{\rtf1 Text.}",
    "stdin: is XML": '<?xml version="1.0"?><rss/>',
    "stdin: is a picture": b"\x89PNG\r\n",
    "stdin: is not one document": forms.as_csv(),
    "a.zip: is not one document": forms.as_zip({"a.txt": "Text."}),
    "a.html: has more than the limit of 100,000 HTML tags": "<p>a</p>" * 50_001,
    "a.md: has more than the limit of 1,048,576 characters": "a " * 2**19 + "a",
    "a.pdf: has more than the limit of 1,000 pages": pdf_of([[]] * 1001),
    "a.docx: has more than the limit of 33,554,432 bytes of XML": forms.as_zip(
        OFFICE | {"word/document.xml": bytes(2**25)}
    ),
    "a.md: has more than the limit of 50,000 lines": "- a\n" * 50_001,
    "a.eml: has more than the limit of 4,000 bytes in one header": "Subject:" + " a\r\n" * 1001,
    "a.eml: has more than the limit of 1,000 parts": "Content-Type: multipart/mixed\n\n" * 1001,
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_document_that_cannot_be_read_is_refused_with_the_cause(message):
    with pytest.raises(InputError, match=message):
        text_of(REFUSED[message], message.split(":")[0].split(",")[0])


@pytest.mark.parametrize(
    ("limit", "name", "message"),
    [
        ("DOCUMENT_SIZE", "a.pdf", "is larger than the limit of 500 bytes"),
        ("DOCUMENT_SIZE", "a.docx", "is larger than the limit of 500 bytes"),
        ("DOCUMENT_SIZE", "a.eml", "is larger than the limit of 500 bytes"),
        ("PDF_CONTENT_SIZE", "a.pdf", "500 bytes of page content"),
        ("WORD_UNPACKED_SIZE", "a.docx", "500 unpacked bytes"),
        ("HTML_SIZE", "a.html", "500 characters of HTML"),
    ],
)
def test_limits_of_size(tmp_path, monkeypatch, limit, name, message):
    monkeypatch.setattr(limits, limit, 500)
    with pytest.raises(InputError, match=message):
        list(read_rows(forms.write_files(tmp_path, {name: FILES[name]}), None, Wanted.ARTICLES))


@pytest.mark.parametrize(
    "text",
    [
        "Oslo, Monday\nRain fell, and it was cold.",
        "It is good for the\nmind, body, and soul\nof all, young, and old.",
        "It cost 1,000\nand then 2,000",
        "\tThe first paragraph.\n\tThe second.",
        "1.\tThe tenant pays.\n2.\tThe owner repairs.",
        "HOLM:\tWe are back.\nBERG:\tGood.",
        "From: The desk\nTo: All staff\n\nThe ferry is back.",
        '["Sic"] is what it says.',
    ],
)
def test_prose_is_not_taken_for_another_format(text):
    assert text_of(text, "stdin") == text.strip()


def test_a_table_without_a_name_is_not_taken_for_prose(tmp_path):
    def read(content, **options):
        paths = forms.write_files(tmp_path, {"in.txt": content})
        return [row.article for row in read_rows(paths, ReadOptions(**options), Wanted.ARTICLES)]

    articles = [pair["article"] for pair in forms.PAIRS]
    for delimiter in ",\t;|":
        assert read("News\n\n" + forms.as_csv(delimiter=delimiter)) == articles
        unusual = forms.as_csv([["key", "story", "gist"], *forms.TABLE[1:]], delimiter=delimiter)
        with pytest.raises(InputError, match=r"--article-column.*--input-format text"):
            read(unusual)
        assert read(unusual, input_format="text") == [unusual.strip()]
    assert read(forms.as_csv([["text"], *([article] for article in articles)])) == articles
    with pytest.raises(InputError, match="found no header"):
        read(forms.as_csv(forms.TABLE[1:], delimiter="\t"))


@settings(max_examples=200)
@given(st.sampled_from(sorted(FILES)), st.floats(0, 1), st.binary(max_size=4))
def test_any_damage_gives_text_or_a_clear_error(name, place, patch):
    content = FILES[name]
    at = int(place * len(content))
    try:
        text = text_of(content[:at] + patch + content[at + len(patch) :] * bool(patch), name)
    except InputError as error:
        assert str(error).startswith(name)
    else:
        assert text.encode().decode() == text


def test_plain_text_loads_no_heavy_library():
    script = """
import sys
from data_pipeline.readers import read_document
assert read_document(b"Text.", "a.txt").text == "Text."
heavy = "tensorflow pandas pyarrow scipy openpyxl trafilatura lxml pypdf docx markdown_it"
print(*(name for name in heavy.split() if name in sys.modules))
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("\n", "")
