import json
import random
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

import cbsum_tf
from cbsum_tf import ClosedBookModel, Summarizer
from cbsum_tf.model.reward import Reward
from cbsum_tf.model.search.rollout import greedy_and_sampled
from cbsum_tf.storage import export_folder
from cbsum_tf.storage.stored_model import load_model
from data_pipeline import PreparedData, make_dataset
from data_pipeline.preparation.vocabulary import PAD_ID, STOP_ID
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


def test_self_critical_training_writes_better_summaries_in_the_same_room(data, tmp_path):
    """λ is 1, so the gain cannot come from the cross-entropy loss.

    Nor can it come from length: each summary is cut to as many tokens as it had before RL.
    """
    settings = {
        "xe.steps": 25,
        "rl": {"steps": 400, "learning_rate": 0.0005},
        "loss": {"rl_weight": 1, "rl_normalization": "reference"},
    }
    cbsum_tf.train("tiny", data, tmp_path, overrides=settings, phases=["xe", "rl"])
    before, after = load_model(f"{tmp_path}@xe"), load_model(tmp_path)
    (batch,) = make_dataset(data, before.vocabulary, "validation", batch_size=128, sentences=False)
    batch = {name: ids[batch["source_ids"][:, 0] > 0] for name, ids in batch.items()}

    def greedy(stored, room):
        network = stored.network()
        encoding = network.encode(batch["source_ids"], fused=True)
        return greedy_and_sampled(network, encoding, room, tf.constant([0, 0]))[0]

    first = greedy(before, 23)
    last = greedy(after, np.sum(~np.isin(first, [PAD_ID, STOP_ID]), 1, dtype=np.int32))
    score = Reward(before.vocabulary, before.config.loss.reward)
    rewards = [np.mean(score(ids, batch["pointer_target_ids"])) for ids in (first, last)]
    assert rewards[1] > rewards[0] + 0.05


def test_it_learns_under_mixed_bfloat16_and_exports_float32(data, tmp_path):
    config = cbsum_tf.load_config("tiny", overrides={"train.precision": "mixed_bfloat16"})
    keras.utils.set_random_seed(0)
    model = ClosedBookModel(config, PreparedData(data).vocabulary(500, 20))
    model.compile(keras.optimizers.Adam(0.01))
    model.fit(model.make_dataset(data), epochs=4, shuffle=False, verbose=0)
    with tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"]).scope():  # as in a user's script
        model.export(tmp_path / "1")

    graph = export_folder.meta_graph(tmp_path / "1").graph_def
    nodes = [*graph.node, *(node for f in graph.library.function for node in f.node_def)]
    types = {value.type for node in nodes for value in node.attr.values()}
    assert tf.float32.as_datatype_enum in types and tf.bfloat16.as_datatype_enum not in types
    assert cbsum_tf.evaluate(data, tmp_path / "1")["rouge1"] > 95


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
    settings["loss.coverage_weight"] = 2  # 1 in the whole loss, as γ is 1/2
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
    articles = [t["article"] for t in tickets]
    faithful = Summarizer.load(tmp_path / "run").summarize(articles)
    assert faithful == [article.removesuffix(" Please help.") for article in articles]
    free = Summarizer.load(tmp_path / "run", ["decode.no_splices=false"]).summarize(articles)
    assert free == [t["summary"] for t in tickets]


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
