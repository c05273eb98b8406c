import hashlib
import os
import textwrap
from collections import Counter
from pathlib import Path

import pytest

from cbsum_tf.cli.demo_corpus import generate_pairs
from data_pipeline import InputError, PreparedData, ReadOptions, make_dataset, prepare
from data_pipeline.dataset import Position
from data_pipeline.readers import read_rows
from data_pipeline.readers.side_files import read_word_counts
from tests import forms
from tests.forms import PAIRS
from tests.support import write_rows


def records(folder, files):
    prepare(forms.write_files(folder, files), folder / "data", validation_fraction=0)
    return list(PreparedData(folder / "data").records("train"))


def test_the_same_pairs_in_every_format_give_identical_records(tmp_path):
    results = {
        name: records(tmp_path / name, files) for name, files in forms.every_form(tmp_path).items()
    }
    expected = results["jsonl"]
    assert [(r.id, r.article, *r.references) for r in expected] == [
        tuple(p.values()) for p in PAIRS
    ]
    for name, found in results.items():
        has_ids = not name.startswith(("bin", "parallel"))
        assert [r[1 - has_ids :] for r in found] == [r[1 - has_ids :] for r in expected], name


def test_curly_quotes_and_wrapped_lines_give_the_same_tokens(tmp_path):
    article = PAIRS[0]["article"]
    summary = "A new café in the old town of Bergen opens on Monday, and it seats 40 people."
    curly = article.replace('"Café Nord"', "“Café Nord”").replace("'", "’")
    rows = [
        {"text": article, "summary": summary},
        {"text": textwrap.fill(curly, 20), "summary": textwrap.fill(summary, 45)},
    ]
    clean, typed = records(tmp_path, {"in.jsonl": forms.as_json_lines(rows)})
    assert (typed.article_tokens, typed.summary_tokens) == (
        clean.article_tokens,
        clean.summary_tokens,
    )


def test_url_lists_split_an_archive_of_stories(tmp_path):
    urls = [f"http://example.org/{number}" for number in range(6)]
    stories = {
        f"cnn/{hashlib.sha1(url.encode()).hexdigest()}.story": f"No. {n}.\n\n@highlight\nOne"
        for n, url in enumerate(urls[:5])
    }
    lists = {"train": urls[:2], "validation": urls[2:3], "test": [urls[3], urls[5]]}
    forms.write_files(tmp_path, {split: "\r\n".join(lines) for split, lines in lists.items()})
    archive = forms.write_files(tmp_path, {"cnn.tgz": forms.as_tar(stories)})
    report = prepare(
        archive, tmp_path / "data", url_lists={split: tmp_path / split for split in lists}
    )
    data = PreparedData(tmp_path / "data")
    numbers = {split: [r.article[-2] for r in data.records(split)] for split in data.splits}
    assert numbers == {"train": ["0", "1"], "validation": ["2"], "test": ["3"]}
    assert report["dropped"]["in none of the URL lists"]["count"] == 1
    assert report["warnings"] == [f"{tmp_path}/test: 1 of 2 stories are missing or unusable"]


def test_a_vocab_file_gives_the_words(tmp_path, pairs_file):
    (tmp_path / "vocab").write_text("the 9\n`` 4\n'' 4\n-lrb- 3\n2\u00a01/2 1\n", encoding="utf-8")
    prepare(pairs_file, tmp_path / "data", vocabulary=tmp_path / "vocab")
    entries = PreparedData(tmp_path / "data").vocabulary().entries
    assert [entry[:2] for entry in entries] == [
        ("the", 9),
        ('"', 8),
        ("(", 3),
        ("1/2", 1),
        ("2", 1),
    ]


def test_weights_set_how_often_each_source_is_drawn(tmp_path):
    files = [
        write_rows(
            tmp_path / f"{name}.jsonl",
            [{"text": f"{name}{n} x", "summary": "x"} for n in range(40)],
        )
        for name in "abc"
    ]
    weights = {str(tmp_path / "a.*"): 3, str(files[1]): 0.25}
    prepare(files, tmp_path / "data", validation_fraction=0, weights=weights)
    data = PreparedData(tmp_path / "data")
    assert (data.count("train"), data.epoch_size("train")) == (120, 170)
    vocabulary = data.vocabulary()

    def words(**options):
        batches = make_dataset(data, vocabulary, batch_size=10, **options)
        return [vocabulary.words[n] for batch in batches for n in batch["source_ids"][:, 0].numpy()]

    both = words(epochs=2)
    first, second = Counter(both[:170]), Counter(both[170:])
    for epoch in (first, second):
        assert Counter((word[0], n) for word, n in epoch.items()) == {
            ("a", 3): 40,
            ("b", 1): 10,
            ("c", 1): 40,
        }
    assert first != second
    assert {word[0] for word in both[:40]} == {word[0] for word in both[130:170]} == set("abc")
    assert words(start=Position(1, 50)) == both[220:]

    with pytest.raises(InputError, match="is not among the training files"):
        prepare(files[:2], tmp_path / "data", weights={str(files[2]): 2})
    with pytest.raises(InputError, match="must be above 0"):
        prepare(files, tmp_path / "data", weights={str(files[2]): 0})


def test_swapped_columns_and_leaks_are_warned_of(tmp_path, pairs_file, caplog):
    validation = write_rows(tmp_path / "v.jsonl", [*generate_pairs(2, 0), *generate_pairs(3, 9)])
    (leak,) = prepare(pairs_file, tmp_path / "data", validation)["warnings"]
    assert leak.startswith("2 of 5 validation articles also stand in train") and leak in caplog.text
    swapped = ReadOptions(article_columns=["summary"], summary_column="article")
    report = prepare(pairs_file, tmp_path / "data", read_options=swapped)
    assert "if they are swapped" in report["warnings"][0]


def test_hardly_any_usable_rows_are_refused(tmp_path):
    file = write_rows(
        tmp_path / "in.jsonl", [*generate_pairs(2, 0), *[{"text": "a", "summary": ""}] * 30]
    )
    with pytest.raises(
        InputError, match=r"only 2 of 32 rows are usable: empty summary \(30, first at .*line 3"
    ):
        prepare(file, tmp_path / "data")


@pytest.mark.skipif(
    "CBSUM_SHARED" not in os.environ, reason="CBSUM_SHARED does not name the samples"
)
def test_the_real_samples(tmp_path):
    samples = Path(os.environ["CBSUM_SHARED"]) / "samples"
    for row in read_rows(samples / "stories"):
        raw = (samples / "stories" / f"{row.id}.story").read_text(encoding="utf-8")
        assert len(row.references[0].splitlines()) == raw.count("@highlight")
        read = f"{row.article} {row.references[0]}".split()
        assert [w for w in read if w != "."] == [
            w for w in raw.split() if w not in (".", "@highlight")
        ]
    assert len(read_word_counts(samples / "vocab")) == 200_000

    report = prepare(
        samples / "stories", tmp_path, samples / "val_013.bin", vocabulary=samples / "vocab"
    )
    assert {split: s["count"] for split, s in report["splits"].items()} == {
        "train": 24,
        "validation": 368,
    }
    assert report["dropped"]["empty article"]["count"] == 4
    for record in PreparedData(tmp_path).records("validation"):
        assert b"-lrb-" not in record.article_tokens and "<s>" not in record.references[0]
    assert PreparedData(tmp_path).vocabulary(7).words[4:] == (".", "the", ",")
