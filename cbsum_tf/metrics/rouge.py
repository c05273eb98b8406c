"""ROUGE-1, ROUGE-2 and summary-level ROUGE-L, by rouge-score."""

import functools
import re
import unicodedata
from collections.abc import Iterable, Sequence

import regex
from rouge_score import rouge_scorer, tokenizers

NAMES = {"rouge1": "rouge1", "rouge2": "rouge2", "rougeL": "rougeLsum"}

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"
_WORD = regex.compile(rf"(?V1)[{_UNSPACED}]|[[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]+")
# Where PTB tokenisation changes the words that ROUGE sees, raw text is made to agree with it.
_PTB_BRACKET = re.compile(r"-[lr][rsc]b-")
_PTB_CUT = re.compile(
    r"\B(?=n['’]t\b)|(?<=\bcan)(?=not\b)|(?<=\bgon|\bwan)(?=na\b)|(?<=\bgot)(?=ta\b)"
)


class _Tokenizer(tokenizers.Tokenizer):
    """rouge-score's words and stems, and also the words of other alphabets, which it drops."""

    def __init__(self) -> None:
        self._stem = functools.lru_cache(100_000)(tokenizers.DefaultTokenizer(True).tokenize)

    def tokenize(self, text: str) -> list[str]:
        text = unicodedata.normalize("NFC", text).lower()
        words = _WORD.findall(_PTB_CUT.sub(" ", _PTB_BRACKET.sub(" ", text)))
        return [self._stem(word)[0] if word.isascii() else word for word in words]


@functools.cache
def _scorer(*kinds: str) -> rouge_scorer.RougeScorer:
    return rouge_scorer.RougeScorer(list(kinds), tokenizer=_Tokenizer())


def summary_level_lcs(summary: str, reference: str) -> float:
    """ROUGE-L F1, from 0 to 1, of texts with one sentence a line."""
    return _scorer("rougeLsum").score(reference, summary)["rougeLsum"].fmeasure


def mean_rouge(pairs: Iterable[tuple[str, Sequence[str]]]) -> dict[str, float]:
    """The `count` of (summary, references) pairs and their mean F1 scores, from 0 to 100.

    Texts have one sentence a line. Of several references, the best counts for each score.
    """
    totals, count = dict.fromkeys(NAMES, 0.0), 0
    for summary, references in pairs:
        scores = _scorer(*NAMES.values()).score_multi(references, summary)
        count += 1
        for name, kind in NAMES.items():
            totals[name] += scores[kind].fmeasure
    return {"count": count, **{name: 100 * total / max(count, 1) for name, total in totals.items()}}
