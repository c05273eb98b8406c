"""`cbsum summarize` on users' documents, and the files that it writes."""

import json
import subprocess

import openpyxl
import pandas
import pytest
from openpyxl.utils.escape import unescape

from cbsum_tf.inference.output import format_of, save
from tests import documents, forms
from tests.support import COMMAND, environment, read_rows, write_rows


def summarize(*arguments, **streams):
    command = [*COMMAND, "summarize", *map(str, arguments)]
    return subprocess.run(
        command, env=environment(), timeout=300, stderr=subprocess.PIPE, **streams
    )


@pytest.fixture
def article(tmp_path):
    (path,) = forms.write_files(tmp_path, {"a.txt": documents.TEXT})
    return path


def test_one_article_in_every_form_gives_the_same_summary(call, tmp_path):
    files = documents.every_document()
    paths = forms.write_files(tmp_path, {f"in/{name}": files[name] for name in files})
    assert call("summarize", *paths, "--output", tmp_path / "out.jsonl")[0] == 0
    rows = read_rows(tmp_path / "out.jsonl")
    assert [row["status"] for row in rows] == ["ok"] * len(files)
    (summary,) = {row["summary"] for row in rows}
    assert "ferry" in summary
    for name in ("a.html", "a.docx"):
        piped = summarize(input=files[name], stdout=subprocess.PIPE)
        assert (piped.stdout.decode(), piped.stderr) == (summary + "\n", b"")


def test_the_output_may_not_be_the_file_on_standard_input(article):
    with article.open() as stream:
        result = summarize("--output", article, stdin=stream)
    assert result.returncode == 2 and b"is also an input" in result.stderr
    assert article.read_text() == documents.TEXT


def test_a_log_behind_standard_output_is_appended_to(call, article, tmp_path):
    (log,) = forms.write_files(tmp_path, {"log": "Earlier.\n"})
    with log.open("a") as stream:
        assert summarize(article, "--output", "/dev/stdout", stdout=stream).returncode == 0
    assert log.read_text() == "Earlier.\n" + call("summarize", article)[1]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([], "the input has no rows"),
        ([{"text": ""}], "in.jsonl:1: no summary: empty article"),
        ([{"story": "A."}] * 2, "none of the 2 rows has a summary"),
    ],
)
def test_without_any_summary_the_command_fails_and_keeps_the_file(call, tmp_path, rows, message):
    (output,) = forms.write_files(tmp_path, {"out.csv": "Earlier."})
    file = write_rows(tmp_path / "in.jsonl", rows)
    for flags in (["--output", output], []):
        status, printed, errors = call("summarize", file, *flags)
        assert (status, printed) == (2, "") and message in errors and errors.count("\n") == 1
    assert output.read_text() == "Earlier." and set(tmp_path.iterdir()) == {file, output}


RESULTS = [
    {"id": "=1+1", "summary": 'A\t"café".\nTwo, _x0041_\x07.', "score": -0.5, "cut": True},
    {"id": "007", "summary": "#N/A", "score": 0.25, "cut": False},
]


def test_each_file_holds_what_its_name_says(tmp_path):
    def saved(name):
        save(iter(RESULTS), tmp_path / name, format_of(tmp_path / name, "text"))
        return tmp_path / name

    assert json.loads(saved("x.JSON").read_text()) == RESULTS
    assert read_rows(saved("x.ndjson")) == RESULTS
    assert pandas.read_parquet(saved("x.parquet")).to_dict("records") == RESULTS
    for name, delimiter in (("x.csv", ","), ("x.tsv", "\t")):
        table = pandas.read_csv(saved(name), sep=delimiter, keep_default_na=False)
        assert table.to_dict("records") == [{**RESULTS[0], "id": "'=1+1"}, RESULTS[1]]
    header, *rows = openpyxl.load_workbook(saved("x.xlsx")).active
    assert [cell.value for cell in header] == list(RESULTS[0])
    for row, result in zip(rows, RESULTS, strict=True):
        assert [cell.data_type for cell in row] == list("ssnb")
        values = [unescape(cell.value) if cell.data_type == "s" else cell.value for cell in row]
        assert values == list(result.values())


def test_the_command_goes_by_the_outputs_name(call, article, tmp_path):
    assert call("summarize", article, "--output", tmp_path / "x.json")[0] == 0
    assert [row["id"] for row in json.loads((tmp_path / "x.json").read_text())] == [str(article)]
    status, _, errors = call("summarize", article, "--output", tmp_path / "x.docx")
    assert status == 2 and ".docx files are not written" in errors
