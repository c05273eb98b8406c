import importlib.metadata
import json
import shutil
import subprocess
import sys

import pandas
import pytest

import cbsum_tf
from cbsum_tf import InputError
from cbsum_tf.cli.demo_corpus import generate_pairs
from cbsum_tf.inference.output import save
from tests import forms
from tests.support import write_rows

needs_java = pytest.mark.skipif(not shutil.which("java"), reason="METEOR needs Java")


def summaries(path, **by_id):
    return write_rows(path, [{"id": key, "summary": text} for key, text in by_id.items()])


def test_score_joins_on_ids_and_loads_no_tensorflow(tmp_path):
    rows = [{"id": "=b", "summary": ""}, {"id": "a", "summary": "One two.\nThree."}]
    save(rows, tmp_path / "out.csv", "csv")
    references = summaries(
        tmp_path / "r.jsonl", **{"a": ["Other", "Three. One two."], "=b": "Four"}
    )
    script = "import sys, atexit; atexit.register(lambda: print('tensorflow' in sys.modules))\n"
    script += "from cbsum_tf.cli.main import main; main()"
    flags = ["score", "--predictions", tmp_path / "out.csv", "--references", references]
    lines = subprocess.check_output([sys.executable, "-c", script, *flags], text=True).splitlines()
    assert lines[1].strip() == "50.00 [0.00, 100.00]  25.00 [0.00, 50.00]  50.00 [0.00, 100.00]"
    assert lines[2].startswith("2 articles. ROUGE F1 as rouge-score")
    assert lines[3] == "False"


def test_ids_must_match_unless_the_overlap_is_asked_for(tmp_path):
    ours, theirs = (
        summaries(tmp_path / "p.jsonl", a="x", b="y"),
        summaries(tmp_path / "r.jsonl", a="x", c="z"),
    )
    with pytest.raises(InputError, match=r"1 only in .*p.jsonl \(such as 'b'\).*'c'.*--overlap"):
        cbsum_tf.score(ours, theirs)
    report = cbsum_tf.score(ours, theirs, overlap=True)
    assert (report["count"], report["rouge1"]) == (1, 100)
    with pytest.raises(InputError, match="line 1: has the id 'a', as does"):
        cbsum_tf.score([ours, theirs], theirs)


def test_files_without_ids_are_joined_row_by_row(tmp_path):
    files = forms.write_files(
        tmp_path, {"out.txt": "a b\n\nc\n", "test.target": "a b\nx\nc\n", "few.txt": "a b\n"}
    )
    assert cbsum_tf.score(files[0], files[1])["rouge1"] == pytest.approx(200 / 3)
    with pytest.raises(InputError, match="the ids do not match"):
        cbsum_tf.score(files[2], files[1])


def test_compare_tells_a_better_system_from_an_equal_one(call, pairs_file, tmp_path):
    pairs = list(generate_pairs(1000, 0))
    worse = [
        {**p, "summary": p["summary"].split("\n")[0]} if n % 20 == 0 else p
        for n, p in enumerate(pairs)
    ]
    flags = ["--references", pairs_file, "--rouge", "paper"]
    file = write_rows(tmp_path / "worse.jsonl", reversed(worse))
    report = json.loads(call("compare", file, pairs_file, *flags, "--json")[1])
    # Five of eleven words give an F1 of 10/16, in one summary of twenty.
    assert report["tests"]["rouge1"]["difference"] == pytest.approx(-100 * 6 / 16 / 20)
    assert report["tests"]["rouge1"]["p"] < 0.001 and report["second"]["rougeL"] == 100
    assert (
        "ROUGE-L, first less second: +0.00 [+0.00, +0.00], p = 1.0000"
        in call("compare", file, file, *flags)[1]
    )


@needs_java
def test_meteor(tmp_path):
    ours = summaries(tmp_path / "p.jsonl", a="The ferry didn't\nleave.", b="Boats sailed")
    theirs = summaries(
        tmp_path / "r.jsonl", a=["Rain", "the ferry did n't leave ."], b="boats sailed"
    )
    wrong = summaries(tmp_path / "w.jsonl", a="Zebra", b="")
    report = cbsum_tf.compare(ours, wrong, theirs, meteor=True)
    assert (report["first"]["meteor"], report["second"]["meteor"]) == pytest.approx((100, 0))
    assert report["tests"]["meteor"]["difference"] == pytest.approx(100)


