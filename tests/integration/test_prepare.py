import contextlib
import json

import numpy as np
import pandas
import pytest
import tensorflow as tf

from cbsum_tf.cli.demo_corpus import generate_pairs
from data_pipeline import InputError, PreparedData, make_dataset, prepare
from data_pipeline.inputs import read_data
from data_pipeline.preparation import records
from data_pipeline.preparation.locking import reading
from data_pipeline.preparation.vocabulary import Entry
from tests.support import write_rows


def pair(article, summary, **more):
    return {"article": article, "summary": summary, **more}


def test_records_vocabulary_and_report(tmp_path):
    rows = [
        pair("Boats left Oslo. Boats and boats!", "Boats go\nOslo waits.", id="a"),
        pair(" ... ", "No article"),
        pair("No summary", None),
        pair("in oslo , oslo", "rain", id="b"),
    ]
    train = write_rows(tmp_path / "train.jsonl", rows)
    validation = write_rows(tmp_path / "v.jsonl", [pair("Zebras left", "Zebras go far away")])
    report = prepare(train, tmp_path / "data", validation)
    data = PreparedData(tmp_path / "data")

    assert next(data.records("train")) == (
        "a",
        rows[0]["article"],
        (rows[0]["summary"],),
        b"boats left oslo . boats and boats !",
        b"boats go . oslo waits .",
    )
    # Capitals that open a sentence, and texts with none at all, say nothing about spelling.
    assert data.vocabulary(7).entries == (
        Entry("boats", 4, "boats"),
        Entry("oslo", 4, "Oslo"),
        Entry(".", 3, "."),
    )
    assert "zebras" not in data.vocabulary().words
    assert data.vocabulary(min_count=4).words[4:] == ("boats", "oslo")

    assert report == data.report
    assert report["count"] == 3
    assert report["dropped"] == {
        "empty article": {"count": 1, "first_places": [f"{train}, line 2"]},
        "empty summary": {"count": 1, "first_places": [f"{train}, line 3"]},
    }
    assert report["splits"]["train"]["article_tokens"]["mean"] == 6
    shares = report["splits"]["validation"]["summary_words"]
    assert (shares["unknown"], shares["copyable"], shares["unknown_and_not_copyable"]) == (
        0.75,
        0.25,
        0.5,
    )


