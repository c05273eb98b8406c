"""Loads `cbsum serve` on loopback, and prints its throughput, its mistakes and its memory as JSON.

After one client and then 16, there come 32, with bad requests among the good ones and a second
version of the model halfway. The exit status is 1 if any request got a wrong answer.
"""

import argparse
import collections
import itertools
import json
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import psutil
import requests

from data_pipeline.readers import Wanted, read_rows

COMMAND = [sys.executable, "-m", "cbsum_tf"]
BAD = [(b'{"instances": [', 400), (b'{"instances": [1]}', 400), (b" " * 5 * 2**20, 413)]


class Clients:
    """Posts the articles to a model's route."""

    def __init__(self, model: str, articles: list[str]) -> None:
        self._model = model
        self._bodies = [json.dumps({"instances": [article]}).encode() for article in articles]

    def ask(self, body: bytes) -> int | str:
        """The summary, or else the status."""
        reply = requests.post(f"{self._model}:predict", data=body, timeout=120)
        return reply.json()["predictions"][0]["summary"] if reply.ok else reply.status_code

    def alone(self) -> dict[bytes, int | str]:
        """The answer to each good body, with no other request under way."""
        return {body: self.ask(body) for body in self._bodies}

    def version(self) -> str:
        """The version that is being served."""
        return requests.get(self._model, timeout=120).json()["model_version_status"][0]["version"]

    def run(
        self, count: int, seconds: float, bad_share: float, meanwhile: Callable[[], None]
    ) -> list[tuple[bytes, int | str, float, float]]:
        """Each request's body and answer, and when it began and ended."""
        end = time.monotonic() + seconds

        def client(seed: int) -> list[tuple[bytes, int | str, float, float]]:
            generator, made = random.Random(seed), []
            while (start := time.monotonic()) < end:
                is_bad = generator.random() < bad_share
                body = generator.choice(BAD)[0] if is_bad else generator.choice(self._bodies)
                made.append((body, self.ask(body), start, time.monotonic()))
            return made

        with ThreadPoolExecutor(count) as pool:
            results = pool.map(client, range(count))
            while time.monotonic() < end:
                meanwhile()
                time.sleep(0.25)
            return [request for made in results for request in made]


def measure(clients: Clients, folder: Path, pid: int, seconds: float) -> dict[str, Any]:
    """The figures of all three loads."""
    first, report = clients.alone(), {}
    for count in (1, 16):
        made = clients.run(count, seconds / 4, 0, lambda: None)
        report[f"{count}_clients"] = {
            "per_second": len(made) / (max(m[3] for m in made) - min(m[2] for m in made)),
            "median_seconds": statistics.median(m[3] - m[2] for m in made),
        }

    start, memory, moments = time.monotonic(), [], {}

    def watch() -> None:
        memory.append(psutil.Process(pid).memory_info().rss / 1e6)
        if "offered" not in moments and time.monotonic() > start + seconds / 2:
            moments["offered"] = time.monotonic()
            (folder / "next/1").rename(folder / "served/2")
        if "served" not in moments and clients.version() == "2":
            moments["served"] = time.monotonic()

    made = clients.run(32, seconds, 0.1, watch)
    deadline = time.monotonic() + 120
    while clients.version() != "2":
        if time.monotonic() > deadline:
            sys.exit("the server did not change to version 2")
        time.sleep(0.25)
    second, outcomes = clients.alone(), collections.Counter[str]()
    for body, answer, began, ended in made:
        if body not in first:
            outcomes[f"refused with {answer}" if (body, answer) in BAD else "wrong"] += 1
        elif answer == first[body] and began < moments.get("served", ended):
            outcomes["as version 1"] += 1
        else:
            is_second = answer == second[body] and ended > moments["offered"]
            outcomes["as version 2" if is_second else "wrong"] += 1
    sixths = [memory[n * len(memory) // 6 : (n + 1) * len(memory) // 6] for n in range(6)]
    report["32_clients"] = {"wrong": 0, **outcomes, "peak_mb": [round(max(s)) for s in sixths]}
    return report


def main() -> None:
    """Runs the script."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a run or an export")
    parser.add_argument("articles", help="a file of articles, of which 64 are used")
    parser.add_argument("--seconds", type=float, default=60, help="of the 32 clients (default 60)")
    flags = parser.parse_args()
    rows = itertools.islice(read_rows(flags.articles, None, Wanted.ARTICLES), 64)
    articles = [row.article for row in rows]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # The second version writes less, so that an answer shows which one gave it.
        for output, settings in (("served", []), ("next", ["--set=decode.max_length=10"])):
            export = [*COMMAND, "export", flags.model, "--output", str(folder / output), *settings]
            subprocess.run(export, check=True, stdout=subprocess.DEVNULL)
        serve = [*COMMAND, "serve", "--model", str(folder / "served"), "--port=0"]
        with subprocess.Popen(serve, stderr=subprocess.PIPE, text=True) as server:
            try:
                line = server.stderr.readline() if server.stderr else ""
                url = re.search(r"http://\S+", line) or sys.exit(line)
                clients = Clients(f"{url[0]}v1/models/cbsum", articles)
                report = measure(clients, folder, server.pid, flags.seconds)
            finally:
                server.kill()
    print(json.dumps(report, indent=2))
    sys.exit(report["32_clients"]["wrong"] > 0)


if __name__ == "__main__":
    main()