def test_without_meteor_the_message_says_what_to_install(pairs_file, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(InputError, match="install a Java runtime"):
        cbsum_tf.score(pairs_file, pairs_file, meteor=True)
    monkeypatch.setattr(
        importlib.metadata,
        "distribution",
        lambda _: importlib.metadata.Distribution.from_name("none"),
    )
    with pytest.raises(InputError, match=r"pip install '\.\[meteor\]'"):
        cbsum_tf.score(pairs_file, pairs_file, meteor=True)


def test_duc_evaluates_against_both_abstracts_beside_the_baseline(export, tmp_path):
    article = "The sea was calm. The ferry Bodaku arrived in Milato on Monday. A crowd watched from the pier."
    article += " Its hold was filled with 200 tonnes of salt."
    abstract = '<SUM\r\nDOCSET="d061"\r\nDOCREF="AP1"\r\n>{}</SUM>'
    files = {
        "duc/docs/d061j/AP1": f"<DOC><DOCNO>AP1</DOCNO><TEXT>{article}</TEXT></DOC>",
        "duc/summaries/d061ja/perdocs": abstract.format("A crowd\r\nwatched."),
        "duc/summaries/d061jb/perdocs": abstract.format(
            "It carries 200 tonnes of salt. Bodaku reaches\r\nMilato on Monday."
        ),
    }
    folder = forms.write_files(tmp_path, files)
    best, pooled = (cbsum_tf.evaluate(folder, export, rouge=name) for name in ("google", "paper"))
    assert (best["count"], best["rouge1"], best["rougeL"]) == (1, 100, 100)
    assert pooled["rouge1"] == pytest.approx(100 * 2 * 11 / (2 * 11 + 3 + 11))
    # The first three sentences have 18 words, of which each abstract shares 3 and 4.
    assert pooled["first_three_sentences"]["rouge1"] == pytest.approx(100 * 2 * 7 / (2 * 18 + 14))


def test_rows_and_texts_in_memory_score_as_files_do(tmp_path):
    ours, theirs = ["One two.\nThree.", None, "Five"], [["Other", "Three. One two."], "Four", None]
    rows = [[{"summary": text} for text in texts] for texts in (ours, theirs)]
    files = [write_rows(tmp_path / f"{n}.jsonl", each) for n, each in enumerate(rows)]
    expected = cbsum_tf.score(*files)
    assert (expected["count"], expected["rouge1"], expected["rouge2"]) == (2, 50, 25)
    frame = pandas.DataFrame(rows[0])
    assert cbsum_tf.score(frame, iter(rows[1])) == expected
    assert cbsum_tf.rouge(frame["summary"], iter(theirs)) == expected
    assert cbsum_tf.compare(frame, iter(rows[0]), rows[1])["second"]["rouge2"] == 25
    assert cbsum_tf.rouge(ours[0], theirs[0])["rouge1"] == 100
    assert cbsum_tf.rouge("feet", "foot", rouge="paper")["rouge1"] == 100
    with pytest.raises(InputError, match="there are 3 predictions and 2 references"):
        cbsum_tf.rouge(ours, theirs[:2])
    with pytest.raises(InputError, match="predictions: give one column"):
        cbsum_tf.rouge(frame, ["summary"])


def test_evaluate_shows_the_floor_the_ceiling_and_the_refused_rows(call, monkeypatch, tmp_path):
    def last_lines(articles, options):
        return [
            dict.fromkeys(cbsum_tf.Summary._fields, False)
            | {
                "summary": "\n".join(text.decode().splitlines()[-options.get("sentences", 1) :]),
                "status": "not English" if b"Nicht" in text else "ok",
            }
            for text in articles
        ]

    monkeypatch.setattr(
        cbsum_tf.Summarizer, "load", lambda *_, **__: cbsum_tf.Summarizer(last_lines)
    )
    body = [
        "Rain fell all day.",
        "The old bridge shut.",
        "Buses had to wait.",
        "Crews began their work.",
    ]
    pair = {"article": "Storm hits town\n\n" + "\n".join(body), "summary": body[1]}
    rows = [pair] * 9 + [{"article": "Nicht heute.", "summary": "Nein."}]
    names = ("lead", "first_three_sentences", "oracle")
    report = cbsum_tf.evaluate(pandas.DataFrame(rows))
    figures = [(each["rouge1"], each["words"]) for each in (report, *map(report.get, names))]
    assert figures == [(0, 4), (0, 4), (50, 12), (100, 4)]
    assert (report["count"], report["dropped"]["not English"]["count"]) == (9, 1)
    file = write_rows(tmp_path / "pairs.jsonl", rows)
    lines = call("evaluate", "--data", file, "--sentences", 2)[1].splitlines()
    assert [line.split()[-1] for line in lines[:5]] == ["Words", "8", "8", "12", "4"]
    assert lines[2].startswith("lead of the same length  66.67")
    assert lines[-1].startswith("Dropped 1: not English (first at")
