"""One function for each kind of job. A measure returns `figures`, and `each` article's value."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cbsum_tf.analysis import memory as memory_test
from cbsum_tf.analysis import saliency as saliency_test
from cbsum_tf.analysis.text import count_units
from cbsum_tf.config.loading import load_config
from cbsum_tf.inference.output import save
from cbsum_tf.inference.summarizer import Summarizer
from cbsum_tf.metrics.matching import read_predictions
from cbsum_tf.metrics.scorer import Scorer
from cbsum_tf.metrics.significance import pooled_share
from cbsum_tf.storage.run_folder import RunFolder
from cbsum_tf.storage.stored_model import load_model
from cbsum_tf.training import recipe
from cbsum_tf.training.run_log import read_scalars
from data_pipeline import InputError
from data_pipeline.atomic import atomic_folder, write_text
from data_pipeline.inputs import evenly_spread, read_pairs
from data_pipeline.readers import Row

Result = dict[str, Any]


class Places(NamedTuple):
    """The paths that a job may use."""

    data: str
    inputs: dict[str, list[str]]
    product: str
    file: str | None


def train(
    places: Places, changes: dict[str, Any], start: str | None = None, encoder: str | None = None
) -> Result:
    """Trains one phase, in a copy of the run that has the earlier ones."""
    finished = Path(places.product)
    run = finished if finished.exists() else finished.with_name(f"{finished.name}.unfinished")
    if start and not run.exists():
        with atomic_folder(run) as copy:
            shutil.copytree(start, copy, dirs_exist_ok=True)
    folder = RunFolder(run)
    if folder.checkpoints():  # a run keeps the path that it started with, though its study moves
        encoder = folder.description()[0].train.encoder_from
    config = load_config(changes, {"train.encoder_from": encoder} if encoder else {})
    recipe.train(config, places.data, run)
    run.rename(finished)

    newest = RunFolder(finished).newest()
    assert newest is not None
    progress = newest.progress
    rows = (row for row in read_scalars(finished) if row["split"] == "validation")
    return {
        "seconds": round(progress.phase_seconds),
        "phase": progress.phase,
        "steps": progress.phase_step,
        "skipped_steps": progress.skipped_steps,
        "best_step": progress.best[progress.phase]["step"],
        "parameters": sum(weight.size for weight in newest.weights.values()),
        "curve": [
            {name: row[name] and round(row[name], 4) for name in ("step", "pointer_loss", "rougeL")}
            for row in rows
            if row["phase"] == progress.phase
        ],
    }


def decode(
    places: Places,
    model: str,
    changes: dict[str, Any],
    articles: str,
    most: int | None,
    meteor: bool,
) -> Result:
    """Summarises a set of articles, and scores the summaries."""
    rows = _rows(places, articles, most)
    trained, wanted = load_model(model).config.decode.as_dict(), load_config(changes).decode
    # The run may have validated with other settings. Its length limits, which come from the data,
    # stay where the study sets none.
    settings = {
        f"decode.{name}": value
        for name, value in wanted.as_dict().items()
        if value != trained[name] and not (name in ("min_length", "max_length") and value is None)
    }
    summaries = Summarizer.load(model, settings).summarize(row.article for row in rows)
    return _scored(places, rows, summaries, meteor)


def score(places: Places, articles: str, most: int | None, meteor: bool) -> Result:
    """Scores another system's summaries of a set of articles."""
    rows, found = _rows(places, articles, most), read_predictions(str(places.file))
    if missing := [row.id for row in rows if row.id not in found]:
        raise InputError(
            f"{places.file}: lacks {len(missing):,} of the {len(rows):,} {articles} articles, such "
            f"as the id {missing[0]!r}"
        )
    return _scored(places, rows, [found[row.id] for row in rows], meteor)


def memory(places: Places, model: str, most: int | None) -> Result:
    """Measures memory similarity, on the state that the decoders start from."""
    rows = _rows(places, "validation", most)
    matched, mismatched = memory_test.similarities(model, rows)["reduced"]
    return _measured({"similarity": matched, "margin": matched - mismatched}, digits=3)


def text(places: Places, summaries: str, most: int | None) -> Result:
    """Measures length, repetition and novel n-grams."""
    articles = [row.article for row in _rows(places, "test", most)]
    lengths, counts = count_units(list(read_predictions(summaries).values()), articles)
    shares = {" ".join(unit): 100 * pooled_share(*pair) for unit, pair in counts.items()}
    return _measured({"tokens": lengths, **shares}, digits=1)


def keywords(places: Places, kind: str, most: int | None) -> Result:
    """Finds the keywords of each test article, for all systems."""
    rows, figures = _rows(places, "test", most), None
    found: Mapping[str, Any]
    if kind == "cloze":
        found = saliency_test.cloze_keywords(places.inputs["questions"], {row.id for row in rows})
    else:
        tagged, figures = saliency_test.classified_keywords(places.inputs["squad"], rows)
        found = {row.id: words for row, words in zip(rows, tagged, strict=True)}
    write_text(Path(places.product), json.dumps({key: sorted(found[key]) for key in sorted(found)}))
    return {"count": len(found), "f1_on_squad": figures}


def saliency(places: Places, summaries: str, keys: str) -> Result:
    """Measures the percentage of the keywords that a system's summaries contain."""
    written, wanted = read_predictions(summaries), json.loads(Path(keys).read_bytes())
    counts = saliency_test.count_keywords((written[key], wanted[key]) for key in wanted)
    return _measured({"saliency": 100 * pooled_share(*counts)}, digits=1)


def _rows(places: Places, articles: str, most: int | None) -> list[Row]:
    rows, _ = (
        read_pairs(places.inputs["duc"]) if articles == "duc" else read_pairs(places.data, articles)
    )
    return list(evenly_spread(rows, len(rows), most))


def _scored(places: Places, rows: list[Row], summaries: list[str], meteor: bool) -> Result:
    pairs = zip(rows, summaries, strict=True)
    save(({"id": row.id, "summary": text} for row, text in pairs), Path(places.product), "jsonl")
    scores = Scorer("paper", meteor).score(summaries, [row.references for row in rows])
    return _measured(scores.each, digits=2) | {"figures": scores.overall}


def _measured(each: Mapping[str, np.ndarray], digits: int) -> Result:
    return {
        "count": len(next(iter(each.values()))),
        "figures": {name: float(values.mean()) for name, values in each.items()},
        "each": {name: values.round(digits).tolist() for name, values in each.items()},
    }
