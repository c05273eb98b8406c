"""Where an export keeps its versions and its description."""

from pathlib import Path
from typing import Any

import tensorflow as tf
from tensorflow.core.protobuf import meta_graph_pb2, saved_model_pb2

from cbsum_tf.config.settings import Config
from cbsum_tf.storage.description import read_description, write_description
from data_pipeline import InputError
from data_pipeline.preparation.manifest import read_manifest, write_manifest
from data_pipeline.preparation.vocabulary import Vocabulary

FORMAT_VERSION = 2
_DESCRIPTION = Path("assets.extra/cbsum")
_MANIFEST = _DESCRIPTION / "export.json"


def versions(folder: Path) -> list[int]:
    """The version numbers in an export folder, rising. TensorFlow Serving serves the last."""
    names = (path.name for path in folder.glob("*"))
    return sorted(int(name) for name in names if name.isascii() and name.isdigit())


def find_version(path: Path) -> Path | None:
    """`path` if it is one version of an export, or its highest version if it has any."""
    candidates = [path, *(path / str(number) for number in versions(path)[-1:])]
    return next((folder for folder in candidates if (folder / _MANIFEST).is_file()), None)


def describe(version: Path, config: Config, vocabulary: Vocabulary, facts: dict[str, Any]) -> None:
    """Adds the description to a SavedModel."""
    write_description(version / _DESCRIPTION, config, vocabulary)
    write_manifest(version / _MANIFEST, FORMAT_VERSION, facts)


def description(version: Path) -> tuple[Config, Vocabulary, dict[str, Any]]:
    """The config, the vocabulary and the manifest of a version."""
    manifest = read_manifest(version / _MANIFEST, FORMAT_VERSION)
    return *read_description(version / _DESCRIPTION), manifest


def meta_graph(version: Path) -> meta_graph_pb2.MetaGraphDef:
    """A version's graph and signatures, as they are stored."""
    stored = saved_model_pb2.SavedModel.FromString((version / "saved_model.pb").read_bytes())
    return stored.meta_graphs[0]


def load_saved_model(version: Path) -> Any:
    """Loads a version, which must not be from a newer release."""
    read_manifest(version / _MANIFEST, FORMAT_VERSION)
    try:
        return tf.saved_model.load(str(version))
    except (OSError, ValueError, IndexError, RuntimeError, tf.errors.OpError) as error:
        cause = str(error).strip().splitlines()[0]
        raise InputError(f"{version}: this export is damaged; export it again ({cause})") from error
