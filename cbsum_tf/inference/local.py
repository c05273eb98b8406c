"""A model in this process."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import tensorflow as tf

from cbsum_tf.config.loading import Overrides
from cbsum_tf.inference.row_options import with_decoding
from cbsum_tf.inference.signatures import make_signatures
from cbsum_tf.storage import export_folder
from cbsum_tf.storage.stored_model import ModelPath, load_model, model_path
from data_pipeline.features import WordIds


class LocalModel:
    """Runs `serving_default`: an export's own, or else one that is built from the weights."""

    def __init__(self, model: ModelPath, overrides: Overrides) -> None:
        version = export_folder.find_version(model_path(model))
        if version is not None and not overrides:
            self._loaded = export_folder.load_saved_model(version)  # it owns the variables
            signatures = self._loaded.signatures
        else:
            stored = with_decoding(load_model(model), overrides)
            signatures = make_signatures(
                stored.network(), WordIds(stored.vocabulary), stored.config
            )
        self._function = signatures["serving_default"]

    def __call__(self, articles: list[bytes]) -> list[dict[str, Any]]:
        """The outputs for each article."""
        return as_rows(self._function(article=tf.constant(articles)))


def as_rows(outputs: Mapping[str, tf.Tensor]) -> list[dict[str, Any]]:
    """A signature's outputs as plain Python values, with one dict for each row."""

    def plain(tensor: tf.Tensor) -> list[Any]:
        array = tensor.numpy()
        is_text = tensor.dtype == tf.string
        return (np.frompyfunc(bytes.decode, 1, 1)(array) if is_text else array).tolist()

    columns = map(plain, outputs.values())
    return [dict(zip(outputs, row, strict=True)) for row in zip(*columns, strict=True)]
