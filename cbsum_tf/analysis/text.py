"""Length, repetition (Table 10) and novel n-grams (section 6.3)."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import tensorflow as tf

from cbsum_tf.metrics.matching import match, read_predictions
from cbsum_tf.metrics.words import in_lines
from data_pipeline.readers import Paths, ReadOptions, Wanted
from data_pipeline.tokenizer import tokenize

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
        articles = _tokens([row.article for row in rows])
    lines = [in_lines(summary).splitlines() for summary in summaries]
    sentence_tokens = _tokens([line for summary in lines for line in summary])

    found: Counter[tuple[str, str]] = Counter()
    totals: Counter[tuple[str, str]] = Counter()
    length = 0
    for summary in lines:
        sentences = [tuple(tokens) for _ in summary if (tokens := next(sentence_tokens))]
        tokens = [token for sentence in sentences for token in sentence]
        length += len(tokens)
        units: dict[str, Sequence[Hashable]] = {f"{n}-grams": _ngrams(tokens, n) for n in _REPEATED}
        for name, items in (units | {"sentences": sentences}).items():
            found["repeated", name] += len(items) - len(set(items))
            totals["repeated", name] += len(items)
        source = next(articles) if articles else []
        for n in _NOVEL if articles else ():
            known, grams = set(_ngrams(source, n)), _ngrams(tokens, n)
            found["novel", f"{n}-grams"] += sum(gram not in known for gram in grams)
            totals["novel", f"{n}-grams"] += len(grams)

    report: dict[str, Any] = {"count": len(summaries), "tokens": length / len(summaries)}
    for (kind, name), total in totals.items():
        report.setdefault(kind, {})[name] = 100 * found[kind, name] / max(total, 1)
    return report


def _tokens(texts: Sequence[str]) -> Iterator[list[bytes]]:
    for start in range(0, len(texts), 512):
        yield from tokenize(tf.constant(texts[start : start + 512])).words.to_list()


def _ngrams(tokens: Sequence[bytes], n: int) -> list[tuple[bytes, ...]]:
    return list(zip(*(tokens[start:] for start in range(n)), strict=False))
