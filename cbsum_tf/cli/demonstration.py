"""`demo`: the bundled model, and the whole path from pairs to summaries on a generated corpus."""

import logging
import os
from pathlib import Path
from typing import Any

from cbsum_tf.cli.demo_corpus import generate_pairs
from cbsum_tf.inference.exporter import export
from cbsum_tf.inference.output import save
from cbsum_tf.inference.summarizer import Summarizer
from cbsum_tf.metrics.rouge import mean_rouge
from cbsum_tf.training.recipe import train
from data_pipeline.preparation.prepare import prepare

SAMPLE = Path(__file__).parents[1] / "sample_article.txt"  # model-written; the event is made up

_log = logging.getLogger(__name__)


def demo(
    output: str | os.PathLike[str] = "cbsum-demo", *, progress: bool = False
) -> dict[str, Any]:
    """Summarises a sample with the bundled model, and then makes a model in the folder `output`.

    Returns:
        The `sample_summary`, the new `export`'s path, its ROUGE on `count` new articles, and a few
        `examples` of those.
    """
    article = SAMPLE.read_text(encoding="utf-8")
    sample_summary = Summarizer.load().summarize(article)
    _log.info("A model-written article:\n\n%s", article)
    _log.info("The bundled model's summary, by `cbsum summarize`:\n\n%s\n", sample_summary)
    _log.info("Now a new model learns a toy task.")

    folder = Path(output)
    pairs, data, run = folder / "shipping-news.jsonl", folder / "data", folder / "run"
    save(generate_pairs(4000, seed=0), pairs, "jsonl")
    _log.info("1/4  cbsum prepare --train %s --output %s", pairs, data)
    prepare(pairs, data)
    _log.info("2/4  cbsum train --config tiny --data %s --output %s", data, run)
    train("tiny", data, run, progress=progress)
    _log.info("3/4  cbsum export %s --output %s", run, folder / "export")
    version = export(run, folder / "export")
    _log.info("4/4  cbsum summarize --model %s, on articles with new names", folder / "export")
    unseen = list(generate_pairs(100, seed=1))
    summaries = Summarizer.load(version).summarize(pair["article"] for pair in unseen)
    results = list(zip(unseen, summaries, strict=True))
    return {
        "sample_summary": sample_summary,
        "export": str(version),
        **mean_rouge((summary, [pair["summary"]]) for pair, summary in results),
        "examples": [{"article": pair["article"], "summary": text} for pair, text in results[:3]],
    }
