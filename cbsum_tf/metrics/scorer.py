"""All metrics of one system's summaries."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from cbsum_tf.metrics import significance
from cbsum_tf.metrics.meteor import Meteor
from cbsum_tf.metrics.rouge import NAMES, Rouge


class Scores(NamedTuple):
    """A system's scores by metric: overall, and for each summary."""

    overall: dict[str, float]
    each: dict[str, np.ndarray]

    def report(self) -> dict[str, Any]:
        """The overall scores, and the `intervals` of those that are means."""
        intervals = {name: significance.interval(self.each[name]) for name in NAMES}
        return {**self.overall, "intervals": intervals}


class Scorer:
    """ROUGE in the variant `google` or `paper`, and METEOR if asked."""

    def __init__(self, rouge: str, meteor: bool) -> None:
        self.rouge = Rouge(rouge)
        self._meteor = Meteor() if meteor else None
        self.settings = " ".join(
            [
                *(metric.settings for metric in (self.rouge, self._meteor) if metric),
                f"95% intervals from {significance.INTERVAL_RESAMPLES:,} bootstrap resamples.",
            ]
        )

    def score(self, summaries: Sequence[str], references: Sequence[Sequence[str]]) -> Scores:
        """Scores each summary against its references."""
        rows = [self.rouge.score(*pair) for pair in zip(summaries, references, strict=True)]
        each = dict(zip(NAMES, np.array(rows).T, strict=True))
        overall = {name: float(values.mean()) for name, values in each.items()}
        if self._meteor:
            overall["meteor"], values = self._meteor.score(summaries, references)
            each["meteor"] = np.array(values)
        return Scores(overall, each)
