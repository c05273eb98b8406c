"""What `cbsum serve` and the remote client do beyond the shared REST interface."""

import http.client
import json
import shutil
import signal
import socket
import subprocess
import sys

import psutil
import pytest
import requests

from cbsum_tf import Summarizer
from cbsum_tf.cli.demo_corpus import generate_pairs
from cbsum_tf.serving.versions import Version
from cbsum_tf.storage.export_folder import find_version, model_path
from tests.servers import cbsum_serve, wait_for
from tests.support import environment

ARTICLES = [pair["article"] for pair in generate_pairs(12, seed=8)]


def post(server, **arguments):
    return requests.post(f"{server.model}:predict", timeout=60, **arguments)


def begun(server, length):
    """A request of which only the headers have been sent."""
    connection = http.client.HTTPConnection(server.url.removeprefix("http://"), timeout=60)
    connection.putrequest("POST", "/v1/models/cbsum:predict")
    connection.putheader("Content-Length", length)
    connection.endheaders()
    return connection


def test_the_command_summarises_through_a_server_without_tensorflow(server, summarizer):
    command = [sys.executable, "-X", "importtime", "-m", "cbsum_tf", "summarize", "--verbose"]
    done = subprocess.run(
        [*command, "--model", server.url],
        input=ARTICLES[0],
        capture_output=True,
        text=True,
        env=environment(),
    )
    assert done.stdout == summarizer.summarize(ARTICLES[0]) + "\n"
    assert "requests" in done.stderr and "tensorflow" not in done.stderr


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ({"json": {"inputs": "A bare string."}}, 200),
        ({"json": {"inputs": []}}, 200),
        ({"data": b'{"instances": ["caf\xe9"]}'}, 200),
        ({"json": {"instances": [["a"]]}}, 400),
        ({"data": b"[" * 5000}, 400),
        ({"data": b'{"instances": [%s]}' % (b"9" * 5000)}, 400),
        ({"data": b"not gzip", "headers": {"Content-Encoding": "gzip"}}, 400),
        ({"data": iter([b" " * 2**20] * 5)}, 413),  # in chunks, so with no length to go by
        ({"json": {"instances": ["a"] * 257}}, 413),
        ({"json": {"inputs": ["a"]}, "headers": {"Host": "site.example"}}, 403),
        ({"json": {"inputs": ["a"]}, "headers": {"Origin": "https://site.example"}}, 403),
    ],
)
def test_odd_requests_get_their_status(server, arguments, status):
    assert post(server, **arguments).status_code == status


def test_long_articles_and_traces_take_up_more_of_a_batch():
    version = Version(find_version(model_path("bundled")), 1)
    short, long = {"article": b"a"}, {"article": b"a" * 2**19}
    assert version.cost("with_length", short) == 1 / 32
    assert version.cost("with_length", long) == 1 / 2
    assert version.cost("explain", short) > 1 / 8
    assert version.warm_signatures == {"serving_default"}


def test_a_large_body_is_refused_before_it_is_sent(server):
    reply = begun(server, 4 * 2**20 + 1).getresponse()
    assert (reply.status, json.load(reply)) == (413, {"error": "the body is over 4,194,304 bytes"})


@pytest.mark.skipif(sys.platform != "linux", reason="reads the process's memory maps")
def test_an_export_is_served_without_importing_tensorflow(server):
    maps = "".join(entry.path for entry in psutil.Process(server.process.pid).memory_maps())
    assert "libtensorflow_cc" in maps and "_pywrap_tensorflow_internal" not in maps


def test_a_server_follows_its_folder_and_finishes_its_work(export, summarizer, tmp_path):
    shutil.copytree(export, tmp_path / "1")
    expected = summarizer.summarize(ARTICLES)

    def version():
        return requests.get(server.model, timeout=60).json()["model_version_status"][0]["version"]

    with cbsum_serve("--model", tmp_path, "--max-queue=4", "--max-body-bytes=2000") as server:
        remote = Summarizer.load(server.url)  # it splits what is too much for those bounds
        broken = shutil.copytree(export, tmp_path / "copying")
        (broken / "saved_model.pb").write_bytes(b"half")
        broken = broken.rename(tmp_path / "2")
        wait_for(lambda: "version 2 is not served" in server.log.read_text())
        assert (version(), remote.summarize(ARTICLES)) == ("1", expected)

        shutil.copy(export / "saved_model.pb", broken)
        wait_for(lambda: remote.summarize(ARTICLES[0]) == expected[0] and version() == "2")

        body = json.dumps({"instances": ARTICLES[:4]}).encode()
        connection = begun(server, len(body))
        version()  # by now the server has read those headers
        server.process.send_signal(signal.SIGTERM)

        def is_closed():
            with socket.socket() as probe:
                return probe.connect_ex((connection.host, connection.port))

        wait_for(is_closed)
        connection.send(body)
        rows = json.load(connection.getresponse())["predictions"]
        assert [row["summary"] for row in rows] == expected[:4]
        assert server.process.wait(60) == 0
        assert "Traceback" not in server.log.read_text()


def test_what_cannot_be_served_is_named(call, export, server, tmp_path):
    (tmp_path / "3").mkdir()
    for flags, message in [
        (["--model", tmp_path], "has no version that can be served"),
        (["--model", tmp_path / "none"], "does not exist"),
        (["--model", server.url], "only `summarize` and `evaluate` can use a server"),
        (["--model", export, "--name", "a/b"], "--name must be"),
        (["--model", export, "--max-queue", "0"], "--max-queue must be at least 1"),
        (["--model", export, "--allow-host", "http://a/"], "--allow-host takes a name"),
        (["--model", export, "--port", server.url.rpartition(":")[2]], "already in use"),
    ]:
        status, _, messages = call("serve", *flags)
        assert status == 2 and message in messages
