"""The functions that an export offers, from raw articles to written summaries."""

from collections.abc import Callable, Iterable
from typing import Any

import tensorflow as tf

from cbsum_tf.config.settings import Config
from cbsum_tf.inference import row_options
from cbsum_tf.inference.faithful_style import FaithfulStyle
from cbsum_tf.inference.free_style import FreeStyle
from cbsum_tf.inference.outputs import Tensors, Trace
from cbsum_tf.model.pointer_generator import PointerGenerator
from cbsum_tf.model.search.sentence_search import MOST_SENTENCES
from cbsum_tf.model.targets import Targets
from data_pipeline.features import WordIds, target_features

_ARTICLE = tf.TensorSpec([None], tf.string, "article")
_OPTIONS = {
    name: tf.TensorSpec([None], dtype, name) for name, dtype in row_options.ALL_TYPES.items()
}


def make_signatures(
    network: PointerGenerator, word_ids: WordIds, config: Config
) -> dict[str, tf.types.experimental.PolymorphicFunction]:
    """Every signature by its name. They share one copy of each part of the graph."""
    kind = FaithfulStyle if config.decode.no_splices else FreeStyle
    style: Any = kind(network, word_ids, config)
    summary_width = row_options.limits(config.decode)["max_length"][1]
    source_width = config.model.max_source_length

    @tf.function(input_signature=[_ARTICLE, _OPTIONS], autograph=False)
    def summarize(articles: tf.Tensor, requested: Tensors) -> tuple[Tensors, Any]:
        outputs, written = style.summarize(articles, requested)
        return {name: tf.ensure_shape(x, [None]) for name, x in outputs.items()}, written

    @tf.function(autograph=False)
    def spans(written: Any) -> Tensors:
        return {"spans": tf.ensure_shape(style.spans(written), [None, MOST_SENTENCES, 2])}

    @tf.function(autograph=False)
    def tokens(written: Any) -> Tensors:
        trace = style.trace(written, min(summary_width, source_width))
        return _explained(trace, network, summary_width, source_width)

    def signature(names: Iterable[str], *extras: Callable[..., Tensors]) -> Any:
        options = {name: _OPTIONS[name] for name in names}

        def run(article: tf.Tensor, *values: tf.Tensor) -> Tensors:
            articles = _as_rows(article)
            given = (tf.reshape(value, tf.shape(articles)) for value in values)
            requested = row_options.defaults(tf.size(articles), _OPTIONS)
            outputs, written = summarize(
                articles, requested | dict(zip(options, given, strict=True))
            )
            for extra in extras:
                outputs |= extra(written)
            return outputs

        return tf.function(run, input_signature=[_ARTICLE, *options.values()], autograph=False)

    return {
        "serving_default": signature(()),
        "with_options": signature(row_options.TYPES),
        "with_length": signature(row_options.LENGTH_TYPES, spans),
        "with_all_options": signature(_OPTIONS, spans),
        "explain": signature(row_options.TYPES, spans, tokens),
        "explain_all_options": signature(_OPTIONS, spans, tokens),
    }


def _explained(trace: Trace, network: PointerGenerator, length: int, width: int) -> Tensors:
    """The tokens, and the pointer decoder's attention and gate as it writes each."""
    targets = Targets.of(target_features(trace.ids, network.vocabulary_size))
    forced = network.teacher_force(network.encode(trace.source_ids), targets)
    is_written = trace.summary_tokens != ""

    def of_written(values: tf.Tensor, flags: tf.Tensor) -> tf.Tensor:
        return tf.where(flags, tf.gather(values, trace.places, batch_dims=1), 0.0)

    return {
        "source_tokens": _fit(trace.source_tokens, width),
        "source_spans": _fit(trace.source_spans + 1, width, 2) - 1,
        "summary_tokens": _fit(trace.summary_tokens, length),
        "summary_sources": _fit(trace.sources + 1, length) - 1,
        "attention": _fit(of_written(forced.attention, is_written[..., None]), length, width),
        "p_gen": _fit(of_written(forced.p_gen, is_written), length),
        "copied_share": _fit(of_written(forced.copied_share, is_written), length),
    }


def _as_rows(article: tf.Tensor) -> tf.Tensor:
    """TensorFlow Serving feeds a bare string with rank 0, whatever the signature says."""
    return tf.reshape(tf.raw_ops.PlaceholderWithDefault(input=article, shape=None), [-1])


def _fit(values: tf.Tensor, *widths: int) -> tf.Tensor:
    """Fixed widths after the first axis, so that a row's result is the same in any batch."""
    values = values[:, : widths[0]]
    padding = [[0, 0], *([0, width - tf.shape(values)[1 + n]] for n, width in enumerate(widths))]
    filler = tf.zeros([], values.dtype)
    return tf.ensure_shape(tf.pad(values, padding, constant_values=filler), [None, *widths])
