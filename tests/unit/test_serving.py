"""The server's queue, limits and guards, with a stand-in for the model."""

import asyncio
import json
import re
import threading
import tracemalloc
from types import SimpleNamespace

import pytest
import yaml
from aiohttp.test_utils import TestServer as LoopbackServer

from cbsum_tf.config.defaults import DEFAULT_MAX_QUEUE, DEFAULT_TIMEOUT
from cbsum_tf.config.speed_settings import ALLOCATOR
from cbsum_tf.serving import routes
from cbsum_tf.serving.batcher import Batcher
from cbsum_tf.serving.hosts import HostPolicy
from cbsum_tf.serving.page.article import read_upload
from cbsum_tf.serving.protocol import RequestError, parse_request
from data_pipeline import InputError
from tests.support import ROOT

SIGNATURES = {"serving_default": {"article": "string"}}


class Model:
    """Doubles numbers, once it is let go."""

    def __init__(self):
        self.batches, self.go = [], threading.Event()

    def __call__(self, rows):
        self.batches.append(rows)
        assert self.go.wait(60)
        return [2 * row for row in rows]


async def submitted(batcher, model, *requests, cost=1 / 4):
    tasks = [
        asyncio.ensure_future(batcher.submit(key, model, rows, [cost] * len(rows)))
        for key, rows in requests
    ]
    await asyncio.sleep(0.05)
    return tasks


@pytest.mark.parametrize("key", ["explain", "serving_default"])
def test_beside_the_largest_request_a_small_one_is_in_the_second_batch(key):
    async def check():
        model, batcher = Model(), Batcher(DEFAULT_MAX_QUEUE, 1)
        rows = list(range(DEFAULT_MAX_QUEUE))
        tasks = await submitted(batcher, model, ("explain", rows))
        tasks += await submitted(batcher, model, *[(key, [-n]) for n in (1, 2, 3)])
        model.go.set()
        assert await asyncio.gather(*tasks) == [[2 * row for row in rows], [-2], [-4], [-6]]
        assert model.batches[1][:3] == [-1, -2, -3]

    asyncio.run(check())


def test_two_threads_keep_the_order_and_the_first_that_is_free_takes_the_small_request():
    async def check():
        model, batcher = Model(), Batcher(DEFAULT_MAX_QUEUE, 2)
        slow = threading.Event()

        def predict(rows):
            assert rows[0] or slow.wait(60)
            return model(rows)

        (large,) = await submitted(batcher, predict, ("explain", list(range(20))))
        (small,) = await submitted(batcher, predict, ("serving_default", [-1]))
        model.go.set()
        assert await small == [-2] and model.batches[:2] == [[4, 5, 6, 7], [-1]]
        slow.set()
        assert await large == list(range(0, 40, 2))

    asyncio.run(check())


def test_requests_take_turns_and_a_full_queue_refuses_at_once():
    async def check():
        model, batcher = Model(), Batcher(5, 1)
        tasks = await submitted(batcher, model, ("a", [1]))
        waiting = [("a", [5] * 5), ("b", [4]), ("a", [2, 3]), ("a", [6, 7])]
        *others, abandoned = await submitted(batcher, model, *waiting)
        with pytest.raises(RequestError, match="is full") as refusal:
            await batcher.submit("a", model, [8], [0])
        assert refusal.value.status == 503
        abandoned.cancel()
        tasks += others + await submitted(batcher, model, ("b", [9]))
        model.go.set()
        assert await asyncio.gather(*tasks) == [[2], [10] * 5, [8], [4, 6], [18]]
        assert model.batches == [[1], [5, 2, 5, 3], [4, 9], [5] * 3]

    asyncio.run(check())


def test_a_costly_row_runs_alone_and_the_queue_goes_on_after_a_failure():
    async def check():
        model, batcher = Model(), Batcher(2, 1)
        model.go.set()
        with pytest.raises(ZeroDivisionError):
            await batcher.submit("a", lambda rows: 1 / 0, [1, 2], [1, 1])
        assert await batcher.submit("a", model, [1, 2], [4, 0.1]) == [2, 4]
        assert model.batches == [[1], [2]]

    asyncio.run(check())


