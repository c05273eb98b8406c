"""Summary-level ROUGE of summaries that are given as word ids, for the RL reward."""

import re

import numpy as np

from cbsum_tf.metrics.rouge import Rouge
from data_pipeline.preparation.vocabulary import SPECIAL_TOKENS, UNKNOWN_ID, Vocabulary
from data_pipeline.text.sentences import END_MARKS

_SENTENCE_ENDS = frozenset(END_MARKS)


def word_flags(vocabulary: Vocabulary) -> np.ndarray:
    """Flags the ids that ROUGE counts as words. One more flag stands for all per-article ids."""
    is_word = [bool(re.search(r"[^\W_]", word)) for word in vocabulary.words]
    is_word[: len(SPECIAL_TOKENS)] = [i == UNKNOWN_ID for i in range(len(SPECIAL_TOKENS))]
    return np.array([*is_word, True])


class IdRouge:
    """Scores rows of ids by summary-level ROUGE-L, or with `mean` by the mean of all three."""

    def __init__(self, vocabulary: Vocabulary, mean: bool) -> None:
        rouge = Rouge()
        self._of_texts = rouge.mean_of_three if mean else rouge.summary_level_lcs
        self._words = vocabulary.words

    def __call__(self, ids: np.ndarray, reference_ids: np.ndarray) -> np.ndarray:
        """[B] scores from 0 to 1, of [B, T] ids against [B, T] reference ids."""
        return np.array(
            [
                self._of_texts(self._text(row, "unwritten"), self._text(reference, "unreached"))
                for row, reference in zip(ids.tolist(), reference_ids.tolist(), strict=True)
            ],
            np.float32,
        )

    def _text(self, ids: list[int], unknown: str) -> str:
        """One sentence a line. A batch holds no strings, so a copied word goes by its id."""
        pieces = []
        for word_id in ids:
            if word_id == UNKNOWN_ID:
                pieces.append(f"0{unknown}0")
            elif word_id >= len(self._words):
                pieces.append(f"0copied{word_id}")
            elif word_id >= len(SPECIAL_TOKENS):
                pieces.append(
                    "\n" if self._words[word_id] in _SENTENCE_ENDS else self._words[word_id]
                )
        return " ".join(pieces)
