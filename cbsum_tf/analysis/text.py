"""Length, repetition (Table 10) and novel n-grams (section 6.3)."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from cbsum_tf.metrics.matching import match, read_predictions
from cbsum_tf.metrics.words import in_lines
from data_pipeline.readers import Paths, ReadOptions, Wanted
from data_pipeline.text.tokenizer import tokenize

_REPEATED, _NOVEL = (3, 4, 5), (2, 3, 4)


def analyze_text(
    predictions: Paths,
    data: Paths | None = None,
    *,
    split: str | None = None,
    overlap: bool = False,
    read_options: ReadOptions | None = None,
) -> dict[str, Any]:
    """The `count`, the mean length in `tokens`, and percentages `repeated` and `novel`.

    An n-gram or a sentence is repeated if it stands earlier in its summary. An n-gram is novel if
    the whole article lacks it, which needs the articles as `data`. N-grams cross sentence ends,
    and counts are pooled over all summaries.
    """
    if data is None:
        articles, summaries = None, list(read_predictions(predictions, read_options).values())
    else:
        rows, (summaries,) = match(
            [predictions],
            data,
            wanted=Wanted.ARTICLES,
            split=split,
            overlap=overlap,
            options=read_options,
        )
        articles = [row.article for row in rows]
    lengths, counts = count_units(summaries, articles)
    report: dict[str, Any] = {"count": len(summaries), "tokens": float(lengths.mean())}
    for (kind, name), (found, totals) in counts.items():
        report.setdefault(kind, {})[name] = float(100 * found.sum() / max(totals.sum(), 1))
    return report


def count_units(
    summaries: Sequence[str], articles: Sequence[str] | None
) -> tuple[np.ndarray, dict[tuple[str, str], np.ndarray]]:
    """Each summary's length, and for each kind and unit [2, N]: how many are such, of how many."""
    sources = None if articles is None else _tokens(articles)
    lines = [in_lines(summary).splitlines() for summary in summaries]
    sentence_tokens = _tokens([line for summary in lines for line in summary])

    counts: defaultdict[tuple[str, str], list[tuple[int, int]]] = defaultdict(list)
    lengths = []
    for summary in lines:
        sentences = [tuple(tokens) for _ in summary if (tokens := next(sentence_tokens))]
        tokens = [token for sentence in sentences for token in sentence]
        lengths.append(len(tokens))
        units: dict[str, Sequence[Hashable]] = {f"{n}-grams": _ngrams(tokens, n) for n in _REPEATED}
        for name, items in (units | {"sentences": sentences}).items():
            counts["repeated", name].append((len(items) - len(set(items)), len(items)))
        source = next(sources) if sources else []
        for n in _NOVEL if sources else ():
            grams = _ngrams(tokens, n)
            known = set(grams).intersection(zip(*(source[i:] for i in range(n)), strict=False))
            counts["novel", f"{n}-grams"].append((sum(g not in known for g in grams), len(grams)))
    return np.array(lengths), {unit: np.array(pairs).T for unit, pairs in counts.items()}


def _tokens(texts: Sequence[str]) -> Iterator[list[bytes]]:
    for start in range(0, len(texts), 512):
        yield from tokenize(tf.constant(texts[start : start + 512])).words.to_list()


def _ngrams(tokens: Sequence[bytes], n: int) -> list[tuple[bytes, ...]]:
    return list(zip(*(tokens[start:] for start in range(n)), strict=False))
