import gzip
import json
import lzma

import pytest

from data_pipeline import InputError, ReadOptions
from data_pipeline.readers import read_rows

LINE = json.dumps({"id": 7, "article": "Café\nopens", "highlights": "Opens"}, ensure_ascii=False)


def read(tmp_path, content, name="in.jsonl", pairs=True, **options):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return list(read_rows(tmp_path / name, ReadOptions(**options), pairs))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("in.jsonl", LINE),
        ("in.jsonl.gz", gzip.compress(LINE.encode())),
        ("in.JSONL.xz", lzma.compress(LINE.encode())),
        ("in.jsonl", f"\ufeff{LINE}\r\n\r\n"),
        ("in.jsonl", LINE.encode("utf-16")),
        ("in.jsonl", LINE.replace("article", "Document ").replace("highlights", "SUMMARY")),
    ],
    ids=["plain", "gz", "xz", "windows", "utf-16", "other names"],
)
def test_forms_of_one_file(tmp_path, name, content):
    (row,) = read(tmp_path, content, name)
    assert (row.id, row.article, row.references, row.problem) == (
        "7",
        "Café\nopens",
        ("Opens",),
        "",
    )


def test_flags_choose_columns_and_encoding(tmp_path):
    line = '{"k": "x", "title": "Café", "body": "Open", "gist": ["One", "Two"]}'.encode("cp1252")
    columns = {"id_column": "k", "article_columns": ["title", "body"], "summary_column": "gist"}
    (row,) = read(tmp_path, line, "in.dat", input_format="jsonl", encoding="cp1252", **columns)
    assert (row.id, row.article, row.references) == ("x", "Café\nOpen", ("One", "Two"))


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        (b"{oops", "not valid JSON"),
        (b"[" * 100_000, "not valid JSON"),
        (b"[1]", "not a JSON object"),
        (b'{"body": "a", "summary": "b"}', "see --article-column"),
        (b'{"text": "a"}', "see --summary-column"),
        (b'{"text": 5, "summary": "b"}', "'text' is not text"),
        (b'{"text": "caf\xe9", "summary": "b"}', "not utf-8 text; see --encoding"),
    ],
    ids=lambda value: str(value[:20]),
)
def test_a_bad_row_keeps_its_place_and_has_a_reason(tmp_path, line, problem):
    rows = read(tmp_path, b"\n".join([LINE.encode(), line, LINE.encode()]))
    assert [bool(row.problem) for row in rows] == [False, True, False]
    assert problem in rows[1].problem
    assert rows[1].place.endswith("in.jsonl, line 2")


def test_a_text_file_is_one_article(tmp_path, caplog):
    (row,) = read(tmp_path, b"One.\n\nCaf\xe9.", "in.txt", pairs=False)
    assert row.article == "One.\n\nCaf\ufffd."
    assert "in.txt: 1 bytes are not utf-8" in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("in.jsonl.gz", gzip.compress(LINE.encode())[:-9], {}, "in.jsonl.gz: is cut short"),
        ("in.pdf", "x", {}, "in.pdf: unknown format"),
        ("in.txt", "x", {}, "in.txt: plain text holds an article but no summary"),
        ("in.jsonl", LINE, {"encoding": "nope"}, "--encoding: unknown encoding"),
    ],
    ids=["cut", "pdf", "text", "encoding"],
)
def test_an_unreadable_file_is_named(tmp_path, name, content, options, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content, name, **options)
