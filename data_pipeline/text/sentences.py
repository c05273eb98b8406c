"""Facts about words and sentences that the tokeniser and the metrics share. No TensorFlow."""

import re
from collections.abc import Iterator

# Scripts written without spaces, where each character is a token. Korean has spaces.
UNSPACED_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}ー"
END_MARKS = ".!?।。！？؟"
CLITICS = "s|m|d|re|ve|ll"
ABBREVIATIONS = (
    r"(?:[a-z]\.)*[a-z]|ph\.d|mrs?|ms|dr|prof|st|mt|ft|jr|sr|sen|rep|gov|rev|gen|lt|col|maj|capt"
    "|sgt|cpl|adm|inc|corp|co|ltd|bros|vs|etc|jan|feb|aug|sept|oct|nov|dec"
)

_CLOSERS = r"""(?:["'’”»)\]]|\ (?:''|['’”)\]]|-rrb-)(?=\s|$))*"""
# As in a written summary, a question or exclamation inside quotation marks ends no sentence.
_END = re.compile(
    rf"(?:(?<!\.)[.।]{_CLOSERS}|[!?؟](?!\ (?:''|['’”)])(?:\s|$)))(?=\s)|[。！？][”’」』）]*"
)
_ABBREVIATED = re.compile(rf"(?i)(?<![\w'’.])(?:{ABBREVIATIONS})$")
_NUMBER_SIGN = re.compile(r"(?i)\bno ?\.\s\d")


def split_sentences(text: str) -> Iterator[str]:
    """The sentences of raw or tokenised text, by its punctuation alone, each on one line."""
    start = 0
    for end in _END.finditer(text):
        at = end.start()
        if text[at] == "." and (
            _ABBREVIATED.search(text, max(at - 12, 0), at)
            or _NUMBER_SIGN.search(text, max(at - 3, 0), at + 3)
        ):
            continue
        yield " ".join(text[start : end.end()].split())
        start = end.end()
    if text[start:].strip():
        yield " ".join(text[start:].split())
