"""Writes and reads the config and the vocabulary of a run or an export."""

from pathlib import Path

from cbsum_tf.config.loading import load_config, to_yaml
from cbsum_tf.config.settings import Config
from data_pipeline import InputError
from data_pipeline.atomic import write_text
from data_pipeline.preparation import vocabulary
from data_pipeline.preparation.vocabulary import Vocabulary

_CONFIG_NAME = "config.yaml"


def write_description(folder: Path, config: Config, words: Vocabulary) -> None:
    """Writes `config.yaml` and `vocabulary.tsv`."""
    write_text(folder / _CONFIG_NAME, to_yaml(config))
    words.save(folder / vocabulary.FILE_NAME)


def read_description(folder: Path) -> tuple[Config, Vocabulary]:
    """Reads what `write_description` wrote."""
    for name in (_CONFIG_NAME, vocabulary.FILE_NAME):
        if not (folder / name).is_file():
            raise InputError(f"{folder / name}: is missing")
    return load_config(folder / _CONFIG_NAME), Vocabulary.load(folder / vocabulary.FILE_NAME)
