"""The options of a search. Every length limit is settled here, in this order:

1. `with_data_lengths` fills the limits that a config leaves open from the training summaries.
2. `with_decoding` applies `--set` to a trained model.
3. `for_articles` lowers the limits for short articles.
4. `resolve` applies what each row of a request asks for, within `limits`.
5. `sentence_budget` turns those, and `sentences` and `words`, into the faithful style's limits.
"""

import math
from collections.abc import Iterable, Mapping

import tensorflow as tf

from cbsum_tf.config.loading import Overrides, load_config, parse_overrides
from cbsum_tf.config.settings import Config, DecodeConfig
from cbsum_tf.model.search.constraints import SearchOptions
from cbsum_tf.model.search.sentence_search import MOST_SENTENCES, Budget
from cbsum_tf.storage.stored_model import StoredModel
from data_pipeline import InputError

DEFAULT = -1  # asks for the model's own value
TYPES = {
    "min_length": tf.int32,
    "max_length": tf.int32,
    "beam_size": tf.int32,
    "length_penalty": tf.float32,
    "no_repeat_ngram": tf.int32,
}
LENGTH_TYPES = {"sentences": tf.int32, "words": tf.int32}
ALL_TYPES = TYPES | LENGTH_TYPES
_SENTENCE_TOKENS = 40
_MATCHES_PER_TOKEN = 0.2  # of `max_length`; chosen for about 62 words of news at 100 tokens
_NO_LIMIT = 2**30


def with_data_lengths(config: Config, summary_tokens: Mapping[str, int]) -> Config:
    """Returns the config with both length limits set, from the summaries' `p5` and `p95`."""
    decode = config.decode
    usual = min(math.ceil(1.5 * summary_tokens["p95"]), config.model.max_target_length)
    most = decode.max_length or max(usual, decode.min_length or 0)
    least = min(summary_tokens["p5"], most) if decode.min_length is None else decode.min_length
    return load_config(config, {"decode": {"min_length": least, "max_length": most}})


def with_decoding(stored: StoredModel, overrides: Overrides) -> StoredModel:
    """Returns the model with other `decode.*` settings. A length limit pushes the other along."""
    values, config = parse_overrides(overrides), stored.config
    open_lengths = {"decode": {"min_length": None, "max_length": None}}
    given = load_config(config, open_lengths, overrides=values).decode
    for key, value in values.items():
        if not key.startswith("decode."):
            raise InputError(f"--set: {key} is fixed once a model is trained; only decode.* is not")
        if value is None and key in ("decode.min_length", "decode.max_length"):
            raise InputError(f"--set: {key} must be a whole number here")
    most = given.max_length or max(config.decode.max_length or 0, given.min_length or 0)
    lengths = {"min_length": min(config.decode.min_length or 0, most), "max_length": most}
    if given.max_length:  # a limit that is given holds for every article
        config = load_config(config, {"decode": {"long_article_length": None}})
    return stored._replace(config=load_config(config, {"decode": lengths}, overrides=values))


def for_articles(config: DecodeConfig, lengths: tf.Tensor, truncated: tf.Tensor) -> SearchOptions:
    """The config's options for articles of [B] `lengths`, with lower limits for short ones."""
    lengths = tf.cast(lengths, tf.int32)
    options = SearchOptions.of(config, tf.size(truncated))

    def lowered(limit: tf.Tensor, share: float | None, least: tf.Tensor | int) -> tf.Tensor:
        if share is None:
            return limit
        own = tf.maximum(tf.cast(share * tf.cast(lengths, tf.float32), tf.int32), least)
        return tf.where(truncated, limit, tf.minimum(limit, own))

    # Given more room than the article and a stop token need, the search fills it with repeats.
    sentence = tf.minimum(lengths + 1, _SENTENCE_TOKENS)
    longest = lowered(options.max_length, config.short_article_max_share, sentence)
    shortest = lowered(options.min_length, config.short_article_share, 1)
    return options._replace(min_length=tf.minimum(shortest, longest), max_length=longest)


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


