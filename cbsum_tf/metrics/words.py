"""Text as the metrics see it, so that raw and tokenised forms of the same words score alike."""

import html
import re
import unicodedata

import regex

from data_pipeline.text.sentences import split_sentences

# Other systems and corpora write these around or between sentences.
_SENTENCE_MARK = re.compile(r"</?[stqn]>", re.IGNORECASE)
_SPACED_PUNCTUATION = re.compile(r" [.,!?](?:\s|$)")
_PTB_BRACKET = re.compile(r"-([lr])[rsc]b-")
_PTB_CUT = re.compile(
    r"\B(?=n['’]t\b)|(?<=\bcan)(?=not\b)|(?<=\bgon|\bwan)(?=na\b)|(?<=\bgot)(?=ta\b)"
)
_IN_WORDS = r"[\p{L}\p{M}\p{Nd}]"
# Scripts without spaces between words. Each of their characters counts as a word.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_CHARACTER = rf"[{_UNSPACED}&&[{_IN_WORDS}\p{{Nl}}]]"
_WORD = regex.compile(rf"(?V1){_CHARACTER}|(?!\p{{M}})[{_IN_WORDS}--{_UNSPACED}]+")
# ROUGE-1.5.5 reads Latin text as runs of a-z and 0-9. It drops other scripts, which count here.
_PAPER_WORD = regex.compile(
    rf"(?V1)[a-z0-9]+|{_CHARACTER}"
    r"|(?<![a-z])"  # a stray letter in a Latin word, as in "μg", is no word of its own
    rf"[{_IN_WORDS}--[\p{{Latin}}\p{{Common}}\p{{Inherited}}{_UNSPACED}]]++"
    r"(?![a-z])"
)


def normalized(text: str) -> str:
    """Lower-cases, cuts words as the Penn Treebank does, and turns sentence marks into lines.

    Text that is lower-cased and tokenised already keeps its own cuts, as it does in the published
    scorers. The Treebank's names for brackets become brackets.
    """
    text = _SENTENCE_MARK.sub("\n", text)
    lowered = text.lower()
    is_tokenised = lowered == text and _SPACED_PUNCTUATION.search(text)
    text = _PTB_BRACKET.sub(lambda escape: "()"[escape[1] == "r"], lowered)
    return unicodedata.normalize("NFC", text if is_tokenised else _PTB_CUT.sub(" ", text))


def words(text: str) -> list[str]:
    """The words that ROUGE counts in `normalized` text, before stemming."""
    return _WORD.findall(text)


def paper_words(text: str) -> list[str]:
    """As `words`, but a Latin word breaks at each accented letter, as it does in ROUGE-1.5.5."""
    return _PAPER_WORD.findall(text)


def in_lines(summary: str) -> str:
    """One sentence a line. A summary that has lines or sentence marks keeps its own sentences."""
    if _SENTENCE_MARK.search(summary):
        lines = _SENTENCE_MARK.sub("\n", summary).splitlines()
        return "\n".join(line.strip() for line in lines if line.strip())
    if "\n" in summary.strip():
        return summary
    # The splitter takes out markup, but a word such as `<unk>` must be scored.
    return "\n".join(split_sentences(html.escape(summary, quote=False)))
