"""RE2 patterns applied in Python, exactly as TensorFlow's string ops apply them in a graph."""

import functools
from collections.abc import Iterable
from typing import Any, NamedTuple

import re2


class Rule(NamedTuple):
    """Replaces every match of `pattern`, in the texts that match `only_in` as a whole."""

    pattern: str
    replacement: str
    only_in: str | None = None


@functools.cache
def _compiled(pattern: str) -> Any:
    return re2.compile(pattern.encode())


def matches(text: str, pattern: str) -> bool:
    """Whether the whole text matches the pattern."""
    return _compiled(pattern).fullmatch(text.encode()) is not None


def rewrite(text: str, rules: Iterable[Rule]) -> str:
    """Applies the rules in order."""
    encoded = text.encode()
    for pattern, replacement, only_in in rules:
        if only_in is None or _compiled(only_in).fullmatch(encoded):
            encoded = _compiled(pattern).sub(replacement.encode(), encoded)
    return encoded.decode()


def any_of(words: str) -> str:
    """A pattern for any of the words, which are given between white space."""
    return f"(?:{'|'.join(words.split())})"
