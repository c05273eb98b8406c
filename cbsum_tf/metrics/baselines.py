"""The floor and the ceiling for a summariser that picks sentences: the lead, and the oracle."""

import itertools
import math
import statistics
from collections import Counter
from collections.abc import Iterator, Sequence

from cbsum_tf.metrics.rouge import Rouge


def lead(
    body: Sequence[str], summary: str, sentences: int | None = None, words: int | None = None
) -> list[str]:
    """The first sentences of `body`, at least one, at the length of a model's `summary`.

    The lead keeps to the limits `sentences` and `words` if the model had any. Otherwise it is the
    one whose number of words is nearest to the summary's.
    """
    totals = list(itertools.accumulate(len(sentence.split()) for sentence in body))
    if sentences or words:
        count = sum(total <= (words or math.inf) for total in totals[:sentences])
    else:
        length = len(summary.split())
        count = 1 + min(range(len(totals)), key=lambda n: abs(totals[n] - length), default=0)
    return list(body[: max(count, 1)])


def oracle(
    body: Sequence[str],
    references: Sequence[str],
    rouge: Rouge,
    sentences: int | None = None,
    words: int | None = None,
) -> list[str]:
    """The sentences that a greedy search picks with the references in view, in `body`'s order.

    Each step adds the sentence that most raises ROUGE-1 plus ROUGE-2, until none does or a limit
    is reached (Nallapati et al., 2017). As for a model, if no sentence fits `words`, the best one
    is taken whole.
    """
    tokens = [rouge.tokens(sentence) for sentence in body]
    targets = [_Target(rouge.tokens(reference), tokens) for reference in references]
    combine = statistics.fmean if rouge.pools_references else max
    lengths = [len(sentence.split()) for sentence in body]
    room, best = words or math.inf, 0.0
    useful = [n for n in range(len(body)) if any(target.shared[n] for target in targets)]
    candidates = [n for n in useful if lengths[n] <= room] or useful
    chosen: list[int] = []
    while candidates and len(chosen) < (sentences or math.inf):
        scores = {n: combine([target.score_with(n) for target in targets]) for n in candidates}
        place = max(scores, key=scores.__getitem__)
        if scores[place] <= best:
            break
        best, room = scores[place], room - lengths[place]
        chosen.append(place)
        for target in targets:
            target.add(place)
        candidates = [n for n in candidates if n != place and lengths[n] <= room]
    return [body[n] for n in sorted(chosen)]


def _grams(tokens: Sequence[str]) -> Iterator[tuple[str, ...]]:
    return itertools.chain(zip(tokens), itertools.pairwise(tokens))


class _Target:
    """One reference, and its ROUGE-1 and ROUGE-2 counts for the sentences chosen so far."""

    def __init__(self, reference: Sequence[str], sentences: Sequence[Sequence[str]]) -> None:
        self._unmatched = Counter(_grams(reference))
        self._sizes = list(map(len, sentences))
        self._size = len(reference)  # the tokens of the reference and of the chosen sentences
        self._hits = {1: 0, 2: 0}
        self.shared = [
            Counter(gram for gram in _grams(sentence) if gram in self._unmatched)
            for sentence in sentences
        ]

    def _hits_with(self, place: int) -> dict[int, int]:
        hits = self._hits.copy()
        for gram, count in self.shared[place].items():
            hits[len(gram)] += min(count, self._unmatched.get(gram, 0))
        return hits

    def score_with(self, place: int) -> float:
        """The sum of the two F1 scores if this sentence were added."""
        hits, size = self._hits_with(place), self._size + self._sizes[place]
        return 2 * hits[1] / max(size, 1) + 2 * hits[2] / max(size - 2, 1)

    def add(self, place: int) -> None:
        """Adds a sentence to the chosen ones."""
        self._hits = self._hits_with(place)
        self._size += self._sizes[place]
        self._unmatched -= self.shared[place]
