"""Times a checkout's bundled model in four ways, so that two commits can be compared.

It prints JSON: `cbsum summarize FILE` as a whole process, one article once the model is loaded,
articles in bulk, and `cbsum serve` with 16 clients. It uses only the checkout's public interface.
"""

import argparse
import http.client
import itertools
import json
import lzma
import os
import re
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

ARTICLES, CLIENTS, SERVE_SECONDS = 256, 16, 5.0
# The settings that the command makes for itself; see docs/performance.md.
SPEED_SETTINGS = {
    "MALLOC_ARENA_MAX": "1",
    "MALLOC_MMAP_THRESHOLD_": str(2**30),
    "MALLOC_TRIM_THRESHOLD_": str(2**31 - 1),
    "TF_ENABLE_ONEDNN_OPTS": "1",
}
LOADED = """
import json, statistics, sys, time
from cbsum_tf import Summarizer

def seconds(texts):
    start = time.perf_counter()
    summarizer.summarize(texts)
    return time.perf_counter() - start

articles, summarizer = json.load(sys.stdin), Summarizer.load()
seconds(articles[:32])
print(json.dumps({
    "one_article_seconds": statistics.median(map(seconds, articles[:25])),
    "bulk_per_second": len(articles) / seconds(articles),
}))
"""


def python(checkout: Path, *arguments: str, **variables: str) -> dict[str, Any]:
    """The arguments of `subprocess.run` for Python with the checkout's code."""
    environment = os.environ | variables | {"PYTHONPATH": str(checkout)}
    return {"args": [sys.executable, *arguments], "cwd": checkout, "env": environment, "text": True}


def time_command(checkout: Path, article: str) -> dict[str, float]:
    """The best of three runs, or of two if they are slow. No other child may have run yet."""
    times: list[float] = []
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", suffix=".txt") as file:
        file.write(article)
        file.flush()
        command = python(checkout, "-m", "cbsum_tf", "summarize", file.name)
        while len(times) < 2 + (sum(times) < 10):
            start = time.perf_counter()
            subprocess.run(**command, check=True, capture_output=True)
            times.append(time.perf_counter() - start)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    unit = 1 if sys.platform == "darwin" else 1024
    return {"command_seconds": min(times), "command_peak_mb": peak * unit / 1e6}


def time_loaded(checkout: Path, articles: list[str]) -> dict[str, float]:
    """The median time of one article, and the rate in bulk."""
    command = python(checkout, "-c", LOADED, **SPEED_SETTINGS)
    done = subprocess.run(**command, input=json.dumps(articles), check=True, capture_output=True)
    return json.loads(done.stdout)


def time_server(checkout: Path, articles: list[str]) -> dict[str, float]:
    """The rate and the median wait of clients that each send one article after another."""
    bodies = itertools.cycle([json.dumps({"instances": [text]}).encode() for text in articles])

    def client(address: str, seconds: float) -> list[float]:
        connection, waits = http.client.HTTPConnection(address, timeout=120), []
        end = time.perf_counter() + seconds
        while (start := time.perf_counter()) < end:
            connection.request("POST", "/v1/models/cbsum:predict", next(bodies))
            reply = connection.getresponse()
            if b'"summary"' not in reply.read():
                sys.exit(f"the server answered {reply.status}")
            waits.append(time.perf_counter() - start)
        connection.close()
        return waits

    command = python(checkout, "-m", "cbsum_tf", "serve", "--port=0")
    with subprocess.Popen(**command, stderr=subprocess.PIPE) as server:
        try:
            found = (re.search(r"http://([^/]+)/", line) for line in server.stderr or ())
            address = (next(filter(None, found), None) or sys.exit("the server did not start"))[1]
            client(address, 4.0)  # the server may still be warming up its other signatures
            with ThreadPoolExecutor(CLIENTS) as pool:
                start = time.perf_counter()
                each = list(pool.map(client, [address] * CLIENTS, [SERVE_SECONDS] * CLIENTS))
                taken = time.perf_counter() - start
        finally:
            server.kill()
    waits = list(itertools.chain.from_iterable(each))
    return {"serve_per_second": len(waits) / taken, "serve_wait_seconds": statistics.median(waits)}


def main() -> None:
    """Runs the script."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="the root of a checkout of cbsum")
    parser.add_argument("articles", type=Path, help="a .jsonl or .jsonl.xz file with `article`s")
    flags = parser.parse_args()
    checkout, opener = (
        flags.checkout.resolve(),
        lzma.open if flags.articles.suffix == ".xz" else open,
    )
    with opener(flags.articles, "rt", encoding="utf-8") as file:
        articles = [json.loads(line)["article"] for line in itertools.islice(file, ARTICLES)]
    figures = time_command(checkout, articles[0])
    figures |= time_loaded(checkout, articles) | time_server(checkout, articles)
    print(json.dumps({name: float(f"{value:.3g}") for name, value in figures.items()}, indent=2))


if __name__ == "__main__":
    main()
