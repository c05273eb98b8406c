"""A model in this process: an export's own graph, or one that is traced from stored weights."""

from __future__ import annotations

import os
import threading
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from cbsum_tf.inference import call_options
from cbsum_tf.inference.session import Session, as_rows
from cbsum_tf.storage import export_folder
from data_pipeline import InputError

if TYPE_CHECKING:
    from cbsum_tf.config.loading import Overrides
    from cbsum_tf.storage.stored_model import ModelPath

# Those with `spans` come first.
_SIGNATURES = ("with_length", "with_all_options", "serving_default", "with_options")


class TracedModel:
    """Signatures that are traced from a model's weights, behind the interface of `Session`."""

    def __init__(self, model: ModelPath, overrides: Overrides) -> None:
        from cbsum_tf.inference.row_options import with_decoding
        from cbsum_tf.inference.signatures import make_signatures
        from cbsum_tf.storage.stored_model import load_model
        from data_pipeline.features import WordIds

        stored = with_decoding(load_model(model), overrides)
        self._functions: Mapping[str, Any] = make_signatures(
            stored.network(), WordIds(stored.vocabulary), stored.config
        )
        self._tracing = threading.Lock()
        self.inputs = {
            name: {spec.name: spec.dtype.name for spec in function.input_signature}
            for name, function in self._functions.items()
        }

    def run(self, signature: str, inputs: Mapping[str, Any]) -> dict[str, Any]:
        """Runs a signature, which is traced at its first run."""
        import tensorflow as tf

        # TensorFlow counts tracing by a direct call, over all models, towards a retracing warning.
        with self._tracing:
            function = self._functions[signature].get_concrete_function()
        values = (tf.constant(inputs[name], kind) for name, kind in self.inputs[signature].items())
        return {name: tensor.numpy() for name, tensor in function(*values).items()}


def open_model(
    model: ModelPath, overrides: Overrides = (), needs: str = "serving_default"
) -> Session | TracedModel:
    """An export as it is stored, if it has the signature `needs` and there are no overrides.

    Any other model's signatures are traced from its weights, which imports TensorFlow.
    """
    if isinstance(model, str | os.PathLike) and not overrides:
        version = export_folder.find_version(export_folder.model_path(model))
        if version is not None and needs in (session := Session(version)).inputs:
            return session
    return TracedModel(model, overrides)


class LocalModel:
    """Summarises batches of articles in this process."""

    def __init__(self, model: ModelPath, overrides: Overrides) -> None:
        self._name = str(model)
        self._model = open_model(model, overrides)

    def __call__(self, articles: list[bytes], options: Mapping[str, float]) -> list[dict[str, Any]]:
        """The outputs for each article, from the first signature that takes these options."""
        for signature in _SIGNATURES:
            names = self._model.inputs.get(signature)
            if names and options.keys() <= names.keys():
                columns = {
                    name: [options.get(name, call_options.DEFAULT)] * len(articles)
                    for name in names
                }
                return as_rows(self._model.run(signature, columns | {"article": articles}))
        raise InputError(f"{self._name}: {call_options.NO_LENGTH_SIGNATURE}")
