"""`score` and `compare`: the metrics of summaries that are already written."""

from typing import Any

from cbsum_tf.metrics import significance
from cbsum_tf.metrics.matching import match
from cbsum_tf.metrics.scorer import Scorer
from data_pipeline.readers import Paths, ReadOptions


def score(
    predictions: Paths,
    references: Paths,
    *,
    split: str | None = None,
    rouge: str = "google",
    meteor: bool = False,
    overlap: bool = False,
    read_options: ReadOptions | None = None,
) -> dict[str, Any]:
    """Returns the `count`, each metric from 0 to 100, their `intervals` and the `settings`.

    Args:
        predictions: rows with `id` and `summary`, as `summarize` writes them.
        references: rows with the same ids, or a prepared folder.
        split: the split of a prepared folder; by default `validation`.
        rouge: `google` for rouge-score's figure, or `paper` for that of ROUGE-1.5.5.
        meteor: add METEOR.
        overlap: score the ids that both sides have, where otherwise they must match.
        read_options: how to read the references.
    """
    scorer = Scorer(rouge, meteor)
    rows, (summaries,) = match(
        [predictions], references, split=split, overlap=overlap, options=read_options
    )
    scores = scorer.score(summaries, [row.references for row in rows])
    return {"count": len(rows), **scores.report(), "settings": scorer.settings}


def compare(
    first: Paths,
    second: Paths,
    references: Paths,
    *,
    split: str | None = None,
    rouge: str = "google",
    meteor: bool = False,
    overlap: bool = False,
    read_options: ReadOptions | None = None,
) -> dict[str, Any]:
    """Scores two systems, `first` and `second`, and gives a paired bootstrap test of each metric.

    Each of the `tests` has the `difference` (first less second), its `interval` and its two-sided
    `p`. METEOR's is on the mean of the summaries' own scores. The arguments are those of `score`.
    """
    scorer = Scorer(rouge, meteor)
    rows, systems = match(
        [first, second], references, split=split, overlap=overlap, options=read_options
    )
    one, other = (
        scorer.score(summaries, [row.references for row in rows]) for summaries in systems
    )
    return {
        "count": len(rows),
        "first": one.report(),
        "second": other.report(),
        "tests": {
            name: significance.paired_test(one.each[name], other.each[name]) for name in one.each
        },
        "settings": f"{scorer.settings} Paired tests from {significance.TEST_RESAMPLES:,}.",
    }
