"""Finds an export's versions, and reads and writes their descriptions.

Running an export needs no `import tensorflow`, so functions that need it import it themselves.
"""

from __future__ import annotations

import atexit
import os
import shutil
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cbsum_tf.config.defaults import BUNDLED, HOME
from data_pipeline import InputError
from data_pipeline.locations import is_url
from data_pipeline.preparation.manifest import read_manifest, write_manifest

if TYPE_CHECKING:
    from tensorflow.core.protobuf import meta_graph_pb2

    from cbsum_tf.config.settings import Config
    from data_pipeline.preparation.vocabulary import Vocabulary

FORMAT_VERSION = 2
_DESCRIPTION = Path("assets.extra/cbsum")
_MANIFEST = _DESCRIPTION / "export.json"


def model_path(model: str | os.PathLike[str]) -> Path:
    """The local path that a MODEL argument names. A folder named `bundled` is `./bundled`.

    An export at a URL such as `gs://bucket/news` is first copied to a temporary folder.
    """
    if model == BUNDLED:
        return HOME / "saved_models" / BUNDLED
    name = os.fspath(model)
    if name.lower().startswith(("http://", "https://")):
        raise InputError(f"{name}: only `summarize` and `evaluate` can use a server; give a folder")
    return _download(name.rstrip("/")) if is_url(name) else Path(name)


def _download(url: str) -> Path:
    """Copies the version at `url`, or its highest version, to a folder that lasts until exit."""
    import tensorflow as tf

    gfile = tf.io.gfile
    try:
        if not gfile.exists(f"{url}/{_MANIFEST}"):
            numbers = _numbers([name.strip("/") for name in gfile.listdir(url)])
            if not (numbers and gfile.exists(f"{url}/{numbers[-1]}/{_MANIFEST}")):
                raise InputError(f"{url}: is not an export; a run must be in a local folder")
            url = f"{url}/{numbers[-1]}"
        temporary = tempfile.mkdtemp(prefix="cbsum-")
        atexit.register(shutil.rmtree, temporary, ignore_errors=True)
        version = Path(temporary, str(max(_numbers([url.rpartition("/")[2]]), default=1)))
        for folder, _, names in gfile.walk(url):
            target = version / folder.removeprefix(url).strip("/")
            target.mkdir(parents=True, exist_ok=True)
            for name in names:
                gfile.copy(f"{folder.rstrip('/')}/{name}", str(target / name))
    except tf.errors.OpError as error:
        raise InputError(f"{url}: cannot be read ({error.message})") from error
    return version


def _numbers(names: list[str]) -> list[int]:
    return sorted(int(name) for name in names if name.isascii() and name.isdigit())


def versions(folder: Path) -> list[int]:
    """The version numbers in an export folder, rising. TensorFlow Serving serves the last."""
    return _numbers([path.name for path in folder.glob("*")])


def find_version(path: Path) -> Path | None:
    """`path` if it is one version of an export, or its highest version if it has any."""
    candidates = [path, *(path / str(number) for number in versions(path)[-1:])]
    return next((folder for folder in candidates if (folder / _MANIFEST).is_file()), None)


def manifest(version: Path) -> dict[str, Any]:
    """Reads a version's manifest, and refuses a version from a newer release."""
    return read_manifest(version / _MANIFEST, FORMAT_VERSION)


def describe(version: Path, config: Config, vocabulary: Vocabulary, facts: dict[str, Any]) -> None:
    """Adds the config, the vocabulary and the manifest to a SavedModel."""
    from cbsum_tf.storage.description import write_description

    write_description(version / _DESCRIPTION, config, vocabulary)
    write_manifest(version / _MANIFEST, FORMAT_VERSION, facts)


def description(version: Path) -> tuple[Config, Vocabulary, dict[str, Any]]:
    """The config, the vocabulary and the manifest of a version."""
    from cbsum_tf.storage.description import read_description

    facts = manifest(version)
    return *read_description(version / _DESCRIPTION), facts


def decode_settings(version: Path) -> dict[str, Any]:
    """A version's `decode` settings as they are stored, unchecked."""
    import yaml

    return yaml.safe_load((version / _DESCRIPTION / "config.yaml").read_bytes())["decode"]


def meta_graph(version: Path) -> meta_graph_pb2.MetaGraphDef:
    """A version's graph and signatures, as they are stored."""
    from tensorflow.core.protobuf import saved_model_pb2

    stored = saved_model_pb2.SavedModel.FromString((version / "saved_model.pb").read_bytes())
    return stored.meta_graphs[0]


def load_saved_model(version: Path) -> Any:
    """Loads a version as a Python object, whose `weights` are its variables by name."""
    import tensorflow as tf

    manifest(version)
    try:
        return tf.saved_model.load(str(version))
    except (OSError, ValueError, IndexError, RuntimeError, tf.errors.OpError) as error:
        raise damaged(version, error) from error


def damaged(version: Path, error: Exception) -> InputError:
    """The error to raise when TensorFlow cannot load a version."""
    cause = str(error).strip().partition("\n")[0]
    return InputError(f"{version}: this export is damaged; export it again ({cause})")
