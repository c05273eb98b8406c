"""`export`: the pointer-generator alone, as a SavedModel that takes raw text."""

import logging
import os
from pathlib import Path

import filelock
import tensorflow as tf

from cbsum_tf.config.loading import Overrides
from cbsum_tf.inference import model_card, warm_up
from cbsum_tf.inference.core_ops import foreign_ops
from cbsum_tf.inference.row_options import with_decoding
from cbsum_tf.inference.signatures import make_signatures
from cbsum_tf.model.weights import named_weights
from cbsum_tf.storage import export_folder
from cbsum_tf.storage.stored_model import ModelPath, StoredModel, load_model
from data_pipeline import InputError
from data_pipeline.atomic import atomic_folder, write_text
from data_pipeline.features import WordIds
from data_pipeline.locations import local_path
from data_pipeline.preparation.write_errors import write_errors

_log = logging.getLogger(__name__)


def export(
    model: ModelPath,
    output: str | os.PathLike[str],
    *,
    overrides: Overrides = (),
    average: int = 1,
    card_notes: str | None = None,
) -> Path:
    """Writes the next version of the export `output`, and returns that version's folder.

    Args:
        model: a run, `RUN@PHASE`, `RUN@STEP`, an export, a `.keras` file or a live model.
        output: the folder of versions, as TensorFlow Serving reads it.
        overrides: `decode.*` settings, which become the export's defaults.
        average: take the mean of so many checkpoints of the phase.
        card_notes: Markdown for the model card, such as where the data came from.
    """
    output = local_path(output, "an export")
    if output.is_file() or (output / "saved_model.pb").exists():
        raise InputError(f"{output}: is a file or one version; give the folder that holds versions")
    stored = with_decoding(load_model(model, average), overrides)
    if card_notes is not None:
        stored = stored._replace(trained=stored.trained | {"notes": card_notes})
    return write_export(stored, output)


def write_export(stored: StoredModel, output: Path) -> Path:
    """Writes a model as the next version in `output`, after any export there that is under way."""
    output.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(output / ".lock"):
        version = output / str(max(export_folder.versions(output), default=0) + 1)
        write_version(stored, version)
    return version


def write_version(stored: StoredModel, version: Path) -> None:
    """Writes a model as the SavedModel `version`, and replaces what was there once it is whole."""
    network = stored.network()
    # The C++ loader cannot run a SavedModel that holds Keras layers, so this holds their variables.
    root = tf.Module()
    root.weights = {name: weight.value for name, weight in named_weights(network).items()}
    root.word_ids = WordIds(stored.vocabulary)
    signatures = make_signatures(network, root.word_ids, stored.config)
    root.__call__ = signatures["serving_default"]  # what `tensorflow_hub.KerasLayer` calls

    with atomic_folder(version, replace=True) as folder, write_errors(version):
        options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
        tf.saved_model.save(root, str(folder), signatures, options)
        facts = {"use_coverage": stored.use_coverage, "trained": stored.trained}
        export_folder.describe(folder, stored.config, stored.vocabulary, facts)
        warm_up.write_requests(folder)
        write_text(folder / model_card.FILE_NAME, model_card.as_markdown(stored))
        if foreign := foreign_ops(export_folder.meta_graph(folder).graph_def):
            _log.warning(
                "%s: the stock TensorFlow Serving may not run these ops: %s",
                version,
                ", ".join(foreign),
            )
