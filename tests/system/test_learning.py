import json
import random
from pathlib import Path

import numpy as np
import pytest

import cbsum_tf
from cbsum_tf import Summarizer
from cbsum_tf.storage.stored_model import load_model
from tests.support import cbsum, logged, set_flags, write_rows


def invented(generator):
    return "".join(generator.choices("bcdfghjklmnpqrstvwxz", k=7))


def prepared(folder, rows):
    cbsum_tf.prepare(write_rows(folder / "in.jsonl", rows), folder / "data")
    return folder / "data"


def test_it_learns_to_copy_words_that_it_never_saw(data, pairs_file, tmp_path):
    cbsum_tf.train("tiny", data, tmp_path, phases=["xe"], steps=400)
    names = [
        ("Quillhaven", "Örnsköldsvik"),
        ("McZephyr", "Владивосток"),
        ("0x80070005", "x@example.org"),
    ]
    assert not any(
        name.lower() in pairs_file.read_text().lower() for pair in names for name in pair
    )
    article = (
        "The sea was calm. The barge {} arrived in {} on Friday. "
        "Its hold was filled with 12,345 tonnes of wool."
    )
    assert Summarizer.load(tmp_path).summarize(article.format(*pair) for pair in names) == [
        f"{ship} reaches {port} on Friday.\nIt carries 12,345 tonnes of wool."
        for ship, port in names
    ]


@pytest.mark.parametrize("reward", ["rouge_l", "rouge_lsum"])
def test_self_critical_training_raises_the_reward(data, tmp_path, reward):
    """λ is 1, so the gain cannot come from the cross-entropy loss."""
    settings = {
        "xe.steps": 25,
        "rl": {"steps": 200, "learning_rate": 0.003},
        "loss": {"rl_weight": 1, "reward": reward},
    }
    cbsum_tf.train("tiny", data, tmp_path, overrides=settings, phases=["xe", "rl"])
    first, *_, last = logged(tmp_path, "train", "rl")
    assert last["sampled_reward"] > first["sampled_reward"] + 0.1
    assert last["greedy_reward"] > first["greedy_reward"] + 0.05


def test_coverage_lowers_repetition(tmp_path):
    """Summaries list the article's words in a loose order, so a model must know which are left.

    With no order at all, attention would be even, and coverage's weights would get no gradient.
    """
    generator = random.Random(0)

    pool = [invented(generator) for _ in range(200)]

    def pair():
        words = generator.sample(pool, 6)
        listed = sorted(words, key=lambda word: generator.gauss(words.index(word), 3))
        return {"article": " ".join(words), "summary": " ".join(listed)}

    data, articles = (
        prepared(tmp_path, [pair() for _ in range(2000)]),
        [pair()["article"] for _ in range(50)],
    )
    settings = {"xe.steps": 100, "coverage": {"steps": 200, "learning_rate": 0.01}}
    repeats = []
    # The control trains just as long without coverage.
    for name, phases, more in (
        ("with", ["xe", "coverage"], {}),
        ("without", ["xe"], {"xe.steps": 300}),
    ):
        cbsum_tf.train("tiny", data, tmp_path / name, overrides=settings | more, phases=phases)
        summaries = [
            s.lower().split() for s in Summarizer.load(tmp_path / name).summarize(articles)
        ]
        repeats.append(np.mean([1 - len(set(words)) / len(words) for words in summaries]))
    assert repeats[0] < repeats[1] - 0.1, repeats


def test_fine_tuning_an_export_on_short_pairs_gives_short_summaries(export, tmp_path):
    generator = random.Random(0)

    def ticket():
        thing, fault = (
            generator.choice(["printer", "laptop", "router"]),
            generator.choice(["jams", "beeps"]),
        )
        text = f"Hello, my {thing} {fault} since the {invented(generator)} update. Please help."
        return {"article": text, "summary": f"{thing.capitalize()} {fault}"}

    data = prepared(tmp_path, [ticket() for _ in range(400)])
    flags = ["--data", data, "--output", tmp_path / "run", "--phases", "xe", "--steps", 120]
    messages = cbsum("train", "--init", export, *flags).stderr
    assert "Starting fresh: none" in messages and "words are unknown to it" in messages
    assert load_model(tmp_path / "run").config.loss.closed_book_weight == 0
    tickets = [ticket() for _ in range(10)]
    summaries = Summarizer.load(tmp_path / "run").summarize(t["article"] for t in tickets)
    assert summaries == [t["summary"] for t in tickets]


def test_an_outside_auxiliary_decoder_trains_resumes_and_exports(data, tmp_path):
    run, module = tmp_path / "run", Path(__file__).with_name("bag_of_words.py")
    settings = set_flags(model__auxiliary_decoder="bag_of_words", xe__decay="none")
    command = [
        "train",
        "--config",
        "tiny",
        "--data",
        data,
        "--output",
        run,
        "--phases",
        "xe",
        *settings,
    ]
    cbsum(*command, "--steps", 60, "--import", module)
    before = load_model(run).weights["auxiliary/dense/kernel"]
    assert "--import the module" in cbsum(*command, "--steps", 200, status=2).stderr
    resumed = cbsum(*command, "--steps", 200, "--import", "tests.system.bag_of_words")
    assert "Resuming at step 60" in resumed.stderr
    assert not np.array_equal(before, load_model(run).weights["auxiliary/dense/kernel"])
    losses = [row["closed_book_loss"] for row in logged(run, "train")]
    assert max(losses[3:]) < losses[0] - 0.2  # the head has not started afresh

    cbsum("export", run, "--output", tmp_path / "export")
    report = cbsum("evaluate", "--model", tmp_path / "export", "--data", data, "--json").stdout
    assert json.loads(report)["rouge1"] > 90
