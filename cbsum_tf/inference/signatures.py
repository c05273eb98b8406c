"""The three functions that an export offers."""

import tensorflow as tf

from cbsum_tf.config.settings import Config
from cbsum_tf.inference import row_options
from cbsum_tf.inference.text_graph import Searched, search_texts, trace_tokens
from cbsum_tf.model.pointer_generator import PointerGenerator
from data_pipeline.features import WordIds

_ARTICLE = tf.TensorSpec([None], tf.string, "article")
_OPTIONS = {name: tf.TensorSpec([None], dtype, name) for name, dtype in row_options.TYPES.items()}

_Tensors = dict[str, tf.Tensor]


def make_signatures(
    network: PointerGenerator, word_ids: WordIds, config: Config
) -> dict[str, tf.types.experimental.PolymorphicFunction]:
    """`serving_default`, `with_options` and `explain`. They share one copy of the search."""
    source_width = config.model.max_source_length
    summary_width = row_options.limits(config.decode)["max_length"][1]

    @tf.function(input_signature=[_ARTICLE, _OPTIONS], autograph=False)
    def search(articles: tf.Tensor, asked: _Tensors) -> Searched:
        return search_texts(articles, asked, network, word_ids, config)

    def search_as_asked(article: tf.Tensor, *values: tf.Tensor) -> Searched:
        articles = _as_rows(article)
        asked = (tf.reshape(value, tf.shape(articles)) for value in values)
        return search(articles, dict(zip(_OPTIONS, asked, strict=True)))

    @tf.function(input_signature=[_ARTICLE], autograph=False)
    def serving_default(article: tf.Tensor) -> _Tensors:
        return search(_as_rows(article), row_options.defaults(tf.size(article))).outputs

    takes_options = tf.function(input_signature=[_ARTICLE, *_OPTIONS.values()], autograph=False)

    @takes_options
    def with_options(article: tf.Tensor, *values: tf.Tensor) -> _Tensors:
        return search_as_asked(article, *values).outputs

    @takes_options
    def explain(article: tf.Tensor, *values: tf.Tensor) -> _Tensors:
        searched = search_as_asked(article, *values)
        traced = trace_tokens(searched, network)
        return searched.outputs | {
            "source_tokens": _fit(searched.source_tokens, source_width),
            "summary_tokens": _fit(searched.summary_tokens, summary_width),
            "attention": _fit(traced["attention"], summary_width, source_width),
            "p_gen": _fit(traced["p_gen"], summary_width),
        }

    return {"serving_default": serving_default, "with_options": with_options, "explain": explain}


def _as_rows(article: tf.Tensor) -> tf.Tensor:
    """TensorFlow Serving feeds a bare string with rank 0, whatever the signature says."""
    return tf.reshape(tf.raw_ops.PlaceholderWithDefault(input=article, shape=None), [-1])


def _fit(values: tf.Tensor, *widths: int) -> tf.Tensor:
    """Fixed widths after the first axis, so that a row's result is the same in any batch."""
    values = values[:, : widths[0]]
    padding = [[0, 0], *([0, width - tf.shape(values)[1 + n]] for n, width in enumerate(widths))]
    filler = tf.zeros([], values.dtype)
    return tf.ensure_shape(tf.pad(values, padding, constant_values=filler), [None, *widths])
