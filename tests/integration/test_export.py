import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import tensorflow as tf

import cbsum_tf
from cbsum_tf import InputError, Summarizer
from cbsum_tf.cli.demo_corpus import generate_pairs
from cbsum_tf.inference.core_ops import foreign_ops
from cbsum_tf.storage.export_folder import meta_graph
from cbsum_tf.storage.stored_model import load_model
from tests.support import assert_same_arrays

PAIRS = list(generate_pairs(40, seed=5))
ARTICLES = [pair["article"] for pair in PAIRS]

ONLY_TENSORFLOW = """
import json, sys
import tensorflow as tf
articles = json.load(sys.stdin)
model = tf.saved_model.load(sys.argv[1])
first = model.signatures["serving_default"](article=tf.constant(articles))["summary"].numpy()
with tf.compat.v1.Session(graph=tf.Graph()) as session:
    meta = tf.compat.v1.saved_model.load(session, ["serve"], sys.argv[1])
    signature = meta.signature_def["serving_default"]
    name, feed = signature.outputs["summary"].name, signature.inputs["article"].name
    second = session.run(name, {feed: articles})
assert not {"cbsum_tf", "data_pipeline", "tensorflow_text"} & set(sys.modules)
print(json.dumps([[text.decode() for text in texts] for texts in (first, second)]))
"""


def python(*arguments):
    result = subprocess.run(
        [sys.executable, *map(str, arguments)],
        input=json.dumps(ARTICLES),
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def assert_same_results(first, second):
    for one, other in zip(first, second, strict=True):
        assert one._replace(score=0) == other._replace(score=0)
        assert one.score == pytest.approx(other.score, abs=1e-3)


def test_the_export_equals_the_live_model(run, summarizer):
    assert_same_results(summarizer.results(ARTICLES), Summarizer.load(run).results(ARTICLES))
    assert summarizer.summarize(ARTICLES[0]) == PAIRS[0]["summary"]


def test_an_article_alone_equals_it_in_any_batch(summarizer):
    alone = [next(summarizer.results(article)) for article in ARTICLES]
    assert_same_results(alone, summarizer.results(ARTICLES))
    assert_same_results(alone[::-3], summarizer.results(ARTICLES[::-3]))


def test_tensorflow_alone_runs_a_moved_export(export, summarizer, tmp_path):
    moved = shutil.copytree(export, tmp_path / "moved")
    assert python("-c", ONLY_TENSORFLOW, moved) == [summarizer.summarize(ARTICLES)] * 2


def test_the_export_holds_each_served_weight_once_and_no_other(run, export):
    trained = load_model(run).weights
    served = {name: array for name, array in trained.items() if not name.startswith("auxiliary/")}
    assert len(served) < len(trained)
    assert_same_arrays(load_model(export).weights, served)
    stored = tf.train.list_variables(str(export / "variables" / "variables"))
    assert sum(np.prod(shape) for _, shape in stored if shape) == sum(
        a.size for a in served.values()
    )

    graph = meta_graph(export).graph_def
    nodes = [*graph.node, *(node for f in graph.library.function for node in f.node_def)]
    constants = [node.attr["value"].tensor for node in nodes if node.op == "Const"]
    assert (
        max(len(t.tensor_content) for t in constants if t.dtype == tf.float32.as_datatype_enum) < 64
    )
    assert foreign_ops(graph) == []


def test_odd_articles_give_defined_results_and_disturb_no_other_row(summarizer):
    long = ARTICLES[1] + " The sea was calm." * 600_000
    odd = ["", " \n\t\u00a0", "?!", "Ahoy", b"\xff\xfe caf\xe9\x00", "a\ud800", long, "x" * 10**7]
    mixed = [text for article in odd for text in (article, ARTICLES[0])]
    results = list(summarizer.results(mixed))
    assert_same_results(results[1::2], [next(summarizer.results(ARTICLES[0]))] * len(odd))
    assert_same_results(results[::2], [next(summarizer.results(article)) for article in odd])
    assert results[:6:2] == [("", 0, "empty article", False, False)] * 3
    assert [result.status for result in results[6::2]] == ["ok"] * 5
    assert [result.article_truncated for result in results[6::2]] == [False] * 3 + [True] * 2
    assert all(-100 < result.score < 0 for result in results[6::2])
    assert summarizer.summarize([]) == []


def test_an_empty_batch_gives_empty_outputs(export):
    loaded = tf.saved_model.load(str(export))
    outputs = loaded.signatures["serving_default"](article=tf.constant([], tf.string))
    assert {name: tuple(v.shape) for name, v in outputs.items()} == dict.fromkeys(
        cbsum_tf.Summary._fields, (0,)
    )


def test_versions_count_up_and_keep_their_decoding_settings(export, tmp_path):
    shutil.copytree(export, tmp_path / "9")
    settings = ["decode.max_length=2"]  # below the stored min_length, which gives way
    assert cbsum_tf.export(export, tmp_path, overrides=settings) == tmp_path / "10"
    result = next(Summarizer.load(tmp_path).results(ARTICLES[0]))
    assert (result.summary.split(), result.summary_truncated) == (
        PAIRS[0]["summary"].split()[:2],
        True,
    )


def test_a_short_article_need_not_reach_the_minimum_length(export):
    settings = {"decode.min_length": 24}
    padded, free = (
        Summarizer.load(export, settings | {"decode.short_article_share": share}).summarize(
            ARTICLES[0]
        )
        for share in (None, 0.1)
    )
    assert free == PAIRS[0]["summary"]
    assert len(padded) > len(free)


def test_wrong_models_and_settings_are_named(run, export, tmp_path):
    broken = shutil.copytree(export, tmp_path / "broken")
    (broken / "saved_model.pb").write_bytes(b"oops")
    for path, overrides, message in [
        (tmp_path / "none", (), "none: does not exist"),
        (tmp_path, (), "is neither a run nor an export"),
        (broken, (), "broken: this export is damaged"),
        (f"{run}@7", (), "has no checkpoint of step 7"),
        (f"{run}@best", (), "it has xe, coverage, rl"),
        (f"{export}@xe", (), "an export has no phases"),
        (run, ["model.layers=2"], "model.layers is fixed"),
    ]:
        with pytest.raises(InputError, match=message):
            Summarizer.load(path, overrides)