def defaults(rows: tf.Tensor | int, names: Iterable[str] = TYPES) -> dict[str, tf.Tensor]:
    """Options that ask for nothing, for so many rows."""
    return {name: tf.fill([rows], tf.cast(DEFAULT, ALL_TYPES[name])) for name in names}


def as_token_limits(requested: Mapping[str, tf.Tensor]) -> dict[str, tf.Tensor]:
    """For the free style: a `max_length` that has room for the `sentences` or `words` asked for."""
    sentences, words = (tf.minimum(requested[name], 10_000) for name in LENGTH_TYPES)
    room = tf.maximum(sentences * _SENTENCE_TOKENS, words + _SENTENCE_TOKENS)
    asks = ((sentences >= 0) | (words >= 0)) & (requested["max_length"] == DEFAULT)
    return {**requested, "max_length": tf.where(asks, room, requested["max_length"])}


def resolve(
    requested: Mapping[str, tf.Tensor], default_options: SearchOptions, config: DecodeConfig
) -> SearchOptions:
    """The requested options, clamped, and `default_options` where they are `DEFAULT` or NaN.

    A length limit that is asked for pushes the other along; if both are, `max_length` wins.
    """
    values, given = {}, {}
    for name, (least, most) in limits(config).items():
        value = requested[name]
        given[name] = tf.not_equal(value, DEFAULT)
        if value.dtype.is_floating:
            given[name] &= ~tf.math.is_nan(value)
        values[name] = tf.where(
            given[name], tf.clip_by_value(value, least, most), getattr(default_options, name)
        )
    options = default_options._replace(**values)
    longest = tf.where(
        given["max_length"], options.max_length, tf.maximum(options.max_length, options.min_length)
    )
    return options._replace(min_length=tf.minimum(options.min_length, longest), max_length=longest)


def sentence_budget(
    requested: Mapping[str, tf.Tensor],
    config: DecodeConfig,
    lengths: tf.Tensor,
    truncated: tf.Tensor,
    reference_tokens: tf.Tensor,
) -> Budget:
    """The faithful style's limits, for articles of [B] `lengths`.

    `sentences` and `words` replace the limits in tokens. A `min_length` that is asked for leaves
    room for the sentence that passes it.
    """
    own = for_articles(config, lengths, truncated)
    if config.long_article_length:
        longest = limits(config)["max_length"][1]
        growth = tf.sqrt(tf.cast(lengths, tf.float32) / config.long_article_length)
        growth = tf.clip_by_value(growth, 1.0, longest / (config.max_length or longest))
        least, most = (
            tf.cast(growth * tf.cast(limit, tf.float32), tf.int32)
            for limit in (own.min_length, own.max_length)
        )
        own = own._replace(min_length=least, max_length=most)
    options = resolve(requested, own, config)
    asks = {name: values != DEFAULT for name, values in requested.items()}
    roomy = tf.maximum(options.max_length, options.min_length + _SENTENCE_TOKENS)
    most = tf.where(asks["min_length"] & ~asks["max_length"], roomy, options.max_length)
    usual = tf.where(asks["max_length"], most, tf.maximum(most, config.max_length))
    by_reader = asks["sentences"] | asks["words"]
    return Budget(
        least_tokens=tf.where(by_reader, _NO_LIMIT, options.min_length),
        most_tokens=tf.where(by_reader, _NO_LIMIT, most),
        most_words=tf.where(asks["words"], requested["words"], _NO_LIMIT),
        sentences=tf.where(
            asks["sentences"], tf.clip_by_value(requested["sentences"], 1, MOST_SENTENCES), 0
        ),
        is_strict=asks["words"] | asks["max_length"],
        reference_tokens=reference_tokens,
        enough_matches=_MATCHES_PER_TOKEN * tf.cast(usual, tf.float32),
    )