def test_held_out_pairs_are_seeded_and_copies_stay_together(tmp_path, monkeypatch):
    monkeypatch.setattr(records, "PAIRS_PER_SHARD", 100)
    rows = list(generate_pairs(300, 0))
    file = write_rows(
        tmp_path / "in.jsonl", rows + [{**r, "article": r["article"].upper()} for r in rows]
    )

    def ids(seed):
        prepare(file, tmp_path / "data", validation_fraction=0.2, test_fraction=0.1, seed=seed)
        data = PreparedData(tmp_path / "data")
        assert len(data.shards("train")) == -(-data.count("train") // 100)
        return {split: {record.id for record in data.records(split)} for split in data.splits}

    first = ids(1)
    assert sum(map(len, first.values())) == 300
    assert 40 < len(first["validation"]) < 80 and 15 < len(first["test"]) < 45
    assert first == ids(1) != ids(2)


def test_markup_gives_no_tokens(tmp_path):
    prepare([pair("<p>Fish &amp; chips</p><p>are back.</p>", "Back")], tmp_path)
    (record,) = PreparedData(tmp_path).records("train")
    assert record.article_tokens == b"fish & chips are back ."


def test_two_pairs_are_enough(tmp_path):
    file = write_rows(tmp_path / "in.jsonl", generate_pairs(2, 0))
    splits = prepare(file, tmp_path / "data", validation_fraction=1e-9)["splits"]
    assert {name: split["count"] for name, split in splits.items()} == {"train": 1, "validation": 1}


def test_a_failure_destroys_nothing(tmp_path, pairs_file):
    prepare(pairs_file, tmp_path / "data")
    bad = write_rows(tmp_path / "bad.jsonl", [{"story": "x"}])
    with pytest.raises(InputError, match=r"bad.jsonl: no usable pair: no article column.*line 1"):
        prepare(bad, tmp_path / "data")
    (tmp_path / "data" / "notes.txt").touch()
    with pytest.raises(InputError, match=r"holds notes\.txt"):
        prepare(pairs_file, tmp_path / "data")
    assert PreparedData(tmp_path / "data").report["count"] == 1000
    assert sorted(path.name for path in tmp_path.iterdir()) == ["bad.jsonl", "data"]


def test_damage_and_newer_formats_are_named(tmp_path, pairs_file):
    prepare(pairs_file, tmp_path)
    shard, manifest = tmp_path / "train-00000.tfrecord", tmp_path / "prepared.json"
    content = shard.read_bytes()
    shard.write_bytes(content[:5000] + b"\xff" + content[5001:])
    with pytest.raises(InputError, match=r"train-00000\.tfrecord: this shard is corrupt"):
        PreparedData(tmp_path).verify()
    shard.write_bytes(content[:5000])
    with pytest.raises(InputError, match=r"train-00000\.tfrecord: this shard is missing or cut"):
        PreparedData(tmp_path).shards("train")
    manifest.write_text(json.dumps({**json.loads(manifest.read_text()), "format_version": 99}))
    with pytest.raises(InputError, match=r"format_version is 99.*upgrade"):
        PreparedData(tmp_path)


def test_a_folder_that_is_being_read_is_not_replaced(tmp_path, pairs_file):
    folder, few = tmp_path / "data", list(generate_pairs(5, 0))
    prepare(pairs_file, folder)

    def rows_as_a_run_starts(stack):
        yield from few
        stack.enter_context(reading(folder))

    with reading(folder), reading(folder), pytest.raises(InputError, match="is reading this"):
        prepare(few, folder)
    with contextlib.ExitStack() as stack, pytest.raises(InputError, match="is reading this"):
        prepare(rows_as_a_run_starts(stack), folder)
    assert PreparedData(folder).report["count"] == 1000
    assert prepare(few, folder)["count"] == PreparedData(folder).report["count"] == 5
    assert [path.name for path in tmp_path.iterdir()] == ["data"]


def test_data_in_memory_gives_the_same_shards_and_no_bar_in_a_log(tmp_path, capsys):
    rows = [*generate_pairs(30, 0), pair(None, "A missing article", id="x")]
    shards = []
    for data in (write_rows(tmp_path / "in.jsonl", rows), pandas.DataFrame(rows), iter(rows)):
        report = prepare(data, tmp_path / "data", pandas.DataFrame(rows[:2]), progress=True)
        shards.append([path.read_bytes() for path in sorted(tmp_path.glob("data/*.tfrecord"))])
    assert shards[0] == shards[1] == shards[2] and len(shards[0]) == 2
    assert report["dropped"] == {"empty article": {"count": 1, "first_places": ["train, row 31"]}}
    assert "pairs/s" not in capsys.readouterr().err


def test_prepared_data_is_read_from_a_url(data):
    for path in data.iterdir():
        tf.io.gfile.copy(path, f"ram://bucket/data/{path.name}", overwrite=True)
    local, remote = PreparedData(data), PreparedData("ram://bucket/data/")
    assert remote.vocabulary().entries == local.vocabulary().entries
    ids = [record.id for record in local.records("validation")]
    assert [row.id for row in read_data("ram://bucket/data", None, None)] == ids
    batches = (next(iter(make_dataset(d, local.vocabulary()))) for d in (data, remote.location))
    np.testing.assert_array_equal(*(batch["source_ids"] for batch in batches))
    for refused, message in (
        (lambda: PreparedData("ram://bucket/none"), "ram://bucket/none: has no prepared.json"),
        (lambda: PreparedData("nowhere://data"), "nowhere://data/prepared.json: cannot be read"),
        (lambda: prepare([], "ram://bucket/new"), "ram://bucket/new: the output .* local"),
        (lambda: prepare("ram://bucket/a.csv", data.parent / "x"), "a.csv: an input file .* local"),
    ):
        with pytest.raises(InputError, match=message):
            refused()


def test_a_shareable_vocabulary_has_no_rare_word_address_or_code(tmp_path):
    private = "ann@example.org https://example.org/a www.example.org 4111 555-0100 AB-1234 0x8007"
    common = "The U.S. paid 10,000 in 2021 for 40 well-known ferries."
    rows = [pair(f"{common} {private} No. {word}", "Paid") for word in ("one", "two", "three")]
    rows += [pair("Ingrid Ingrid Ingrid paid", f"Holm {n}") for n in range(4)]  # one article
    rows += [pair("Berg paid", "Berg"), pair("Berg left", "Berg")]
    prepare(rows, tmp_path, validation_fraction=0)
    data = PreparedData(tmp_path)
    shared = data.shareable_vocabulary(min_articles=3).words[4:]
    assert set(shared) - {"no", "no."} == {*common.lower()[:-1].split(), "."}
    assert {"ingrid", "holm", "ann@example.org", "ab-1234"} < set(data.vocabulary().words)
    assert data.shareable_vocabulary(6, 1, 3).words[4:] == shared[:2]
    assert set(data.shareable_vocabulary(min_articles=2).words[4:]) == {*shared, "berg"}
