"""The search options that each row of a request may set, and their limits."""

from collections.abc import Mapping

import tensorflow as tf

from cbsum_tf.config import DecodeConfig
from cbsum_tf.model.constraints import SearchOptions

DEFAULT = -1  # asks for the model's own value
TYPES = {
    "min_length": tf.int32,
    "max_length": tf.int32,
    "beam_size": tf.int32,
    "length_penalty": tf.float32,
    "no_repeat_ngram": tf.int32,
}


def limits(config: DecodeConfig) -> dict[str, tuple[int, int]]:
    """The least and the most of each option. They bound what one row can cost its batch."""
    longest = max(200, config.max_length or 0)
    return {
        "min_length": (0, longest),
        "max_length": (1, longest),
        "beam_size": (1, max(8, config.beam_size)),
        "length_penalty": (0, 10),
        "no_repeat_ngram": (0, 16),
    }


def defaults(rows: tf.Tensor) -> dict[str, tf.Tensor]:
    """Options that ask for nothing, for so many rows."""
    return {name: tf.fill([rows], tf.cast(DEFAULT, dtype)) for name, dtype in TYPES.items()}


def resolve(
    asked: Mapping[str, tf.Tensor], own: SearchOptions, config: DecodeConfig
) -> SearchOptions:
    """The options as asked, clamped, and `own` where they are `DEFAULT` or NaN.

    A length limit that is asked for pushes the other along; if both are, `max_length` wins.
    """
    values, given = {}, {}
    for name, (least, most) in limits(config).items():
        value = asked[name]
        given[name] = tf.not_equal(value, DEFAULT)
        if value.dtype.is_floating:
            given[name] &= ~tf.math.is_nan(value)
        values[name] = tf.where(
            given[name], tf.clip_by_value(value, least, most), getattr(own, name)
        )
    options = own._replace(**values)
    longest = tf.where(
        given["max_length"], options.max_length, tf.maximum(options.max_length, options.min_length)
    )
    return options._replace(min_length=tf.minimum(options.min_length, longest), max_length=longest)
