"""The client's side of a summary, with stand-ins for the model and for servers."""

import base64
import contextlib
import http.server
import itertools
import json
import socket
import threading

import hypothesis
import hypothesis.strategies as st
import numpy as np
import pandas
import pytest

from cbsum_tf import InputError, ServerError, Summarizer
from cbsum_tf.inference.batching import BATCH_BYTES, WINDOW_ARTICLES, map_batches


def last_word(articles, options):
    """A model whose summary is the article's last word, and whose score is `words`."""
    rows = []
    for article in articles:
        start = article.rfind(b" ") + 1
        rows.append(
            {
                "summary": article[start:].decode(),
                "score": options.get("words", 0),
                "status": "ok" if article else "empty article",
                "article_truncated": False,
                "summary_truncated": False,
                "spans": [[start, len(article)], [-1, -1]],
            }
        )
    return rows


@pytest.mark.parametrize("threads", [0, 2])
def test_batches_hold_similar_lengths_and_results_keep_their_order(threads):
    lengths = np.random.default_rng(0).integers(1, 4000, 3 * WINDOW_ARTICLES + 5).tolist()
    lengths[7] = BATCH_BYTES
    articles, batches = [b"%d" % n + b" " * size for n, size in enumerate(lengths)], []

    def function(batch):
        batches.append(list(map(len, batch)))
        return batch

    assert list(map_batches(function, articles, threads)) == articles
    assert [len(batch) for batch in batches if max(batch) > BATCH_BYTES] == [1]
    padding = sum(max(batch) - size for batch in batches for size in batch)
    assert padding < 0.15 * sum(lengths)  # unsorted, it is about as much as the text


def test_the_next_articles_are_read_while_a_batch_runs_and_no_further():
    read, next_window = itertools.count(), threading.Event()

    def endless():
        while True:
            if next(read) == WINDOW_ARTICLES:
                next_window.set()
            yield b"a"

    assert next(map_batches(lambda batch: [next_window.wait(30)] * len(batch), endless(), 1))
    assert next(read) == 2 * WINDOW_ARTICLES


@hypothesis.given(st.text())
def test_spans_index_the_article_as_it_was_given(text):
    for article in (text, text.encode()):
        (result,) = Summarizer(last_word).results(article)
        ((start, end),) = result.spans
        assert article[start:end] in (result.summary, result.summary.encode())
        assert len(result) == 5


@pytest.mark.parametrize("missing", [None, float("nan"), np.float32("nan"), pandas.NA, pandas.NaT])
def test_rows_are_summarised_and_a_missing_value_keeps_its_place(missing, caplog):
    texts = [missing, " \r\nIt rained", "nan"]
    frame = pandas.DataFrame({"id": [1, 2, 3], "Text": pandas.Series(texts, dtype=object)})
    summarizer = Summarizer(last_word)
    for articles in (texts, frame["Text"], frame, iter(frame.to_dict("records"))):
        assert [(r.summary, r.status, r.spans) for r in summarizer.results(articles)] == [
            ("", "empty article", [(0, 0)]),
            ("rained", "ok", [(6, 12)]),
            ("nan", "ok", [(0, 3)]),
        ]
    assert summarizer.summarize(frame) == ["", "rained", "nan"]
    assert caplog.messages == ["no summary for 1 of 3 articles: empty article"]


def test_what_is_no_article_is_named():
    summarizer = Summarizer(last_word)
    with pytest.raises(InputError, match=r"no article column among \['title'\]"):
        summarizer.summarize(pandas.DataFrame({"title": ["a"]}))
    assert "no article column" in next(summarizer.results([{"title": "a"}])).status
    for articles, message in [({"article": ["a"]}, "a mapping is not"), ([1.5], "not float")]:
        with pytest.raises(TypeError, match=message):
            summarizer.summarize(articles)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sentences": 0}, "sentences must be a whole number from 1 to 100, not 0"),
        ({"sentences": 101}, "from 1 to 100"),
        ({"words": 2.5}, "words must be a whole number of at least 1"),
        ({"beam_size": True}, "beam_size must be"),
        ({"length_penalty": float("nan")}, "length_penalty must be a number from 0 to 10"),
        ({"sentence": 2}, "unknown option 'sentence'"),
    ],
)
def test_a_wrong_option_is_refused_at_once(options, message):
    with pytest.raises((InputError, TypeError), match=message):
        Summarizer(last_word).results([], **options)


@contextlib.contextmanager
def serving(refuse):
    """A server of `last_word`. `refuse(request)` may give another status and body."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            rows = request["instances"]
            articles = [base64.b64decode(row["article"]["b64"]) for row in rows]
            status, body = refuse(request) or (200, {"predictions": last_word(articles, rows[0])})
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http://user:secret@127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def test_a_server_gets_the_smallest_signature_that_takes_the_options():
    seen = []
    with serving(seen.append) as url:
        remote = Summarizer.load(url)
        for options in ({"words": None}, {"beam_size": 1}, {"words": np.int64(9)}):
            remote.summarize("a", **options)
        both = Summarizer.load(url, ["decode.beam_size=2", "decode.max_length=7"])
        assert next(both.results("  a b", sentences=2, beam_size=3)).spans == [(4, 5)]
    rows = [request["instances"][0] for request in seen]
    asked = [{k: v for k, v in row.items() if k != "article" and v != -1} for row in rows]
    assert list(zip([r["signature_name"] for r in seen], map(len, rows), asked, strict=True)) == [
        ("serving_default", 1, {}),
        ("with_options", 6, {"beam_size": 1}),
        ("with_length", 3, {"words": 9}),
        ("with_all_options", 8, {"sentences": 2, "beam_size": 3, "max_length": 7}),
    ]


@pytest.mark.parametrize("status", [400, 413, 429, 503, 504])
def test_a_request_that_is_too_large_is_halved(status):
    refusal = status, {"error": "Task size 32 is larger than maximum input batch size 4"}
    words = list(map(str, range(40)))
    with serving(lambda request: len(request["instances"]) > 4 and refusal) as url:
        assert Summarizer.load(url).summarize([f"a {word}" for word in words]) == words


def test_a_busy_server_is_tried_until_the_timeout():
    refusals = [(status, {}) for status in (429, 503, 504)]
    with serving(lambda _: refusals and refusals.pop()) as url:
        assert Summarizer.load(url).summarize("a b") == "b" and not refusals
    with serving(lambda _: (429, {})) as url, pytest.raises(ServerError, match="answered 429"):
        Summarizer.load(url, timeout=0.5).summarize("a")


def test_the_client_names_what_went_wrong():
    with serving(lambda _: (200, {"predictions": [1]})) as url:
        with pytest.raises(ServerError, match="not that of a cbsum export") as error:
            Summarizer.load(url).summarize("a")
        assert "secret" not in str(error.value)
        with pytest.raises(InputError, match=r"not decode\.ban_unknown"):
            Summarizer.load(url, ["decode.ban_unknown=true"])
    unknown = 400, {"error": 'Serving signature name: "with_length" not found in signature def'}
    with serving(lambda _: unknown) as url, pytest.raises(ServerError, match="earlier release"):
        Summarizer.load(url).summarize("a", sentences=1)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        remote = Summarizer.load(f"http://127.0.0.1:{silent.getsockname()[1]}", timeout=0.2)
        with pytest.raises(ServerError, match="cannot reach the server: Connection refused"):
            remote.summarize("a")
        silent.listen()
        with pytest.raises(ServerError, match=r"no reply within 0\.2 seconds"):
            remote.summarize("a")
