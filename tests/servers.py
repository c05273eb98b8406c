"""Servers on loopback, each in a process of its own."""

import contextlib
import re
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import requests

from tests.support import COMMAND, ROOT, started


class Server(NamedTuple):
    url: str
    process: subprocess.Popen
    log: Path

    @property
    def model(self):
        return f"{self.url}/v1/models/cbsum"


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.1)
    return found


@contextlib.contextmanager
def _running(command, find_url):
    with tempfile.NamedTemporaryFile() as file, started(command, stderr=file) as process:
        log = Path(file.name)

        def ready():
            assert process.poll() is None, log.read_text()
            return find_url(log.read_text())

        yield Server(wait_for(ready), process, log)


def cbsum_serve(*flags):
    def find_url(log):
        return "".join(re.findall(r"Serving version \d+ at (http://127.0.0.1:\d+)/", log))

    return _running([*COMMAND, "serve", "--port=0", *flags], find_url)


def tensorboard(folder):
    def find_url(log):
        return "".join(re.findall(r"TensorBoard 2\S+ at (http://127.0.0.1:\d+)/", log))

    flags = [f"--logdir={folder}", "--load_fast=false", "--host=127.0.0.1", "--port=0"]
    return _running([sys.executable, "-m", "tensorboard.main", *flags], find_url)


def tensorflow_model_server(folder):
    with socket.socket() as first, socket.socket() as second:
        for each in (first, second):
            each.bind(("127.0.0.1", 0))
        port, grpc_port = (each.getsockname()[1] for each in (first, second))
    url = f"http://127.0.0.1:{port}"

    def find_url(_):
        with contextlib.suppress(requests.ConnectionError):
            return "AVAILABLE" in requests.get(f"{url}/v1/models/cbsum", timeout=9).text and url

    flags = [f"--rest_api_port={port}", f"--port={grpc_port}", "--model_name=cbsum"]
    flags += [f"--model_base_path={folder}", "--enable_batching"]
    flags += [f"--batching_parameters_file={ROOT / 'deploy/batching.config'}"]
    return _running(["tensorflow_model_server", *flags], find_url)
