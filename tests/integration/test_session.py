import gc
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
import tensorflow as tf

from cbsum_tf import Summarizer
from cbsum_tf.inference.session import Session, SessionError, as_rows
from cbsum_tf.storage.export_folder import find_version, model_path
from data_pipeline import InputError
from tests.integration.test_stored_formats import unpack
from tests.support import ROOT, assert_same_rows, environment, read_rows

ARTICLES = [
    b"The ferry ran aground on Sunday. Nobody was hurt. It will sail again in May.",
    b"",
    b"A \x00 and a \xff\xfe are in this text. The caf\xc3\xa9 stays open.",
]


@pytest.fixture(scope="module")
def version():
    return find_version(model_path("bundled"))


@pytest.fixture(scope="module")
def session(version):
    return Session(version)


def summarize(session, articles):
    return as_rows(session.run("serving_default", {"article": articles}))


def test_any_bytes_give_what_pythons_loader_gives(session, version):
    loaded = tf.saved_model.load(str(version))
    expected = as_rows(loaded.signatures["serving_default"](article=tf.constant(ARTICLES)))
    assert_same_rows(summarize(session, ARTICLES), expected)
    assert "ferry" in expected[0]["summary"]
    assert session.inputs["serving_default"] == {"article": "string"}
    assert session.outputs["serving_default"] == sorted(expected[0])
    assert session.metadata["serving_default"]["inputs"]["article"]["dtype"] == "DT_STRING"


def test_threads_get_their_own_results(session):
    with ThreadPoolExecutor(3) as pool:
        found = [rows[0] for rows in pool.map(lambda a: summarize(session, [a]), ARTICLES * 3)]
    assert_same_rows(found, summarize(session, ARTICLES) * 3)


def test_inputs_are_freed_even_after_an_error(session):
    def fail():
        options = {name: [-1] * 3 for name in session.inputs["with_options"]}
        with pytest.raises(SessionError):
            session.run("with_options", options | {"article": [b" " * 2**24] * 2})

    fail()
    gc.collect()
    before = psutil.Process().memory_info().rss
    for _ in range(12):
        fail()
    assert psutil.Process().memory_info().rss - before < 2**27  # of 400 MB that were sent


def test_an_export_is_read_from_a_bucket(version):
    for file in filter(lambda path: path.is_file(), version.rglob("*")):
        target = f"ram://bucket/news/7/{file.relative_to(version)}"
        tf.io.gfile.makedirs(target.rpartition("/")[0])
        tf.io.gfile.copy(str(file), target)
    for url in ("ram://bucket/news", "ram://bucket/news/7/"):
        copy = model_path(url)
        assert copy.name == "7"
        assert {p.relative_to(copy): p.read_bytes() for p in copy.rglob("*") if p.is_file()} == {
            p.relative_to(version): p.read_bytes() for p in version.rglob("*") if p.is_file()
        }
    with pytest.raises(InputError, match="ram://bucket: is not an export"):
        model_path("ram://bucket")


def test_a_summary_needs_no_import_of_tensorflow_and_allows_a_later_one():
    program = """
import sys, cbsum_tf.cli.main as main
main.run(main.make_parser().parse_args(["summarize", "cbsum_tf/sample_article.txt"]))
assert not {"tensorflow", "keras", "scipy", "pandas", "pyarrow"} & sys.modules.keys()
summarizer = main.cbsum_tf.Summarizer.load()
import tensorflow as tf
assert tf.function(lambda x: x * 2)(tf.constant(2)) == 4
print(summarizer.summarize(open("cbsum_tf/sample_article.txt").read()))
"""
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=ROOT, env=environment(), capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    lines = done.stdout.splitlines()
    assert lines and lines[: len(lines) // 2] == lines[len(lines) // 2 :]


def test_an_empty_batch_gives_empty_outputs(session):
    inputs = {name: [] for name in session.inputs["with_options"]}
    assert {v.shape for v in session.run("with_options", inputs).values()} == {(0,)}


def test_one_call_sets_its_length_and_gets_spans_and_statuses():
    lines = ["The café by the pier shut on Monday.", "Storms had torn off its roof in May."]
    article = "Café shuts\n\n" + " ".join([*lines, "Repairs will take six weeks or more."])
    german = "Die Fähre ist am Sonntag nicht gefahren, weil der Hafen wegen des Sturms zu war."
    summarizer = Summarizer.load()
    for options, count in [({"sentences": 2}, 2), ({"words": 9, "beam_size": 1}, 1)]:
        result, *refused = summarizer.results([article, german, None], **options)
        assert [article[start:end] for start, end in result.spans] == result.summary.splitlines()
        assert len(result.spans) == count
        assert [(r.summary, r.status, r.spans) for r in refused] == [
            ("", status, []) for status in ("not English", "empty article")
        ]


def test_an_export_of_format_1_takes_search_options_and_names_what_it_lacks(tmp_path):
    summarizer = Summarizer.load(unpack("format-1.tar.xz", tmp_path) / "export")
    article = read_rows(tmp_path / "pairs.jsonl")[0]["article"]
    (whole,), (short,) = summarizer.results(article), summarizer.results(article, max_length=2)
    assert short.summary.split() == whole.summary.split()[:2] and whole.spans is None
    with pytest.raises(InputError, match=r"export: this export is from an earlier .*cbsum export"):
        summarizer.summarize(article, sentences=1)
