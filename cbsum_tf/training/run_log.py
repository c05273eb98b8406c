"""Logs a run's metrics to TensorBoard and to `metrics.jsonl`."""

import contextlib
import json
import math
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import tensorflow as tf

from cbsum_tf.config.settings import PHASES
from cbsum_tf.storage.checkpoints import Progress
from data_pipeline.atomic import write_text
from data_pipeline.preparation.write_errors import write_errors

_SCALARS_NAME = "metrics.jsonl"


def read_scalars(folder: Path) -> list[dict[str, Any]]:
    """Returns the rows that a run has logged."""
    path, rows = folder / _SCALARS_NAME, []
    for line in path.read_bytes().splitlines() if path.exists() else ():
        with contextlib.suppress(ValueError):  # a killed run may leave half a line
            rows.append(json.loads(line))
    return rows


class RunLog:
    """Writes `metrics.jsonl` and `tensorboard/`. Rows later than `resumed_at` are dropped."""

    def __init__(self, folder: Path, resumed_at: Progress | None) -> None:
        self._path = folder / _SCALARS_NAME
        last = (resumed_at.step, PHASES.index(resumed_at.phase)) if resumed_at else (-1, 0)
        kept = (r for r in read_scalars(folder) if (r["step"], PHASES.index(r["phase"])) <= last)
        write_text(self._path, "".join(json.dumps(row) + "\n" for row in kept))
        self._events = folder / "tensorboard"
        with write_errors(self._events):
            self._writer = tf.summary.create_file_writer(str(self._events))

    def scalars(self, split: str, phase: str, step: int, values: Mapping[str, float]) -> None:
        """Logs one row of `train` or `validation` figures."""
        numbers = {name: value if math.isfinite(value) else None for name, value in values.items()}
        with write_errors(self._path), self._path.open("a", encoding="utf-8") as file:
            file.write(json.dumps({"step": step, "phase": phase, "split": split, **numbers}) + "\n")
        with self._writing(step):
            for name, value in values.items():
                tf.summary.scalar(f"{split}/{name}", value)

    def examples(self, step: int, pairs: Sequence[tuple[str, str]]) -> None:
        """Logs summaries beside their references."""
        with self._writing(step):
            for number, (summary, reference) in enumerate(pairs, 1):
                # TensorBoard renders Markdown, in which indented text stays text.
                text = f"Summary:\n{summary}\n\nReference:\n{reference}"
                tf.summary.text(f"examples/{number}", textwrap.indent(text, "    "))

    def close(self) -> None:
        """Closes the event file. All was flushed before, so a failure here loses nothing."""
        with contextlib.suppress(tf.errors.OpError):
            self._writer.close()

    @contextlib.contextmanager
    def _writing(self, step: int) -> Iterator[None]:
        with write_errors(self._events), self._writer.as_default(step=step):
            yield
            self._writer.flush()
