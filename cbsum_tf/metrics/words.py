"""Text as the metrics see it, so that raw and tokenised forms of the same words score alike."""

import re
import unicodedata

import regex

from data_pipeline.text.sentences import UNSPACED_SCRIPTS, split_sentences

_SPACED_PUNCTUATION = re.compile(r" [.,!?](?:\s|$)")
_PTB_BRACKET = re.compile(r"-([lr])[rsc]b-")
_PTB_CUT = re.compile(
    r"\B(?=n['’]t\b)|(?<=\bcan)(?=not\b)|(?<=\bgon|\bwan)(?=na\b)|(?<=\bgot)(?=ta\b)"
)
# Both published scorers read Latin text as runs of a-z and 0-9, and drop all other scripts.
_WORD = regex.compile(
    rf"(?V1)[a-z0-9]+|[{UNSPACED_SCRIPTS}]"
    r"|(?<![a-z])"  # a stray letter in a Latin word, as in "μg", is no word of its own
    rf"[[\p{{L}}\p{{M}}\p{{Nd}}]--[\p{{Latin}}\p{{Common}}\p{{Inherited}}{UNSPACED_SCRIPTS}]]++"
    r"(?![a-z])"
)


def normalized(text: str) -> str:
    """Lower-cased, with words cut as the Penn Treebank cuts them, and brackets as themselves.

    Text that is lower-cased and tokenised already keeps its own cuts, as it does in the published
    scorers.
    """
    lowered = text.lower()
    is_tokenised = lowered == text and _SPACED_PUNCTUATION.search(text)
    text = _PTB_BRACKET.sub(lambda escape: "()"[escape[1] == "r"], lowered)
    return unicodedata.normalize("NFC", text if is_tokenised else _PTB_CUT.sub(" ", text))


def words(text: str) -> list[str]:
    """The words that ROUGE counts in `normalized` text, before stemming."""
    return _WORD.findall(text)


def in_lines(summary: str) -> str:
    """One sentence a line. A summary that has lines already keeps them."""
    return summary if "\n" in summary.strip() else "\n".join(split_sentences(summary))
