"""Chooses the words that a shared model's vocabulary may hold.

An export carries its vocabulary as plain text. A word that is left out can still be copied from an
article by the pointer.
"""

import hashlib
import re
from collections.abc import Iterable

_ADDRESS = re.compile(r"@\w|\w@|://|^www\.|[\w-]{2}\.[a-z]{2}|\w[/\\]\w+[/\\]")
# Years, decades and round numbers, which identify nobody.
_COMMON_NUMBER = re.compile(r"(?:1[5-9]|20)\d\ds?|[1-9]\d?00|[1-9]\d?0?(?:,000)+")
_CODE = re.compile(r"[a-z]-?\d{3}|\d[a-z]+\d|[a-z]\d+[a-z]+\d|\w_\w")
_MOST_DIGITS = 3
_LONGEST_WORD = 30


def is_identifier(word: str) -> bool:
    """Is this token a mail or web address, a path, a long number or a code?"""
    is_long_number = sum(map(str.isdigit, word)) > _MOST_DIGITS and not _COMMON_NUMBER.fullmatch(
        word
    )
    return (
        len(word) > _LONGEST_WORD
        or is_long_number
        or bool(_ADDRESS.search(word) or _CODE.search(word))
    )


def rare_words(
    words: Iterable[str], pairs: Iterable[tuple[bytes, bytes]], min_articles: int
) -> set[str]:
    """Those of `words` that fewer than `min_articles` different articles have.

    Args:
        words: the candidates.
        pairs: the tokens of each article and of its summary, joined by spaces. A summary counts as
            part of its article, and copies of an article count once.
        min_articles: the number of articles at which a word is no longer rare.
    """
    seen_in: dict[bytes, set[bytes]] = {word.encode(): set() for word in words}
    rare = set(seen_in)
    for article, summary in pairs:
        digest = hashlib.blake2b(article, digest_size=8).digest()
        for word in rare.intersection(article.split() + summary.split()):
            seen_in[word].add(digest)
            if len(seen_in[word]) >= min_articles:
                rare.remove(word)
                del seen_in[word]
        if not rare:
            break
    return {word.decode() for word in rare}
