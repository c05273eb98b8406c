"""A model in this process."""

from typing import Any

from cbsum_tf.inference.session import Session, as_rows
from cbsum_tf.storage import export_folder


class LocalModel:
    """Runs `serving_default`: an export's own, or else one that is built from the weights."""

    def __init__(self, model: Any, overrides: Any) -> None:
        version = export_folder.find_version(export_folder.model_path(model))
        if version is not None and not overrides:
            session = Session(version)
            self._function = lambda article: session.run("serving_default", {"article": article})
        else:
            from cbsum_tf.inference.row_options import with_decoding
            from cbsum_tf.inference.signatures import make_signatures
            from cbsum_tf.storage.stored_model import load_model
            from data_pipeline.features import WordIds

            stored = with_decoding(load_model(model), overrides)
            words = WordIds(stored.vocabulary)
            function = make_signatures(stored.network(), words, stored.config)["serving_default"]
            self._function = function

    def __call__(self, articles: list[bytes]) -> list[dict[str, Any]]:
        """The outputs for each article."""
        return as_rows(self._function(articles))
