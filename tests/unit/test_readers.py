import codecs
import gzip
import json
import re
import textwrap
import unicodedata

import pandas
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from data_pipeline import InputError, ReadOptions
from data_pipeline.readers import FORMATS, Wanted, limits, read_rows
from data_pipeline.readers.lines import unwrap
from tests import forms
from tests.forms import PAIRS, TABLE, as_csv, as_json_lines

CSV, LINES = as_csv(), as_json_lines()
EXPECTED = [(pair["id"], pair["article"], (pair["highlights"],), "") for pair in PAIRS]


def read(folder, files, wanted=Wanted.PAIRS, **options):
    return list(read_rows(forms.write_files(folder, files), ReadOptions(**options), wanted))


def content_of(rows):
    return [(row.id, row.article, row.references, row.problem) for row in rows]


AS_SAVED = {
    "bom.csv": "\ufeff" + CSV,
    "utf-16.csv": CSV.encode("utf-16"),
    "crlf.csv": CSV.replace("\n", "\r\n"),
    "cr.csv": CSV.replace("\n", "\r"),
    "semicolons.csv": as_csv(delimiter=";"),
    "declared.csv": "sep=|\n" + as_csv(delimiter="|"),
    "unicode-text.txt": as_csv(delimiter="\t").encode("utf-16"),
    "headers.csv": as_csv([[" ID", "Article ", "SUMMARY"], *TABLE[1:]]),
    "title.csv": "Article\nNews of May, 2020\n,,\n" + CSV,
    "empty-rows.csv": as_csv([TABLE[0], [], TABLE[1], ["", "", ""], *TABLE[2:], [" "]]),
    "joined.csv": as_csv(TABLE[:2]) + "\ufeff" + as_csv([TABLE[0], *TABLE[2:]]),
    "more-columns.csv": as_csv(
        [["", "source", *TABLE[0], ""], *([0, "AP", *row] for row in TABLE[1:])]
    ),
    "decomposed.csv": unicodedata.normalize("NFD", CSV),
    "no-break.csv": CSV.replace("at ", "at\u00a0"),
    "fenced.csv": f"```csv\n{CSV}```\n",
    "fenced.jsonl": f"```json\n{LINES}```\n",
    "terminal.csv": CSV.replace("Rain", "\x1b[32mRain\x1b[0m").replace("day.", "day.\0"),
    "title.xlsx": forms.as_workbook([["News"], [], *TABLE[:2], [], *TABLE[2:]]),
    "workbook.csv": forms.as_workbook(),
    "windows.jsonl": codecs.BOM_UTF8 + LINES.replace("\n", "\r\n\r\n").encode(),
    "lines.json": LINES,
    "list.jsonl": json.dumps(PAIRS),
    "indented.jsonl": "\n".join(json.dumps(pair, indent=1) for pair in PAIRS),
    "wrapped.json": json.dumps({"version": "1", "data": PAIRS}),
    "columns.json": json.dumps({key: {n: p[key] for n, p in enumerate(PAIRS)} for key in TABLE[0]}),
    "lists.json": json.dumps({key: [pair[key] for pair in PAIRS] for key in TABLE[0]}, indent=1),
    "indexed.json": json.dumps({key: {p["id"]: p[key] for p in PAIRS} for key in TABLE[0][1:]}),
    "described.json": json.dumps({"about": "Long. " * 50, "by": [{"name": "A"}], "data": PAIRS}),
    "sheets.xlsx": forms.as_workbook(TABLE[:2], June=[row[::-1] for row in (TABLE[0], *TABLE[2:])]),
    "by-id.json": json.dumps(
        {p["id"]: {"text": p["article"], "summary": p["highlights"]} for p in PAIRS}
    ),
    "sentences.jsonl": as_json_lines(
        {k: v.split("\n") if k != "id" else v for k, v in p.items()} for p in PAIRS
    ),
}


@pytest.mark.parametrize("name", AS_SAVED)
def test_a_file_as_people_save_it_reads_as_a_clean_one(tmp_path, name):
    assert content_of(read(tmp_path, {name: AS_SAVED[name]})) == EXPECTED


def test_flags_settle_columns_encoding_and_delimiter(tmp_path):
    text = "k:title:body:text:gist\n7:Паром:Пришёл поздно:x:Опоздал"
    flags = {"input_format": "csv", "encoding": "cp1251", "delimiter": ":", "id_column": "K"}
    rows = read(
        tmp_path,
        {"in.dat": text.encode("cp1251")},
        article_columns=["title", "body"],
        summary_column="gist",
        **flags,
    )
    assert content_of(rows) == [("7", "Паром\nПришёл поздно", ("Опоздал",), "")]


