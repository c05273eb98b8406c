import csv
import json
import random
import signal
import subprocess
import time

import pytest

import cbsum_tf
from cbsum_tf.cli.demo_corpus import generate_pairs
from data_pipeline import PreparedData
from tests import forms
from tests.support import COMMAND, cbsum, environment, started, write_rows

# Model-written templates, and the letters of the invented place names that fill them.
LANGUAGES = {
    "de": (
        "Die Fähre erreichte {} am frühen Morgen. Die Straße blieb gesperrt.",
        "Fähre erreicht {}.",
        "bdgklmäöü",
    ),
    "ru": (
        "Паром пришёл в {} ранним утром. Дорога осталась закрытой.",
        "Паром прибыл в {}.",
        "бвгдклмаоуя",
    ),
    "zh": ("渡轮清晨到达{}。道路仍然封闭。", "渡轮抵达{}。", "山水河湖东西南北青白金石"),
}


def test_german_russian_and_chinese_from_a_csv_to_scores(tmp_path):
    generator = random.Random(0)

    def table(count):
        rows = [["ID", "Text", "Summary"]]
        for number in range(count):
            for language, (article, summary, letters) in LANGUAGES.items():
                place = "".join(
                    generator.sample(letters, 2 if language == "zh" else 6)
                ).capitalize()
                rows.append([f"{language}{number}", article.format(place), summary.format(place)])
        return rows

    unseen = table(3)
    files = {
        "train.csv": forms.as_csv(table(300), delimiter=";").encode("utf-16"),
        "new.xlsx": forms.as_workbook(unseen),
    }
    train, new = forms.write_files(tmp_path, files)
    data, run, export, output = (tmp_path / name for name in ("data", "run", "export", "out.csv"))
    cbsum("prepare", "--train", train, "--output", data)
    cbsum(
        "train",
        "--config",
        "tiny",
        "--data",
        data,
        "--output",
        run,
        "--phases",
        "xe",
        "--steps",
        300,
    )
    cbsum("export", run, "--output", export)
    cbsum("summarize", new, "--model", export, "--output", output)
    with output.open(encoding="utf-8-sig", newline="") as file:
        assert [[row["id"], row["summary"]] for row in csv.DictReader(file)] == [
            row[::2] for row in unseen[1:]
        ]
    scores = json.loads(cbsum("evaluate", "--data", new, "--model", export, "--json").stdout)
    assert (scores["count"], scores["rouge2"]) == (9, 100)


@pytest.mark.parametrize("verb", ["prepare", "summarize"])
@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_an_interrupted_command_leaves_the_earlier_result(verb, stop, export, pairs_file, tmp_path):
    output = tmp_path / "result"
    if verb == "prepare":
        cbsum_tf.prepare(pairs_file, output)
    else:
        output.write_text("earlier")
    before = {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}
    flags = ["--train", "-"] if verb == "prepare" else ["--model", export]
    command = [*COMMAND, verb, *flags, "--output", output]
    with started(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdin.write(pairs_file.read_bytes())  # returns once the command is reading
        process.stdin.flush()
        time.sleep(1)
        assert len(list(tmp_path.glob(".*.partial"))) == 1
        process.send_signal(stop)
        assert process.wait(60) == 128 + stop
        assert b"Traceback" not in process.stderr.read()
    assert {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")} == before


def test_a_full_disk_is_named_and_leaves_nothing(pairs_file, tmp_path):
    # A shell sets the limit, as `preexec_fn` can deadlock in a process that has threads.
    limited = ["bash", "-c", 'ulimit -f 48 && exec "$@"', "bash", *COMMAND]
    result = subprocess.run(
        [*limited, "prepare", "--train", pairs_file, "--output", tmp_path / "data"],
        capture_output=True,
        text=True,
        env=environment(),
    )
    assert result.returncode == 2 and result.stderr.endswith("data: File too large\n"), (
        result.stderr
    )
    assert list(tmp_path.iterdir()) == []


def test_training_names_a_corrupt_shard(tmp_path):
    cbsum_tf.prepare(write_rows(tmp_path / "in.jsonl", generate_pairs(100, 0)), tmp_path / "data")
    with open(PreparedData(tmp_path / "data").shards("train")[0], "r+b") as shard:  # noqa: PTH123
        shard.seek(5000)
        shard.write(b"\xff\xff")
    result = cbsum(
        "train",
        "--config",
        "tiny",
        "--data",
        tmp_path / "data",
        "--output",
        tmp_path / "run",
        status=2,
    )
    assert "train-00000.tfrecord: this shard is corrupt; copy the folder again" in result.stderr
