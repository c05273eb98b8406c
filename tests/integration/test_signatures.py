"""What a server relies on in an export, and the other TensorFlow tools that open one."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf
import tensorflow_text
from tensorflow_serving.apis import prediction_log_pb2

from cbsum_tf.cli.demo_corpus import generate_pairs
from cbsum_tf.inference import row_options
from cbsum_tf.inference.core_ops import foreign_ops
from cbsum_tf.inference.local import as_rows
from cbsum_tf.storage.export_folder import meta_graph
from tests.support import assert_same_rows, read_rows

ASKED = [
    {},
    {"max_length": 3},
    {"min_length": 30, "no_repeat_ngram": 2},
    {"beam_size": 1},
    {"beam_size": 2**31 - 1, "length_penalty": 1e30, "max_length": 10**9},
    {"beam_size": -7, "min_length": -7, "max_length": 0, "length_penalty": float("nan")},
    {},
]
ARTICLES = [pair["article"] for pair in generate_pairs(len(ASKED) - 1, seed=6)] + [""]
COLUMNS = {"article": ARTICLES} | {
    name: [asked.get(name, -1) for asked in ASKED] for name in row_options.TYPES
}


@pytest.fixture(scope="module")
def moved(export, tmp_path_factory):
    return shutil.copytree(export, tmp_path_factory.mktemp("moved") / "model")


@pytest.fixture(scope="module")
def predict(moved):
    loaded = tf.saved_model.load(str(moved))

    def predict(signature, rows=slice(None)):
        function = loaded.signatures[signature]
        specs = function.structured_input_signature[1]
        inputs = {name: tf.constant(COLUMNS[name][rows], s.dtype) for name, s in specs.items()}
        return as_rows(function(**inputs))

    return predict


@pytest.mark.parametrize("signature", ["with_options", "explain"])
def test_a_row_gets_its_own_options_in_any_company(predict, signature):
    rows = predict(signature)
    assert_same_rows(rows, [predict(signature, slice(n, n + 1))[0] for n in range(len(ASKED))])
    default = predict("serving_default")
    assert [rows[n]["summary"] for n in (0, 6)] == [default[n]["summary"] for n in (0, 6)]
    assert rows[1]["summary"].split() == default[1]["summary"].split()[:3]
    assert len(rows[2]["summary"]) > len(default[2]["summary"])
    assert len(rows[5]["summary"].split()) == 1
    assert [row["status"] for row in rows] == ["ok"] * 6 + ["empty article"]
    assert predict(signature, slice(0)) == []


def test_explain_has_fixed_widths_and_points_at_a_copied_name(predict):
    rows = predict("explain")
    for article, row in zip(ARTICLES, rows, strict=True):
        assert np.shape(row["attention"]) == (200, 60)
        assert "".join(row["summary_tokens"]) == row["summary"]
        assert "".join(row["source_tokens"]).strip() == article
        written = np.array(row["summary_tokens"]) != ""
        np.testing.assert_allclose(np.sum(row["attention"], 1), written, atol=1e-5)
        assert not np.array(row["p_gen"])[~written].any()
    first = rows[0]
    source = first["source_tokens"][np.argmax(first["attention"][0])]
    assert source.strip() == first["summary_tokens"][0]
    assert first["p_gen"][0] < 0.5 < first["p_gen"][1]  # the ship's name, and "reaches"


def test_the_warm_up_requests_cover_each_signature(moved):
    records = tf.data.TFRecordDataset(str(moved / "assets.extra/tf_serving_warmup_requests"))
    logs = [prediction_log_pb2.PredictionLog.FromString(record.numpy()) for record in records]
    requests = {r.model_spec.signature_name: r for r in (log.predict_log.request for log in logs)}
    stored = meta_graph(moved).signature_def
    assert set(requests) == set(stored) - {"__saved_model_init_op"}
    for name, request in requests.items():
        assert {key: (t.dtype, tf.make_ndarray(t).shape) for key, t in request.inputs.items()} == {
            key: (t.dtype, (1,)) for key, t in stored[name].inputs.items()
        }


@pytest.mark.skipif(sys.platform != "linux", reason="names the Linux libraries")
def test_the_servers_loader_runs_every_signature(moved, predict):
    stored = meta_graph(moved).signature_def
    names = ["serving_default", "with_options", "explain"]

    def call(name, rows=slice(None)):
        inputs, outputs = stored[name].inputs, stored[name].outputs
        return {
            "feeds": {t.name: (t.dtype, COLUMNS[key][rows]) for key, t in inputs.items()},
            "fetches": {key: t.name for key, t in outputs.items()},
        }

    # The last two have rank 0, as bare values under "inputs" arrive.
    calls = [*map(call, names), call("serving_default", 0), call("with_options", 1)]
    expected = [*map(predict, names)]
    expected += [expected[0][:1], expected[1][1:2]]
    command = [sys.executable, Path(__file__).with_name("session_loader.py"), moved]
    stock = os.environ | {"TF_ENABLE_ONEDNN_OPTS": "0"}  # TensorFlow's default on many processors
    done = subprocess.run(
        command, input=json.dumps(calls), capture_output=True, text=True, env=stock
    )
    assert done.returncode == 0, done.stderr
    for columns, rows in zip(json.loads(done.stdout), expected, strict=True):
        found = [dict(zip(columns, r, strict=True)) for r in zip(*columns.values(), strict=True)]
        assert_same_rows(found, rows)


def test_the_card_gives_the_facts_and_no_file_quotes_the_training_text(moved, pairs_file):
    card = (moved / "model-card.md").read_text(encoding="utf-8")
    for fact in ("| train | 9", "| `xe` | 200 |", "first 60 tokens", "hidden_size: 32"):
        assert fact in card
    files = b"".join(path.read_bytes() for path in moved.rglob("*") if path.is_file()).lower()
    for row in read_rows(pairs_file)[:100]:
        assert " ".join(row["summary"].lower().split()[:3]).encode() not in files


def test_ops_outside_core_tensorflow_are_named():
    @tf.function(autograph=False)
    def function(texts):
        compiled = tf.function(tf.sin, jit_compile=True)(tf.cast(tf.size(texts), tf.float32))
        in_python = tf.numpy_function(len, [texts], tf.int64)
        return tensorflow_text.normalize_utf8(texts), compiled, in_python

    graph = function.get_concrete_function(tf.constant(["a"])).graph.as_graph_def()
    first, second, third = foreign_ops(graph)
    assert (first, second) == ("NormalizeUTF8", "PyFunc") and third.endswith("(XLA)")


def test_the_manuals_python_examples_open_the_export(moved, predict):
    page = (Path(__file__).parents[2] / "docs/serving.md").read_text(encoding="utf-8")
    code = page.split("```python\n")[1].split("```")[0]
    code = code.replace("saved_models/mine/1", str(moved)).replace("The ferry left.", ARTICLES[0])
    names = {}
    exec(code, names)
    assert isinstance(names["layer"], keras.layers.TFSMLayer)
    for name in ("by_keras", "by_hub", "by_dataset"):
        assert_same_rows(as_rows(names[name]), predict("serving_default")[:1])


def test_saved_model_cli_runs_the_export(moved, predict):
    command = [Path(sys.executable).with_name("saved_model_cli"), "run", "--dir", moved]
    command += ["--tag_set", "serve", "--signature_def", "serving_default"]
    done = subprocess.run(
        [*command, "--input_exprs", f"article={ARTICLES[:1]!r}"], capture_output=True, text=True
    )
    assert repr(predict("serving_default")[0]["summary"].encode()) in done.stdout, done.stderr
