"""The options that one call of a `Summarizer` may give, and their checks."""

import math
import numbers
from collections.abc import Mapping
from typing import Any, TypedDict

from data_pipeline import InputError

DEFAULT = -1  # asks a signature for the model's own value
SEARCH_OPTIONS = ("min_length", "max_length", "beam_size", "length_penalty", "no_repeat_ngram")
LENGTH_OPTIONS = ("sentences", "words")
NO_LENGTH_SIGNATURE = (
    "this export is from an earlier release, and cannot count sentences or words; write a new "
    "version of it with `cbsum export MODEL --output FOLDER`"
)
_RANGES = {
    "sentences": (1, 100),
    "words": (1, math.inf),
    "min_length": (0, math.inf),
    "max_length": (1, math.inf),
    "beam_size": (1, math.inf),
    "length_penalty": (0, 10),
    "no_repeat_ngram": (0, 16),
}
_INT32_MAX = 2**31 - 1


class Options(TypedDict, total=False):
    """What one call may ask for. `None` leaves the model's own value.

    Attributes:
        sentences: so many sentences, up to 100, or all that a shorter article has.
        words: at most so many words. If no sentence fits, the summary is the best one, whole.
        min_length, max_length, beam_size, length_penalty, no_repeat_ngram: the `decode.*`
            settings of these names, within the limits of the signature `with_options`.
    """

    sentences: int | None
    words: int | None
    min_length: int | None
    max_length: int | None
    beam_size: int | None
    length_penalty: float | None
    no_repeat_ngram: int | None


def checked(options: Mapping[str, Any]) -> dict[str, float]:
    """The options that are not `None`, as plain numbers. Refuses a wrong name or value."""
    if unknown := sorted(options.keys() - _RANGES.keys()):
        raise TypeError(f"unknown option {unknown[0]!r}; the options are {', '.join(_RANGES)}")
    return {name: _number(name, value) for name, value in options.items() if value is not None}


def _number(name: str, value: Any) -> float:
    least, most = _RANGES[name]
    is_whole = name != "length_penalty"
    is_number = isinstance(value, numbers.Integral if is_whole else numbers.Real)
    if not is_number or isinstance(value, bool) or not least <= value <= most:
        bounds = f"of at least {least}" if most == math.inf else f"from {least} to {most}"
        raise InputError(f"{name} must be a {'whole ' * is_whole}number {bounds}, not {value!r}")
    return min(int(value), _INT32_MAX) if is_whole else float(value)
