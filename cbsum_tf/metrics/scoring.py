"""`score`, `rouge` and `compare`: the metrics of summaries that are already written."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from cbsum_tf.metrics import significance
from cbsum_tf.metrics.matching import match
from cbsum_tf.metrics.scorer import Scorer
from data_pipeline import InputError
from data_pipeline.readers import Data, ReadOptions, is_frame


def score(
    predictions: Data,
    references: Data,
    *,
    split: str | None = None,
    rouge: str = "google",
    meteor: bool = False,
    overlap: bool = False,
    read_options: ReadOptions | None = None,
) -> dict[str, Any]:
    """Returns the `count`, each metric from 0 to 100, their `intervals` and the `settings`.

    Args:
        predictions: rows with `id` and `summary`, as `summarize` writes them: files, a data frame
            or an iterable of mappings.
        references: rows with the same ids, in any of those forms, or a prepared folder.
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


def rouge(
    predictions: str | Iterable[str],
    references: str | Iterable[str | Sequence[str]],
    *,
    rouge: str = "google",
) -> dict[str, Any]:
    """Scores texts in memory, matched by position, and returns what `score` does.

    Args:
        predictions: one summary, or an iterable of them. A missing one scores 0.
        references: for each summary, its reference or a list of its references.
        rouge: `google` for rouge-score's figure, or `paper` for that of ROUGE-1.5.5.
    """
    if isinstance(predictions, str):
        predictions = [predictions]
        references = [references if isinstance(references, str) else list(references)]  # type: ignore[arg-type]
    ours, theirs = _as_rows(predictions, "predictions"), _as_rows(references, "references")
    if len(ours) != len(theirs) or not ours:
        raise InputError(f"there are {len(ours):,} predictions and {len(theirs):,} references")
    return score(ours, theirs, rouge=rouge)


def _as_rows(texts: Iterable[Any], name: str) -> list[dict[str, Any]]:
    if is_frame(texts) or isinstance(texts, Mapping):
        raise InputError(f"{name}: give one column of texts, or use `score` for whole rows")
    return [{"summary": text} for text in ([texts] if isinstance(texts, str) else texts)]


def compare(
    first: Data,
    second: Data,
    references: Data,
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
