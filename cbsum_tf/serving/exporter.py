"""`export`: the pointer-generator alone, as a SavedModel that takes raw text."""

import os
from pathlib import Path

import tensorflow as tf

from cbsum_tf.config_files import Overrides
from cbsum_tf.model.text_graph import summarize_function
from cbsum_tf.model.weights import named_weights
from cbsum_tf.storage import export_folder
from cbsum_tf.storage.stored_model import ModelPath, load_model
from data_pipeline import InputError
from data_pipeline.atomic import atomic_folder
from data_pipeline.features import WordIds
from data_pipeline.write_errors import write_errors


def export(
    model: ModelPath, output: str | os.PathLike[str], *, overrides: Overrides = (), average: int = 1
) -> Path:
    """Writes the next version of the export `output`, and returns that version's folder.

    Args:
        model: a run, `RUN@PHASE`, `RUN@STEP` or an export.
        output: the folder of versions, as TensorFlow Serving reads it.
        overrides: `decode.*` settings, which become the export's defaults.
        average: take the mean of so many checkpoints of the phase.
    """
    output = Path(output)
    if output.is_file() or (output / "saved_model.pb").exists():
        raise InputError(f"{output}: is a file or one version; give the folder that holds versions")
    stored = load_model(model, average).with_decoding(overrides)
    network = stored.network()

    # The C++ loader cannot run a SavedModel that holds Keras layers, so this holds their variables.
    root = tf.Module()
    root.weights = {name: weight.value for name, weight in named_weights(network).items()}
    root.word_ids = WordIds(stored.vocabulary)
    root.summarize = summarize_function(network, root.word_ids, stored.config)

    version = output / str(max(export_folder.versions(output), default=0) + 1)
    with atomic_folder(version) as folder, write_errors(version):
        options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
        tf.saved_model.save(root, str(folder), {"serving_default": root.summarize}, options)
        facts = {"use_coverage": stored.use_coverage, "trained": stored.trained}
        export_folder.describe(folder, stored.config, stored.vocabulary, facts)
    return version