@pytest.mark.parametrize(
    "files",
    [
        {"in.jsonl": '{"text": "A", "summary": ["One", "Two", ""]}'},
        {"in.csv": "text,summary_1,Summary 2,summary 3\nA,One,Two"},
    ],
)
def test_several_references(tmp_path, files):
    assert [row.references for row in read(tmp_path, files)] == [("One", "Two")]


def test_numbers_nested_fields_and_long_cells(tmp_path):
    (row,) = read(tmp_path, {"in.xlsx": forms.as_workbook([TABLE[0], [7.0, "A_x000D_\nB", 2024]])})
    assert content_of([row]) == [("7", "A\nB", ("2024",), "")]
    nested = {"in.jsonl": '{"story": {"text": "A"}, "summary": "B"}'}
    assert read(tmp_path, nested, article_columns=["story.text"])[0].article == "A"
    assert len(read(tmp_path, {"in.csv": f"text,summary\n{'a' * 200_000},b"})[0].article) == 200_000


def test_unquoted_text_in_a_plain_tsv_or_a_single_column(tmp_path):
    rows = read(
        tmp_path, {"in.tsv": 'text\tsummary\n"Go," it said.\tGo\n"Open\tB\nC\tD\n'}, quoting=False
    )
    assert [row.article for row in rows] == ['"Go," it said.', '"Open', "C"]
    rows = read(tmp_path, {"in.csv": 'text\nOne, two.\n"Three,\nfour."\n'}, wanted=Wanted.ARTICLES)
    assert [row.article for row in rows] == ["One, two.", "Three,\nfour."]


@pytest.mark.parametrize(
    ("name", "line", "problem"),
    [
        ("in.jsonl", b"{oops", "not valid JSON"),
        ("in.jsonl", b"[" * 100_000, "nested deeper than the limit of 100"),
        ("in.jsonl", b'{"a":' * 101 + b"1" + b"}" * 101, "nested deeper than the limit of 100"),
        ("in.jsonl", b"[1]", "not a JSON object"),
        ("in.jsonl", b'{"story": "a", "summary": "b"}', "name it with --article-column"),
        ("in.jsonl", b'{"text": "a"}', "name it with --summary-column"),
        ("in.jsonl", b'{"text": [[]], "summary": "b"}', "'text' is not text"),
        ("in.jsonl", b'{"text": "a", "text": "b"}', "the key 'text' stands twice"),
        ("in.csv", b"one, two,b", "more cells than the header's 2"),
    ],
    ids=lambda value: str(value[:12]),
)
def test_a_bad_row_has_a_place_and_a_reason_and_harms_no_other(tmp_path, name, line, problem):
    good = b"a,b" if name == "in.csv" else b'{"text": "a", "summary": "b"}'
    rows = read(
        tmp_path, {name: b"\n".join([b"text,summary" * (name == "in.csv"), good, line, good])}
    )
    assert [row.article for row in rows] == ["a", "", "a"]
    assert problem in rows[1].problem
    assert rows[1].place.endswith(f"{name}, line 3")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("Zażółć gęślą", "cp1250"), ("Café “Nord”", "mac_roman"), ("渡し船", "shift_jis")],
)
def test_other_encodings_need_the_flag_and_a_mark_overrides_it(tmp_path, text, encoding):
    table = f"text,summary\na,b\n{text},c"
    with pytest.raises(InputError, match=r"in.csv, line 3: is not UTF-8 text.*--encoding"):
        read(tmp_path, {"in.csv": table.encode(encoding)})
    for saved_as in (encoding, "utf-8-sig", "utf-16"):
        assert (
            read(tmp_path, {"in.csv": table.encode(saved_as)}, encoding=encoding)[1].article == text
        )


def test_a_csv_file_that_lacks_any_one_quotation_mark_is_refused_at_its_row(tmp_path):
    table = as_csv([*TABLE, *TABLE[1:]])
    row_of_line = [None, 1, 2, 2, 2, 5, 6, 7, 7, 7, 10, 11]
    for at in (at for at, character in enumerate(table) if character == '"'):
        with pytest.raises(InputError, match="a quotation mark in this row") as refusal:
            read(tmp_path, {"in.csv": table[:at] + table[at + 1 :]})
        named = int(re.search(r"line (\d+)", str(refusal.value))[1])
        assert row_of_line[named] == row_of_line[table.count("\n", 0, at) + 1]