@pytest.mark.parametrize("row", [b'"a"', b"{}", b"[]", b"1"])
def test_a_million_rows_are_refused_unparsed(row):
    body = b'{"instances": [%s]}' % b",".join([row] * 10**6)
    tracemalloc.start()
    with pytest.raises(RequestError, match="more than the 256 rows") as refusal:
        parse_request(body, SIGNATURES, 256)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert refusal.value.status == 413 and peak < 100_000


def test_signs_inside_an_article_do_not_count_as_rows():
    article = '\\", [{' * 100_000
    request = parse_request(json.dumps({"instances": [article]}).encode(), SIGNATURES, 1)
    assert request.rows == [{"article": article.encode()}]


def test_an_upload_becomes_paragraphs_of_text_within_a_limit():
    content = b"It <b>rained</b> in the\nharbour &amp; town.<h2>What next?</h2>Ferries wait."
    assert read_upload(content, "")["text"].split("\n\n") == [
        "It rained in the harbour & town.",
        "# What next?",
        "Ferries wait.",
    ]
    with pytest.raises(InputError, match=r"log\.txt: has over 50,000 lines"):
        read_upload(b"A line.\n" * 60_000, "log.txt")


def test_a_stalled_upload_gets_408(monkeypatch):
    monkeypatch.setattr(routes, "STALL_SECONDS", 0.1)
    hosts = HostPolicy("127.0.0.1", [])
    application = routes.Routes("cbsum", SimpleNamespace(), hosts, 100, 1).application()

    async def check():
        async with LoopbackServer(application) as server:
            reader, writer = await asyncio.open_connection(server.host, server.port)
            writer.write(b"POST /v1/models/cbsum:predict HTTP/1.1\r\nHost: localhost\r\n")
            writer.write(b"Content-Length: 50\r\n\r\n{")
            header = await asyncio.wait_for(reader.readuntil(b"\r\n\r\n"), 60)
            writer.close()
            assert header.startswith(b"HTTP/1.1 408") and b"Connection: close" in header

    asyncio.run(check())


@pytest.mark.parametrize(
    ("address", "allowed", "host", "origin", "is_answered"),
    [
        ("127.0.0.1", [], "127.0.0.1:8501", None, True),
        ("127.0.0.1", [], "LOCALHOST:8501", "http://localhost:8501", True),
        ("127.0.0.1", [], "[::1]:8501", "http://[::1]:8501", True),
        ("127.0.0.1", [], None, None, True),
        ("127.0.0.1", [], "site.example:8501", "http://site.example:8501", False),
        ("localhost", [], "localhost.site.example", None, False),
        ("127.0.0.1", [], "localhost:8501", "http://localhost:3000", False),
        ("127.0.0.1", [], "localhost:8501", "null", False),
        ("127.0.0.1", ["Proxy.example:443"], "proxy.example", "https://proxy.example", True),
        ("127.0.0.1", ["proxy.example"], "127.0.0.1:8501", "https://proxy.example", True),
        ("0.0.0.0", [], "box.example:8501", "http://box.example:8501", True),
        ("0.0.0.0", [], "box.example:8501", "http://site.example", False),
        ("0.0.0.0", ["proxy.example"], "site.example", None, False),
    ],
)
def test_other_sites_are_refused(address, allowed, host, origin, is_answered):
    policy = HostPolicy(address, allowed)
    if is_answered:
        policy.check(host, origin)
    else:
        with pytest.raises(RequestError, match="see --allow-host"):
            policy.check(host, origin)


def test_both_ways_to_run_the_stock_server_have_the_projects_settings():
    service = yaml.safe_load((ROOT / "deploy/compose.yaml").read_text())["services"]["cbsum"]
    dockerfile = (ROOT / "deploy/Dockerfile").read_text()
    assert f"--rest_api_timeout_in_ms={DEFAULT_TIMEOUT * 1000:.0f}" in service["command"]
    assert re.findall(r'"(--.*?)"', dockerfile) == service["command"]
    assert f"FROM --platform={service['platform']} {service['image']}" in dockerfile
    for name, (_, value) in ALLOCATOR.items():
        assert service["environment"][name] == str(value) and f"{name}={value}" in dockerfile
    assert service["ports"] == ["127.0.0.1:8500:8500", "127.0.0.1:8501:8501"]
