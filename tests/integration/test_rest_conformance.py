"""What both servers must answer, for any export.

`CBSUM_URL` names a server's base URL, with the model `cbsum`. Without it, the tests start
`cbsum serve`, and `tensorflow_model_server` if that is on the PATH.
"""

import base64
import json
import os
import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import requests

from cbsum_tf import ServerError, Summarizer, Summary
from cbsum_tf.cli.demo_corpus import generate_pairs
from data_pipeline.text.sentences import split_sentences
from tests import servers
from tests.support import ROOT, assert_same_rows

ARTICLES = [pair["article"] for pair in generate_pairs(8, seed=7)]
NAMES = ("min_length", "max_length", "beam_size", "length_penalty", "no_repeat_ngram")
ROW = {"article": ARTICLES[0], **dict.fromkeys(NAMES, -1)}
GIVEN = os.environ.get("CBSUM_URL")


@pytest.fixture(scope="module", params=["given"] if GIVEN else ["cbsum", "tensorflow_model_server"])
def base(request):
    if GIVEN:
        yield GIVEN.rstrip("/")
    elif request.param == "cbsum":
        yield request.getfixturevalue("server").url
    elif not shutil.which(request.param):
        pytest.skip("tensorflow_model_server is not on the PATH")
    else:
        with servers.tensorflow_model_server(request.getfixturevalue("export").parent) as server:
            yield server.url


def ask(base, route, body=None, status=200):
    data = body if isinstance(body, bytes | None) else json.dumps(body)
    method = "GET" if body is None else "POST"
    reply = requests.request(method, f"{base}/v1/models/{route}", data=data, timeout=120)
    assert reply.status_code == status, reply.text
    assert status == 200 or isinstance(reply.json()["error"], str)
    return reply.json()


def predict(base, rows, signature=""):
    body = {"signature_name": signature, "instances": rows}
    return ask(base, "cbsum:predict", body)["predictions"]


def test_status_and_metadata(base):
    (state,) = (s for s in ask(base, "cbsum")["model_version_status"] if s["state"] == "AVAILABLE")
    assert state["status"] == {"error_code": "OK", "error_message": ""}
    version = f"cbsum/versions/{state['version']}"
    assert ask(base, version)["model_version_status"] == [state]
    metadata = ask(base, "cbsum/metadata")
    assert metadata == ask(base, f"{version}/metadata")
    assert metadata["model_spec"].items() >= {"name": "cbsum", "version": state["version"]}.items()
    signatures = metadata["metadata"]["signature_def"]["signature_def"]
    assert signatures["serving_default"]["inputs"]["article"]["dtype"] == "DT_STRING"
    assert signatures["with_options"]["inputs"].keys() == signatures["explain"]["inputs"].keys()
    assert signatures["with_options"]["inputs"].keys() == ROW.keys()
    pinned = ask(base, f"{version}:predict", {"instances": ARTICLES[:1]})["predictions"]
    assert_same_rows(pinned, predict(base, ARTICLES[:1]))


def test_every_form_of_a_request_gives_the_same_rows(base):
    rows = predict(base, ARTICLES[:2])
    assert all(row.keys() == set(Summary._fields) and row["summary"] for row in rows)
    encoded = [{"b64": base64.b64encode(text.encode()).decode()} for text in ARTICLES[:2]]
    for instances in (encoded, [{"article": value} for value in (ARTICLES[0], encoded[1])]):
        assert_same_rows(predict(base, instances, "serving_default"), rows)
    assert_same_rows(predict(base, [ROW], "with_options"), rows[:1])
    for inputs in (ARTICLES[:2], {"article": encoded}):
        outputs = ask(base, "cbsum:predict", {"inputs": inputs})["outputs"]
        assert_same_rows([{name: outputs[name][n] for name in outputs} for n in (0, 1)], rows)


def test_the_manuals_requests_work_with_batching_on(base):
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    bodies = re.findall(r"-d '(\{.*?)'", "".join(p.read_text("utf-8") for p in pages), re.DOTALL)
    assert bodies
    for body in map(json.loads, bodies):
        # A list of instances, since batching refuses a bare value under "inputs".
        rows = ask(base, "cbsum:predict", body)["predictions"]
        assert len(rows) == len(body["instances"])


