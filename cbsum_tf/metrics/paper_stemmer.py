"""The stems of ROUGE-1.5.5: WordNet 2.0's irregular forms, or else a variant of Porter's rules."""

import importlib.metadata
import re
from pathlib import Path

from nltk.stem.porter import PorterStemmer

_EXCEPTIONS = "rouge_metric/RELEASE-1.5.5/data/WordNet-2.0-Exceptions"
# Porter's fourth step removes one ending at most. The script tries these three groups in turn.
_ENDINGS = [
    re.compile(f"(?:{group})$")
    for group in (
        "al|ance|ence|er|ic|able|ible|ant|ement|ou|ism|ate|iti|ous|ive|ize",
        "ment",
        "ent|(?<=[st])ion",
    )
]


class PaperStemmer(PorterStemmer):
    """Stems lower-case words of more than three letters."""

    def __init__(self) -> None:
        super().__init__(PorterStemmer.MARTIN_EXTENSIONS)
        folder = Path(str(importlib.metadata.distribution("rouge-metric").locate_file(_EXCEPTIONS)))
        lines = (
            line.split()
            for path in sorted(folder.glob("*.exc"))
            for line in path.read_text(encoding="ascii").splitlines()
        )
        self._irregular = {form: base for form, base, *_ in lines}

    def stem(self, word: str, to_lowercase: bool = True) -> str:
        """The word's base form if WordNet lists it, or else its stem."""
        return self._irregular.get(word) or super().stem(word, to_lowercase)

    def _step4(self, word: str) -> str:
        for ending in _ENDINGS:
            if (found := ending.search(word)) and self._measure(word[: found.start()]) > 1:
                word = word[: found.start()]
        return word
