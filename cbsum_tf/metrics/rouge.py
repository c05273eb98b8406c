"""ROUGE-1, ROUGE-2 and summary-level ROUGE-L, as rouge-score or ROUGE-1.5.5 gives them."""

import functools
import statistics
from collections.abc import Callable, Iterable, Sequence

from nltk.stem.porter import PorterStemmer
from rouge_score import rouge_scorer, scoring, tokenizers

from cbsum_tf.metrics.paper_stemmer import PaperStemmer
from cbsum_tf.metrics.words import in_lines, normalized, paper_words, words
from data_pipeline import InputError

NAMES = {"rouge1": "rouge1", "rouge2": "rouge2", "rougeL": "rougeLsum"}
_SETTINGS = {
    "google": "ROUGE F1 as rouge-score gives it: stemmed, summary-level L, the best reference.",
    "paper": "ROUGE F1 as ROUGE-1.5.5 -n 2 -m -f A gives it: summary-level L, references pooled.",
}


class _Tokenizer(tokenizers.Tokenizer):
    def __init__(self, stemmer: PorterStemmer, split: Callable[[str], list[str]]) -> None:
        self._split = split
        self._stem = functools.lru_cache(200_000)(stemmer.stem)

    def tokenize(self, text: str) -> list[str]:
        return [self._stem(w) if len(w) > 3 and w.isascii() else w for w in self._split(text)]


class Rouge:
    """Scores summaries. The variants differ in stems, in accents, and with several references."""

    def __init__(self, variant: str = "google") -> None:
        if variant not in _SETTINGS:
            raise InputError(f"--rouge must be google or paper, not {variant!r}")
        self.settings = _SETTINGS[variant]
        self.pools_references = variant == "paper"
        self._tokenizer = (
            _Tokenizer(PaperStemmer(), paper_words)
            if variant == "paper"
            else _Tokenizer(PorterStemmer(), words)
        )
        self._all = rouge_scorer.RougeScorer(list(NAMES.values()), tokenizer=self._tokenizer)
        self._lcs = rouge_scorer.RougeScorer(["rougeLsum"], tokenizer=self._tokenizer)

    def tokens(self, text: str) -> list[str]:
        """The stemmed words that are counted in a text."""
        return self._tokenizer.tokenize(normalized(text))

    def summary_level_lcs(self, summary: str, reference: str) -> float:
        """ROUGE-L alone, from 0 to 1, of texts with one sentence a line."""
        return self._lcs.score(normalized(reference), normalized(summary))["rougeLsum"].fmeasure

    def mean_of_three(self, summary: str, reference: str) -> float:
        """The mean of ROUGE-1, 2 and L, from 0 to 1, of texts with one sentence a line."""
        scores = self._all.score(normalized(reference), normalized(summary))
        return statistics.fmean(score.fmeasure for score in scores.values())

    def score(self, summary: str, references: Sequence[str]) -> list[float]:
        """One summary's three F1 scores, from 0 to 100."""
        summary, *references = (normalized(in_lines(text)) for text in (summary, *references))
        each = [self._all.score(reference, summary) for reference in references]
        if not self.pools_references or len(each) == 1:
            return [100 * max(scores[kind].fmeasure for scores in each) for kind in NAMES.values()]
        lengths = [len(self._tokenizer.tokenize(reference)) for reference in references]
        pooled = []
        for kind in NAMES.values():
            counts = [max(length - (kind == "rouge2"), 0) for length in lengths]
            hits = sum(s[kind].recall * count for s, count in zip(each, counts, strict=True))
            precision = statistics.fmean(scores[kind].precision for scores in each)
            pooled.append(100 * scoring.fmeasure(precision, hits / max(sum(counts), 1)))
        return pooled


def mean_rouge(pairs: Iterable[tuple[str, Sequence[str]]]) -> dict[str, float]:
    """The `count` of (summary, references) pairs, and their mean scores by rouge-score's rules."""
    rouge = Rouge()
    scores = [rouge.score(summary, references) for summary, references in pairs]
    means = map(statistics.fmean, zip(*scores, strict=True))
    return {"count": len(scores), **dict(zip(NAMES, means, strict=True))}
