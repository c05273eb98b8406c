"""The two saliency scores of Table 9."""

import logging
from collections.abc import Container, Iterable, Sequence
from typing import Any

import numpy as np

from cbsum_tf.analysis.cloze import read_keywords
from cbsum_tf.analysis.squad import TOKEN, read_squad
from cbsum_tf.metrics.matching import match, read_predictions
from cbsum_tf.metrics.words import in_lines, normalized, words
from data_pipeline import InputError
from data_pipeline.readers import Paths, ReadOptions, Row, as_paths

_log = logging.getLogger(__name__)


def analyze_saliency(
    predictions: Paths,
    *,
    questions: Paths | None = None,
    squad: Paths | None = None,
    references: Paths | None = None,
    split: str | None = None,
    overlap: bool = False,
    read_options: ReadOptions | None = None,
) -> dict[str, Any]:
    """The percentage of keywords that the summaries hold, for one or both kinds of keyword.

    Args:
        predictions: rows with `id` and `summary`.
        questions: `.question` files, whose answers are the `cloze` keywords. Ids must then be the
            SHA-1 of each story's URL.
        squad: a SQuAD file, to train the `classifier` that finds keywords in the references.
        references: files of references, or a prepared folder; needed with `squad`.
        split: the split of a prepared folder; by default `validation`.
        overlap: use the ids that both the predictions and the references have.
        read_options: how to read the references.
    """
    if not (questions or squad) or bool(squad) != bool(references):
        raise InputError("saliency needs --questions, or --squad with --references, or both")
    summaries = read_predictions(predictions)
    report: dict[str, Any] = {"count": len(summaries)}
    if questions:
        keywords = cloze_keywords(questions, summaries)
        report["cloze"] = keyword_recall((summaries[key], keywords[key]) for key in keywords)
    if squad and references:
        rows, (matched,) = match(
            [predictions], references, split=split, overlap=overlap, options=read_options
        )
        found, f1 = classified_keywords(squad, rows)
        report["classifier"] = keyword_recall(zip(matched, found, strict=True)) | {
            "f1_on_squad": f1
        }
    return report


def cloze_keywords(questions: Paths, ids: Container[str]) -> dict[str, set[str]]:
    """The answers to the questions about each of these stories that has any."""
    if keywords := read_keywords(questions, ids):
        return keywords
    raise InputError(
        f"{', '.join(map(str, as_paths(questions)))}: no .question file is about these "
        "predictions, whose ids must be the SHA-1 of each story's URL"
    )


def classified_keywords(
    squad: Paths, rows: Sequence[Row]
) -> tuple[list[list[str]], dict[str, float]]:
    """The keywords in each row's references, and the F1 of the classifier that finds them."""
    from cbsum_tf.analysis.keyword_classifier import KeywordClassifier  # loads TensorFlow

    articles = read_squad(squad)
    _log.info("Training the keyword classifier on SQuAD")
    classifier = KeywordClassifier(articles)
    texts = [_sentences(row.references) for row in rows]
    tags = iter(classifier.tag([sentence for text in texts for sentence in text]))
    found = [
        [token for s in text for token, is_key in zip(s, next(tags), strict=True) if is_key]
        for text in texts
    ]
    return found, classifier.f1


def _sentences(references: Sequence[str]) -> list[list[str]]:
    lines = (line for reference in references for line in in_lines(reference).splitlines())
    return [tokens for line in lines if (tokens := TOKEN.findall(line))]


def count_keywords(pairs: Iterable[tuple[str, Iterable[str]]]) -> np.ndarray:
    """[2, N]: how many of its distinct keywords each summary holds, and how many there are.

    A keyword counts if its words stand together in the summary, whatever the case and punctuation.
    """
    counts = []
    for summary, keywords in pairs:
        distinct = {" ".join(words(normalized(keyword))) for keyword in keywords} - {""}
        text = f" {' '.join(words(normalized(summary)))} "
        counts.append((sum(f" {keyword} " in text for keyword in distinct), len(distinct)))
    return np.array(counts).T


def keyword_recall(pairs: Iterable[tuple[str, Iterable[str]]]) -> dict[str, Any]:
    """Of all (summary, keywords) pairs' distinct `keywords`, the percentage in their summaries."""
    counts = count_keywords(pairs)
    held, total = counts.sum(1).tolist()
    return {"count": counts.shape[1], "keywords": total, "saliency": 100 * held / max(total, 1)}
