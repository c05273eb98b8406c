import csv
import json
import subprocess
import sys

import pytest

import cbsum_tf
import data_pipeline
from cbsum_tf.cli.demo_corpus import generate_pairs
from tests.support import cbsum, read_rows, write_rows

PAIRS = list(generate_pairs(3, seed=5))


def test_standard_input_gives_a_summary_and_no_noise(export):
    result = cbsum("summarize", "--model", export.parent, text=PAIRS[0]["article"])
    assert (result.stdout, result.stderr) == (PAIRS[0]["summary"] + "\n", "")


def test_help_and_the_library_load_no_tensorflow_and_change_no_setting():
    script = """
import logging, os, signal, sys
def settings():
    return dict(os.environ), signal.getsignal(signal.SIGTERM), logging.root.handlers[:]
before = settings()
from cbsum_tf.cli import main
assert "summarize" in main.make_parser().format_help()
assert "tensorflow" not in sys.modules and settings() == before
import keras, tensorflow  # which set variables of their own
before = settings()
from cbsum_tf import *
from data_pipeline import *
assert settings() == before
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "--cpu-replicas" in cbsum("train", "--help").stdout
    assert not hasattr(cbsum_tf, "missing") and not hasattr(data_pipeline, "missing")


def test_a_wrong_flag_gives_one_line():
    result = cbsum("export", "run", status=2)
    assert result.stderr.count("\n") == 1 and "--output" in result.stderr


def test_prepare_reports_for_people_and_as_json(call, pairs_file, tmp_path):
    flags = ["prepare", "--train", pairs_file, "--output", tmp_path / "data"]
    status, output, _ = call(*flags)
    assert status == 0 and output.startswith("Kept 1,000 pairs and dropped 0.")
    assert "copyable" in output
    assert json.loads(call(*flags, "--json")[1])["count"] == 1000


def test_summarize_keeps_one_row_for_each_and_cells_stay_text(call, export, tmp_path):
    file = write_rows(
        tmp_path / "in.jsonl", [{**PAIRS[0], "id": "=1+1"}, {"text": ""}, [], PAIRS[1]]
    )
    (tmp_path / "one.txt").write_text(PAIRS[2]["article"])
    flags = ["summarize", file, tmp_path / "one.txt", "--model", export]
    assert call(*flags, "--output", tmp_path / "out.jsonl")[:2] == (0, "")
    rows = read_rows(tmp_path / "out.jsonl")
    assert [(row["id"], row["status"], row["summary"]) for row in rows] == [
        ("=1+1", "ok", PAIRS[0]["summary"]),
        (f"{file}:2", "empty article", ""),
        (f"{file}:3", "not a JSON object", ""),
        ("5-1", "ok", PAIRS[1]["summary"]),
        (str(tmp_path / "one.txt"), "ok", PAIRS[2]["summary"]),
    ]
    table = list(
        csv.DictReader(call(*flags, "--output-format", "csv")[1].splitlines(keepends=True))
    )
    assert [row["summary"] for row in table] == [row["summary"] for row in rows]
    assert (table[0]["id"], float(table[0]["score"])) == ("'=1+1", rows[0]["score"])


def test_evaluate_scores_files_and_prepared_splits(call, export, data, tmp_path):
    rows = [PAIRS[0], {**PAIRS[1], "summary": "Nothing alike"}, {**PAIRS[2], "summary": ""}]
    file, saved = write_rows(tmp_path / "in.jsonl", rows), tmp_path / "saved.jsonl"
    flags = ["evaluate", "--model", export, "--json", "--data"]
    report = json.loads(call(*flags, file, "--save-predictions", saved)[1])
    assert [report[key] for key in ("count", "rouge1", "rouge2", "rougeL")] == [2, 50, 50, 50]
    assert report["dropped"] == {"empty summary": {"count": 1, "first_places": [f"{file}, line 3"]}}
    rescored = json.loads(call("score", "--predictions", saved, "--references", file, "--json")[1])
    assert rescored == {key: report[key] for key in rescored}
    assert [row["summary"] for row in read_rows(saved)] == [pair["summary"] for pair in PAIRS]
    report = json.loads(call(*flags, data)[1])
    assert report["count"] == data_pipeline.PreparedData(data).count("validation")
    assert report["rouge2"] > 90


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("prepare --train {tmp}/none.jsonl --output {tmp}/x", "none.jsonl: no such file"),
        ("prepare --train {pairs} --output {tmp}/x --test-fraction 1", "together under 1"),
        ("prepare --train {pairs} --output {pairs}/x", "Not a directory"),
        ("train --data {tmp} --output {tmp}/x", "has no prepared.json"),
        ("train --data {data} --output {data}", "exists and is not a run"),
        ("train --data {data} --output {tmp}/x --phases xe,ppo", "train.phases must be some of"),
        ("train --data {data} --output {tmp}/x --gpus 99", "there is no GPU 99"),
        ("train --data {data} --output {tmp}/x --strategy multi_worker_mirrored", "TF_CONFIG"),
        ("train --data {data} --output {tmp}/x --import no_such", "No module named 'no_such'"),
        ("train --data {data} --output {tmp}/x --set model.auxiliary_decoder=z", "--import"),
        ("train --data {data} --output {tmp}/x --config ablations/fixed-encoder", "encoder_from"),
        (
            "train --data {data} --output {tmp}/x --cpu-replicas 2 --set train.batch_size=0",
            "at least 1",
        ),
        ("export {run} --output {tmp}/x --average 9", "cannot average 9 checkpoints"),
        ("summarize {pairs} --model {run} --output {pairs}", "is also an input"),
        ("evaluate --data {data} --split test --model {run}", "`cbsum prepare --test` makes one"),
    ],
)
def test_a_mistake_gives_status_2_and_one_message(
    call, arguments, message, tmp_path, pairs_file, data, run
):
    places = {"tmp": tmp_path, "pairs": pairs_file, "data": data, "run": run}
    status, output, errors = call(*(part.format(**places) for part in arguments.split()))
    assert (status, output) == (2, "")
    assert message in errors and errors.count("\n") == 1
    assert not (tmp_path / "x").exists()