@pytest.mark.parametrize(
    ("column", "value"), [("source", "Reuters"), ("document", "Annual report 2020 final.pdf")]
)
def test_a_column_of_labels_is_not_taken_for_the_article(tmp_path, column, value):
    story = "The ferry left at 9:30, and it was late again, for the third time in this week."
    rows = [{column: value, "story": story, "summary": "Late."}] * 30
    frame = pandas.DataFrame(rows)
    files = {
        "in.jsonl": as_json_lines(rows),
        "in.csv": frame.to_csv(),
        "in.parquet": frame.to_parquet(),
        "in.xlsx": forms.as_workbook([list(frame), *frame.to_numpy().tolist()]),
    }
    for data in [*forms.write_files(tmp_path, files), frame, rows]:
        with pytest.raises(InputError, match=f"'{column}' holds .* 'story' .* --article-column"):
            list(read_rows(data))
        for chosen, text in (("story", story), (column, value)):
            found = read_rows(data, ReadOptions(article_columns=[chosen]))
            assert [row.article for row in found] == [text] * 30


def test_a_column_of_classes_is_not_taken_for_the_summary():
    with pytest.raises(InputError, match=r"'target' holds .* 'title' .* --summary-column"):
        list(read_rows([{"text": "A.", "target": 1, "title": "The ferry is late once again"}]))


def test_sheets_that_are_not_read_are_named(tmp_path, caplog):
    assert content_of(read(tmp_path, {"in.xlsx": forms.as_workbook()})) == EXPECTED
    assert "but not 'Notes'" in caplog.text
    files = {"in.xlsx": forms.as_workbook(June=[["text", "summary"], ["A", "a"]])}
    with pytest.raises(InputError, match=r"'Sheet', 'June' have different columns.* --sheet"):
        read(tmp_path, files)
    (row,) = read(tmp_path, files, sheets=["june"])
    assert (row.id, row.article) == (f"{tmp_path}/in.xlsx:June:2", "A")
    with pytest.raises(InputError, match="has no sheet 'May', only 'Sheet', 'June', 'Notes'"):
        read(tmp_path, files, sheets=["May"])


def test_json_numbers_stay_as_they_are_written(tmp_path):
    ids = ["1.10", "1.1", "1e3", "12345678901234567890.5"]
    lines = "".join(f'{{"id": {number}, "text": "A", "summary": "a"}}\n' for number in ids)
    assert [row.id for row in read(tmp_path, {"in.jsonl": lines})] == ids


def test_data_in_memory_reads_as_a_file_does():
    frame = pandas.DataFrame(PAIRS)
    for data in (frame, frame.set_index("id"), PAIRS, iter(PAIRS)):
        assert content_of(read_rows(data)) == EXPECTED
    missing = [None, float("nan"), pandas.NA, pandas.NaT]
    frame = pandas.DataFrame({"text": pandas.Series([*missing, "A"], dtype=object)})
    for data in (frame, frame.to_dict("records")):
        rows = [(row.id, row.article) for row in read_rows(data, None, Wanted.ARTICLES)]
        assert rows == [*((f"data:{n}", "") for n in (1, 2, 3, 4)), ("data:5", "A")]
    with pytest.raises(InputError, match="data: no summary column"):
        list(read_rows(frame))
    with pytest.raises(InputError, match="expected paths, a data frame or an iterable of mappings"):
        read_rows({"text": ["A"]})


def test_text_files_by_folder_and_pattern(tmp_path, caplog):
    files = {
        "in/b.txt": "[Photo]\r\n\r\nCafé.",
        "in/a/c.md": "C",
        "in/x.png": "?",
        "in/.hidden": "?",
    }
    rows = read(tmp_path, files, wanted=Wanted.ARTICLES)
    assert [(row.id, row.article) for row in rows] == [
        (f"{tmp_path}/in/a/c.md", "C"),
        (f"{tmp_path}/in/b.txt", "[Photo]\n\nCafé."),
    ]
    assert "Skipped 1 files that hold no articles" in caplog.text
    assert [row.article for row in read_rows(tmp_path / "**/*.md", wanted=Wanted.ARTICLES)] == ["C"]


def test_a_story_gets_its_full_stops(tmp_path):
    story = "A caption\r\n\r\nOne\u00a0line\rwraps\u2028here.\n\n@highlight\n\nNEW: It wraps\n\n@highlight\n\nWhy?"
    rows = read(tmp_path, {"a.story": story, "b.story": "\n\n@highlight\n\nAlone"})
    assert content_of(rows) == [
        ("a", "A caption .\nOne line wraps here.", ("NEW: It wraps .\nWhy?",), ""),
        ("b", "", ("Alone .",), ""),
    ]