def test_explain_gives_arrays_for_each_row(base):
    (row,) = predict(base, [ROW], "explain")
    assert "".join(row["summary_tokens"]) == row["summary"]
    assert np.shape(row["attention"]) == (len(row["p_gen"]), len(row["source_tokens"]))


@pytest.mark.parametrize("signature", ["with_length", "with_all_options", "explain_all_options"])
def test_spans_count_the_articles_bytes(base, signature):
    article = "Żagle 船 😀 left the pier. " + ARTICLES[0]
    row = ({} if signature == "with_length" else ROW) | {"article": article}
    (result,) = predict(base, [row | {"sentences": 1, "words": -1}], signature)
    (start, end), *unused = result["spans"]
    assert article.encode()[start:end].decode() in split_sentences(article)
    assert unused == [[-1, -1]] * 99 and "\n" not in result["summary"]


def test_concurrent_rows_with_odd_values_neither_fail_nor_change_each_other(base):
    odd = [
        {"max_length": 2},
        {"beam_size": 2**31 - 1, "length_penalty": 1e9},
        {"min_length": -5, "no_repeat_ngram": 10**6},
        {"article": ""},
        {"article": {"b64": "/wBjYWbp"}},  # not UTF-8
        {"article": "<b>Żagle</b> 船 😀"},
    ]
    rows = [ROW | values for values in odd] + [ROW | {"article": text} for text in ARTICLES]
    alone = [predict(base, [row], "with_options")[0] for row in rows]
    with ThreadPoolExecutor(len(rows)) as pool:
        together = pool.map(lambda row: predict(base, [row], "with_options")[0], rows)
    assert_same_rows(together, alone)
    assert "\n" not in alone[0]["summary"] and alone[3]["status"] == "empty article"


def with_options(**values):
    return {"signature_name": "with_options", "instances": [ROW | values]}


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b'{"instances": [',
        b'{"instances": ["\\ud800"]}',
        ["a"],
        {},
        {"instances": ["a"], "inputs": ["a"]},
        {"instances": []},
        {"instances": "a"},
        {"instances": [1]},
        {"instances": [None]},
        {"instances": [{"text": "a"}]},
        {"instances": [{"article": "a", "max_length": 3}]},
        {"instances": [{"article": "a"}, "b"]},
        {"instances": [{"b64": "?"}]},
        {"inputs": {"text": ["a"]}},
        {"signature_name": "other", "instances": ["a"]},
        {"signature_name": 1, "instances": ["a"]},
        {"signature_name": "with_options", "instances": ["a"]},
        {
            "signature_name": "with_options",
            "inputs": {**{k: [v] for k, v in ROW.items()}, "article": ["a", "b"]},
        },
        with_options(beam_size=1.0),
        with_options(beam_size="1"),
        with_options(beam_size=True),
        with_options(beam_size=2**31),
        with_options(length_penalty="1"),
    ],
)
def test_a_bad_body_gets_400(base, body):
    assert ask(base, "cbsum:predict", body, 400).keys() == {"error"}


@pytest.mark.parametrize(
    ("route", "posts", "status"),
    [
        ("other", False, 404),
        ("other/metadata", False, 404),
        ("other:predict", True, 404),
        ("cbsum/versions/999999", False, 404),
        ("cbsum/versions/999999:predict", True, 404),
        ("cbsum:summarize", True, 400),
        ("cbsum/versions/new", False, 400),
    ],
)
def test_a_wrong_route_is_refused(base, route, posts, status):
    assert ask(base, route, {"instances": ["a"]} if posts else None, status).keys() == {"error"}


def test_the_remote_summarizer_gives_the_servers_rows(base):
    texts = [*ARTICLES, "", *[ARTICLES[0] + " Calm." * 10**6] * 5]
    found = [result._asdict() for result in Summarizer.load(base).results(texts)]
    assert_same_rows(found, predict(base, [text[:100_000] for text in texts]))
    short = Summarizer.load(f"{base}/v1/models/cbsum", ["decode.max_length=2"]).results(ARTICLES[0])
    assert_same_rows(
        [next(short)._asdict()], predict(base, [ROW | {"max_length": 2}], "with_options")
    )
    with pytest.raises(ServerError, match="other:predict: the server answered 404"):
        Summarizer.load(f"{base}/v1/models/other").summarize("a")
