"""Finds the model that a MODEL argument names."""

import json
import os
import zipfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cbsum_tf.config.loading import load_config
from cbsum_tf.config.settings import Config
from cbsum_tf.model.closed_book_model import TwoDecoderModel
from cbsum_tf.model.pointer_generator import PointerGenerator
from cbsum_tf.model.weights import Arrays, assign_weights, named_weights
from cbsum_tf.storage import export_folder
from cbsum_tf.storage.checkpoints import read_checkpoint
from cbsum_tf.storage.run_folder import CheckpointFile, RunFolder
from data_pipeline import InputError
from data_pipeline.preparation.vocabulary import Vocabulary

ModelPath = str | os.PathLike[str] | TwoDecoderModel


class StoredModel(NamedTuple):
    """A trained model, read from a run, an export, a `.keras` file or a live model."""

    name: str
    config: Config
    vocabulary: Vocabulary
    weights: Arrays
    use_coverage: bool
    trained: dict[str, Any]  # for the model card: `phase`, `steps`, `best`, `data`, `base`, ...

    def network(self) -> PointerGenerator:
        """The served part of the model, with its weights. It needs no second head's code."""
        selects = self.config.loss.selection_weight > 0
        network = PointerGenerator(
            self.config.model, len(self.vocabulary), self.use_coverage, selects
        )
        assign_weights(named_weights(network), self.weights, self.name)
        return network


def load_model(model: ModelPath, average: int = 1) -> StoredModel:
    """Reads a MODEL.

    That is a run (its last phase's best), `RUN@PHASE`, `RUN@STEP`, an export or a version of it,
    `bundled`, a `.keras` file, or a live model, whose current weights are copied.

    With `average` above 1, the weights are the mean of so many checkpoints of that phase: its
    last, or those that end at STEP.
    """
    if average < 1:
        raise InputError(f"--average must be at least 1, not {average}")
    if isinstance(model, TwoDecoderModel):
        return _from_keras(model.name, model, average)
    name, path, choice = str(model), export_folder.model_path(model), ""
    if path.suffix.lower() == ".keras" and path.is_file():
        return _from_keras(name, _read_keras_file(path), average)
    if not path.exists() and "@" in path.name:
        folder, _, choice = name.rpartition("@")
        path = Path(folder)
    if RunFolder(path).exists():
        return _from_run(name, RunFolder(path), choice, average)
    if version := export_folder.find_version(path):
        if choice or average > 1:
            raise InputError(f"{name}: an export has no phases or checkpoints; name its run")
        config, vocabulary, manifest = export_folder.description(version)
        variables = export_folder.load_saved_model(version).weights
        weights = {key: variable.numpy() for key, variable in variables.items()}
        return StoredModel(
            name, config, vocabulary, weights, manifest["use_coverage"], manifest["trained"]
        )
    cause = "is neither a run nor an export" if path.exists() else "does not exist"
    raise InputError(
        f"{path}: {cause}; give a folder that `cbsum train` or `cbsum export` wrote, or a .keras "
        "file"
    )


def _read_keras_file(path: Path) -> TwoDecoderModel:
    """Reads the weights that `model.save` wrote. No class or code that the file names is run."""
    try:
        with zipfile.ZipFile(path) as archive:
            arguments = json.loads(archive.read("config.json"))["config"]
            if not {"config", "vocabulary", "phase"} <= arguments.keys():
                raise InputError(f"{path}: holds a Keras model that is not a ClosedBookModel")
        model = TwoDecoderModel.from_config(arguments)
        model.load_weights(path)
    except InputError:
        raise
    except (zipfile.BadZipFile, KeyError, ValueError, OSError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"{path}: is not a whole .keras file ({cause})") from error
    return model


def _from_keras(name: str, model: TwoDecoderModel, average: int) -> StoredModel:
    if average > 1:
        raise InputError(f"{name}: a Keras model has no checkpoints to average")
    # Length limits that neither the config nor the training data has set restrict nothing.
    least = model.config.decode.min_length or 0
    most = model.config.decode.max_length or max(model.config.model.max_target_length, least)
    config = load_config(model.config, {"decode": {"min_length": least, "max_length": most}})
    weights = {key: variable.numpy() for key, variable in model.named_weights().items()}
    origin = model.current_provenance()
    trained = {
        "phase": model.phase,
        "steps": [origin.steps],
        "data": origin.data,
        "base": origin.base,
    }
    return StoredModel(name, config, model.vocabulary, weights, model.use_coverage, trained)


def _choose(run: RunFolder, choice: str) -> CheckpointFile:
    if choice.isascii() and choice.isdigit():
        return run.checkpoint_at(int(choice))
    newest = run.newest()
    if newest is None:
        raise InputError(f"{run.path}: has no checkpoint yet")
    best = {phase: int(scores["step"]) for phase, scores in newest.progress.best.items()}
    if choice and choice not in best:
        raise InputError(
            f"{run.path}: has no best checkpoint of a phase {choice!r}; "
            f"it has {', '.join(best) or 'not been validated yet'}"
        )
    return run.checkpoint_at(
        best[choice] if choice else max(best.values(), default=newest.progress.step)
    )


def _from_run(name: str, run: RunFolder, choice: str, average: int) -> StoredModel:
    files = [_choose(run, choice)]
    config, vocabulary = run.description()
    if average > 1:
        phase, last = files[0].phase, files[0].step if choice.isdigit() else np.inf
        files = [f for f in run.checkpoints() if f.phase == phase and f.step <= last][-average:]
        if len(files) < average:
            raise InputError(
                f"{name}: cannot average {average} checkpoints, as the phase {phase} has "
                f"{len(files)}; see train.keep_checkpoints"
            )
    weights: Arrays = {}
    for file in files:
        checkpoint = read_checkpoint(file.path)
        weights = {k: weights.get(k, 0) + w / len(files) for k, w in checkpoint.weights.items()}
    origin = run.origin()
    trained = {
        "phase": files[0].phase,
        "steps": [file.step for file in files],
        "best": checkpoint.progress.best,
        "data": origin["data"],
        "base": origin.get("base"),
    }
    return StoredModel(name, config, vocabulary, weights, checkpoint.progress.use_coverage, trained)