def test_parallel_files_of_any_name_pair_up_in_order(tmp_path):
    files = {"long.txt": "A\n\nC\n", "short.txt": "a\nb\nc\n\n"}
    rows = read(tmp_path, files, input_format="parallel")
    assert [(row.article, row.references) for row in rows] == [
        ("A", ("a",)),
        ("", ("b",)),
        ("C", ("c",)),
    ]
    rows = read(tmp_path, forms.as_parallel(), wanted=Wanted.ARTICLES)
    assert [row.article for row in rows] == [pair["article"] for pair in PAIRS]


def test_a_wrapped_summary_is_joined_and_a_list_is_not():
    prose = "The ferry from Bergen reached the harbour on Monday after a rough night at sea, and left again."
    for width in range(45, 90):
        assert unwrap(textwrap.fill(prose, width)) == prose
    for listed in (
        "The ferry from Bergen reached the harbour on Monday\niPhones were lost\nIt sails to the U.S.",
        "the ferry from bergen reached the harbour on monday\nit left again",
        "The ferry from Bergen reached the harbour on Monday.\nIt left again.",
    ):
        assert unwrap(listed) == listed


DUC = {
    "duc/docs/d061j/AP1": "<DOC><DOCNO> AP1 </DOCNO><HEAD>No</HEAD><TEXT>\nAT&T &amp; R&D\nmet.</TEXT><TEXT><P>Then <F P=100>left</F> &notes.</TEXT></DOC>",
    "duc/docs/d062j/AP1": "<DOC><TEXT>Language: <F P=105>x</F> [Text] Body.</TEXT></DOC>",
    "duc/docs/d062j/SJMN1": "<DOC><PUB.DATE>1</PUB.DATE><LEADPARA>Lead; more.; Second.;</LEADPARA><TEXT>Body.;</TEXT></DOC>",
    "duc/docs.with.sentence.breaks/d061j/AP1.S": "<DOC><TEXT>Not this copy.</TEXT></DOC>",
    "duc/docs.with.sentence.breaks/d061j/WSJ1.S": '<DOC><LP><s docid="WSJ1" num="1" wdcount="1"> Lead.</s></LP></DOC>',
    "duc/summaries/d061jb/perdocs": '<SUM\r\nDOCSET="d061"\r\nDOCREF=" AP1"\r\n>Firms\r\nmet.</SUM>\r\n<SUM DOCREF="WSJ1">W.</SUM>',
    "duc/summaries/d061ji/perdocs": '<SUM\nDOCSET="d061"\nDOCREF="AP1">They left.</SUM><SUM DOCREF="GONE">G.</SUM>',
    "duc/summaries/d062ja/perdocs": '<SUM DOCREF="AP1">Other set.</SUM><SUM DOCREF="SJMN1">S.</SUM>',
    "duc/summaries/d062jg/200": "A multi-document summary.",
}  # fmt: skip


@pytest.mark.parametrize("files", [DUC, {"duc.tgz": forms.as_tar(DUC)}], ids=["folder", "archive"])
def test_duc_2002(tmp_path, files):
    assert content_of(read(tmp_path, files)) == [
        ("d061/AP1", "AT&T & R&D met.\nThen left &notes.", ("Firms met.", "They left."), ""),
        ("d061/WSJ1", "Lead.", ("W.",), ""),
        ("d062/AP1", "Body.", ("Other set.",), ""),
        ("d062/SJMN1", "Lead; more. Second.\nBody.", ("S.",), ""),
        ("d061/GONE", "", (), "no document for this abstract"),
    ]


