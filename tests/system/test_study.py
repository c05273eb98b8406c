"""A tiny study, through an interruption."""

import hashlib
import json
import shutil
import signal
import subprocess
import time

import pytest
import yaml

import cbsum_tf
from cbsum_tf.cli.demo_corpus import generate_pairs
from tests import forms
from tests.support import (
    COMMAND,
    QUICK,
    assert_same_arrays,
    cbsum,
    newest,
    read_rows,
    started,
    write_rows,
)

SETTINGS = QUICK | {
    "model": {"min_count": 3},
    "xe": {"steps": 150, "validate_every": 25},
    "coverage": {"steps": 4},
}
STUDY = {
    "config": ["tiny"],
    "set": SETTINGS,
    "articles": 10,
    "systems": {
        "cbdec": {"seeds": [0]},
        "cbdec-coverage": {"phases": ["xe", "coverage"]},
        "fixed-cbdec": {
            "config": ["ablations/fixed-encoder"],
            "encoder_from": "cbdec",
            "set": {"xe.steps": 3},
        },
        "see-coverage": {"predictions": {"test": "perfect.jsonl"}},
    },
}
DUC = {
    "duc/docs/d061j/AP1": "<DOC><TEXT>The ferry Bo arrived in Ti on Monday.</TEXT></DOC>",
    "duc/summaries/d061jb/perdocs": '<SUM DOCREF="AP1">Bo reaches Ti on Monday.</SUM>',
}


@pytest.fixture
def flags(tmp_path):
    """The summaries of `see-coverage` are the references, and each story's keyword is its ship."""
    test, questions = list(generate_pairs(20, 1)), {}
    for number, pair in enumerate(test):
        url, ship = f"http://story/{number}", pair["summary"].split()[0]
        pair["id"] = hashlib.sha1(url.encode()).hexdigest()
        questions[f"q/{number}.question"] = f"{url}\n\nc\n\nq\n\n@entity1\n\n@entity1:{ship}"
    forms.write_files(tmp_path, DUC | questions)
    train = write_rows(tmp_path / "train.jsonl", generate_pairs(400, 0))
    cbsum_tf.prepare(train, tmp_path / "data", test=write_rows(tmp_path / "perfect.jsonl", test))
    (tmp_path / "study.yaml").write_text(yaml.safe_dump(STUDY, sort_keys=False))
    names = {
        "config": "study.yaml",
        "data": "data",
        "output": "out",
        "duc": "duc",
        "questions": "q",
    }
    return ["study", "--json", *(f"--{flag}={tmp_path / name}" for flag, name in names.items())]


def interrupt(flags, output):
    """Presses Ctrl-C once the first run has a checkpoint."""
    with started([*COMMAND, *flags], stderr=subprocess.PIPE, text=True) as study:
        while not any(output.glob("runs/*/checkpoints/*.npz")):
            assert study.poll() is None, study.stderr.read()
            time.sleep(0.02)
        study.send_signal(signal.SIGINT)
        _, messages = study.communicate(timeout=300)
    assert study.returncode == 130 and "Traceback" not in messages
    return messages


def test_a_study_resumes_and_gives_the_figures_of_the_single_verbs(flags, tmp_path):
    data, output = tmp_path / "data", tmp_path / "out"
    messages = interrupt(flags, output)
    assert messages.index("jobs to run, in about") < messages.index("1/")
    (stopped,) = output.glob("runs/*.unfinished")
    assert 25 <= newest(stopped).progress.step < 150
    finished = {path: path.stat().st_mtime_ns for path in output.glob("results/*")}
    assert finished

    report = json.loads(cbsum(*flags).stdout)
    assert {path: path.stat().st_mtime_ns for path in finished} == finished
    assert "Resuming at step" in next(output.glob("logs/cbdec-seed0-xe-*")).read_text()
    runs = {path.name.rpartition("-")[0]: path for path in output.glob("runs/*")}
    first, fixed, later = "cbdec-seed0-xe", "fixed-cbdec-seed0-xe", "cbdec-coverage-seed0-coverage"
    assert runs.keys() == {first, fixed, later}  # the phase xe is shared

    plain = tmp_path / "plain"
    cbsum_tf.train(["tiny", SETTINGS], data, plain, phases=["xe", "coverage"])
    assert_same_arrays(newest(runs[later]).weights, newest(plain).weights, 1e-4)
    name = "encoder/layers/0/forward/kernel"
    assert (newest(runs[fixed]).weights[name] == newest(runs[first]).weights[name]).all()

    def values(table, system):
        (row,) = (row for row in report["tables"][table]["rows"] if row["system"] == system)
        return [cell and cell["value"] for cell in row["cells"]]

    (predictions,) = output.glob("predictions/cbdec-coverage-seed0-test-*")
    every_second = read_rows(tmp_path / "perfect.jsonl")[::2]
    summaries = cbsum_tf.Summarizer.load(plain).summarize(p["article"] for p in every_second)
    assert [row["summary"] for row in read_rows(predictions)] == summaries
    scores = cbsum_tf.score(predictions, data, split="test", rouge="paper", overlap=True)
    assert values("2", "cbdec-coverage") == [*(scores[f"rouge{n}"] for n in "12L"), None]
    text = cbsum_tf.analyze_text(predictions, data, split="test", overlap=True)
    assert values("6.3", "cbdec-coverage") == pytest.approx(
        [text["tokens"], *text["novel"].values()]
    )
    assert values("2", "see-coverage") == [100, 100, 100, None]
    assert values("9", "see-coverage") == [100, None]
    assert values("3", "cbdec-coverage")[0] > 0 and 0 < values("5", "cbdec")[0] <= 1
    assert "no results on SQuAD" in (output / "tables.md").read_text()
    assert all((output / f"{n}.png").stat().st_size for n in ("gamma", "learning-curves"))

    # The results alone are enough to resume from.
    for folder in ("runs", "predictions", "keywords", "logs"):
        shutil.rmtree(output / folder)
    again = json.loads(cbsum(*flags).stdout)
    assert again["plan"] == [] and again["tables"] == report["tables"]


def test_a_job_that_fails_leaves_the_others_to_finish(flags, tmp_path):
    write_rows(tmp_path / "short.jsonl", read_rows(tmp_path / "perfect.jsonl")[1:])
    systems = {"see": {"predictions": {"test": "short.jsonl"}}}
    systems["see-coverage"] = STUDY["systems"]["see-coverage"]
    (tmp_path / "study.yaml").write_text(yaml.safe_dump({"systems": systems}))
    messages = cbsum(*flags[:-2], "--jobs=2", status=2).stderr
    assert "short.jsonl: lacks 1 of the 20 test articles" in messages.splitlines()[-1]
    assert "| pg (See et al.) | 1 | 100.00 ±0.00 |" in (tmp_path / "out/tables.md").read_text()
