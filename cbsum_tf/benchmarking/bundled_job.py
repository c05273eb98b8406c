"""Times the bundled model as users run it: a whole command, one article, and many."""

import itertools
import random
import resource
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np

from cbsum_tf.benchmarking import machine
from cbsum_tf.benchmarking.floors import Floors
from cbsum_tf.config.defaults import ARTICLES_PER_CALL, BUNDLED
from cbsum_tf.inference import session
from cbsum_tf.inference.summarizer import OK, Summarizer
from cbsum_tf.storage import export_folder
from data_pipeline import InputError
from data_pipeline.readers import ReadOptions, Wanted, read_rows
from data_pipeline.text.sentences import body_sentences

_ARTICLES = 512
_GENERATED_SENTENCES = 18  # about 400 words
_SAMPLE = Path(__file__).parents[1] / "sample_article.txt"


def time_bundled(files: list[str], options: ReadOptions, folder: Path, runs: int) -> dict[str, Any]:
    """The figures of `bundled-cold`, `bundled-alone` and `bundled-bulk`, in seconds an article."""
    articles = _read(files, options) if files else _generated()
    (folder / "article.txt").write_text(articles[0], encoding="utf-8")
    # These come first, since a child's peak memory starts from its parent's.
    command = _process_seconds(runs, "-m", "cbsum_tf", "summarize", str(folder / "article.txt"))
    command_peak = machine.peak_gb(resource.RUSAGE_CHILDREN)
    load = f"import ctypes; ctypes.CDLL({session.library_path()!r})"
    library = _process_seconds(runs, "-c", load)

    summarizer = Summarizer.load()
    # An article that is refused costs almost nothing, and would flatter the figures.
    statuses = [result.status for result in summarizer.results(articles)]
    articles = [text for text, status in zip(articles, statuses, strict=True) if status == OK]
    if not articles:
        raise InputError(f"{', '.join(files)}: no article gets a summary: {statuses[0]}")
    singles = articles[: 2 * ARTICLES_PER_CALL]
    alone = statistics.fmean(machine.seconds(summarizer.summarize, text) for text in singles)
    bulk = statistics.median(machine.seconds(summarizer.summarize, articles) for _ in range(runs))
    peak = machine.peak_gb()

    versions = export_folder.model_path(BUNDLED)
    config, vocabulary, _ = export_folder.description(
        export_folder.find_version(versions) or versions
    )
    floors, rate = Floors(config.model, len(vocabulary), False), machine.product_rate()
    read_rate = machine.read_rate(floors.selection_bytes)
    bodies = [body_sentences(text) for text in articles]
    words = np.array([sum(len(sentence.split()) for sentence in body) for body in bodies])
    sentences = np.array(list(map(len, bodies)))

    def floor(count: int, per_call: int) -> float:
        operations = floors.selection(words[:count], sentences[:count]) / count
        return max(operations / rate, floors.selection_bytes / per_call / read_rate)

    return {
        f"bundled-{name}": {
            "seconds": seconds,
            "per_second": 1 / seconds,
            "floor_multiple": seconds / least,
            "gflops": rate / 1e9,
            "peak_gb": peak_gb,
        }
        for name, seconds, least, peak_gb in (
            ("cold", command, library + floor(1, 1), command_peak),
            ("alone", alone, floor(len(singles), 1), peak),
            ("bulk", bulk / len(articles), floor(len(articles), ARTICLES_PER_CALL), peak),
        )
    }


def _read(files: list[str], options: ReadOptions) -> list[str]:
    texts = (row.article for row in read_rows(files, options, Wanted.ARTICLES) if row.article)
    articles = list(itertools.islice(texts, _ARTICLES))
    if not articles:
        raise InputError(f"{', '.join(files)}: has no article")
    return articles


def _generated() -> list[str]:
    """Articles of sentences that are drawn from the sample article."""
    generator, sentences = random.Random(0), body_sentences(_SAMPLE.read_text(encoding="utf-8"))
    return [
        "\n\n".join(generator.choices(sentences, k=_GENERATED_SENTENCES)) for _ in range(_ARTICLES)
    ]


def _process_seconds(runs: int, *arguments: str) -> float:
    """The median time of a new Python process, after one that fills the disk's cache."""

    def run() -> None:
        subprocess.run([sys.executable, "-P", *arguments], check=True, stdout=subprocess.DEVNULL)

    return statistics.median([machine.seconds(run) for _ in range(1 + runs)][1:])