REFUSED = {
    "in.jsonl.gz: is cut short": {"in.jsonl.gz": gzip.compress(LINES.encode())[:-9]},
    "in.tgz: is cut short": {"in.tgz": forms.as_tar(forms.as_stories())[:-9]},
    "in.zip: is cut short": {"in.zip": forms.as_zip({"in.csv": CSV})[:-30]},
    "in.bin, record 3: is cut short": {"in.bin": forms.as_bin()[:-9]},
    "in.parquet: is not a readable Parquet file": {"in.parquet": forms.as_parquet()[:-9]},
    "in.xlsx: is not a readable .xlsx workbook": {"in.xlsx": "text"},
    "in.json: is not valid JSON: .* line 3": {"in.json": '[\n{"text": "a"},\noops]'},
    "unclear: it could be the list 'train' or the list 'test'": {
        "in.json": json.dumps({"train": PAIRS, "test": PAIRS})
    },
    "in.json: is not valid JSON: .* line 1": {"in.json": '// pairs\n[\n{"text": "a"}\n]'},
    "unclear: it could be the list 'replies' or a single row": {
        "in.json": json.dumps({"text": "A", "summary": "a", "replies": PAIRS})
    },
    "unclear: it could be a list for each column or a single row": {
        "in.json": json.dumps({"text": ["One.", "Two."], "summary": ["A.", "B."]})
    },
    "in.csv, line 2: is not UTF-8 text.*--encoding": {"in.csv": CSV.encode("cp1252")},
    "in.csv, line 1: is not UTF-8 text": {"in.csv": "text,summary\na,b".encode("utf-16-be")},
    "in.dat: unknown format; --input-format": {"in.dat": "x"},
    "in.pdf: a document holds an article but no summary": {"in.pdf": "x"},
    "in.txt: plain text holds an article but no summary": {"in.txt": "x"},
    "in.csv: is empty": {"in.csv": ""},
    "line 2: found no header: no article column among .'story', 'gist'.": {
        "in.csv": "News\nstory,gist\na,b"
    },
    "'article' and 'text' could each hold the article; choose with --article-column": {
        "in.csv": "article,text,summary\n1,a,b"
    },
    "a.source has 3 lines, but .*a.target has 1": {"a.source": "A\nB\nC\n", "a.target": "a\n"},
    "a.source: parallel text needs both files": {"a.source": "A\n"},
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_file_that_cannot_be_read_is_named(tmp_path, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, REFUSED[message])


def test_limits(tmp_path, monkeypatch):
    nested = LINES.encode()
    for _ in range(5):
        nested = gzip.compress(nested)
    monkeypatch.setattr(limits, "ROW_SIZE", 10**4)
    monkeypatch.setattr(limits, "FREE_EXPANSION", 10**5)
    monkeypatch.setattr(limits, "WHOLE_FILE_SIZE", 10**5)
    for files, message in [
        ({"in.jsonl.gz": nested}, "is packed more than 4 times over"),
        ({"in.jsonl.gz": gzip.compress(b"\n" * 10**7)}, "expands to over 200 times its size"),
        ({"in.zip": forms.as_zip({"a.csv": b"\n" * 10**7})}, "expands to over 200 times its size"),
        ({"in.jsonl": LINES + "x" * 10**5}, "line 4: is longer than the limit of 10,000"),
        ({"in.csv": 'text,summary\n"' + "x\n" * 10**4 + '",b'}, "line 2: is longer than the limit"),
        ({"in.story": "x\n" * 10**4}, "is larger than the limit of 10,000"),
        ({"in.json": json.dumps(PAIRS * 1000)}, "is larger than the limit of 100,000"),
    ]:
        with pytest.raises(InputError, match=message):
            read(tmp_path, files)


def gives_rows_or_a_clear_error(folder, files, **options):
    try:
        rows = read(folder, files, **options)
    except InputError as error:
        assert str(folder) in str(error)
    else:
        for row in rows:
            assert row.place and "".join([row.id, row.article, *row.references]).encode()


TEXT_LIKE = st.lists(
    st.sampled_from(
        [*'{}[]",:;\t\n\r\\ \0é', "text", "summary", "id", "null", "1", "@highlight", r"\ud800"]
    )
).map(lambda parts: "".join(parts).encode())


@settings(max_examples=400)
@given(
    st.binary() | TEXT_LIKE,
    st.sampled_from([None, *FORMATS]),
    st.sampled_from([Wanted.ARTICLES, Wanted.SUMMARIES, Wanted.PAIRS]),
    st.sampled_from([b"", b"text,summary\n", b'{"text":']),
)
def test_any_bytes_give_rows_or_a_clear_error(
    tmp_path_factory, content, input_format, wanted, start
):
    folder = tmp_path_factory.getbasetemp() / "any-bytes"
    gives_rows_or_a_clear_error(
        folder, {"in": start + content}, wanted=wanted, input_format=input_format
    )


@pytest.fixture(scope="module")
def single_files(tmp_path_factory):
    every = forms.every_form(tmp_path_factory.mktemp("scratch")).values()
    return [
        (name.replace("/", "-"), forms.as_bytes(content))
        for files in every
        for name, content in list(files.items())[:1]
    ]


@settings(max_examples=600)
@given(st.randoms(use_true_random=True), st.binary(max_size=4))
def test_any_damage_gives_rows_or_a_clear_error(tmp_path_factory, single_files, generator, patch):
    name, content = generator.choice(single_files)
    at = generator.randrange(len(content))
    damaged = content[:at] + patch + content[at + len(patch) :] * bool(patch)
    gives_rows_or_a_clear_error(tmp_path_factory.getbasetemp() / "any-damage", {name: damaged})
