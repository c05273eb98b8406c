"""The requests that a server runs before it takes traffic, so that no client waits for set-up."""

from collections.abc import Iterator
from pathlib import Path

import tensorflow as tf
from tensorflow_serving.apis import prediction_log_pb2

from cbsum_tf.inference import row_options

_FILE = Path("assets.extra/tf_serving_warmup_requests")
# Model-written, so that an export holds no sentence of its training text.
_ARTICLE = "The harbour opened again on Monday, after a week of storms. Ferries will run as usual."


def requests() -> Iterator[tuple[str, dict[str, tf.Tensor]]]:
    """Each signature's name, and inputs for it."""
    article = {"article": tf.constant([_ARTICLE])}
    yield "serving_default", article
    yield "with_length", article | row_options.defaults(1, row_options.LENGTH_TYPES)
    for name in ("with_options", "explain"):
        yield name, article | row_options.defaults(1)
    for name in ("with_all_options", "explain_all_options"):
        yield name, article | row_options.defaults(1, row_options.ALL_TYPES)


def write_requests(version: Path) -> None:
    """Writes the file in which TensorFlow Serving looks for them."""
    with tf.io.TFRecordWriter(str(version / _FILE)) as writer:
        for signature, inputs in requests():
            log = prediction_log_pb2.PredictionLog()
            request = log.predict_log.request
            request.model_spec.signature_name = signature
            for name, values in inputs.items():
                request.inputs[name].CopyFrom(tf.make_tensor_proto(values.numpy(), values.dtype))
            writer.write(log.SerializeToString(deterministic=True))
