"""Starts a new model from another's weights, or from word vectors."""

import logging
from pathlib import Path

import numpy as np

from cbsum_tf.model.closed_book_model import TwoDecoderModel
from cbsum_tf.model.weights import assign_weights
from cbsum_tf.storage.stored_model import StoredModel
from data_pipeline import InputError

_log = logging.getLogger(__name__)


def inherit_weights(model: TwoDecoderModel, parent: StoredModel) -> None:
    """Copies each weight that `parent` has, and logs those that start fresh."""
    old_size, new_size = len(parent.vocabulary), len(model.vocabulary)
    fresh = []
    for name, variable in model.named_weights().items():
        array, value = parent.weights.get(name), np.array(variable.numpy())
        if array is None or not _fits(array.shape, value.shape, (old_size, new_size)):
            fresh.append(name)
            continue
        if array.shape != value.shape:
            fresh.append(f"{name} (its {new_size - old_size} new words)")
        value[tuple(map(slice, array.shape))] = array
        variable.assign(value)
    _log.info("Weights from %s. Starting fresh: %s", parent.name, ", ".join(fresh) or "none")


def _fits(old: tuple[int, ...], new: tuple[int, ...], growth: tuple[int, int]) -> bool:
    """Are two shapes the same, but for the vocabulary's growth?"""
    return len(old) == len(new) and all(
        sizes[0] == sizes[1] or sizes == growth for sizes in zip(old, new, strict=True)
    )


def inherit_encoder(model: TwoDecoderModel, parent: StoredModel) -> None:
    """Copies the encoder alone, with the layers that reduce its final state."""
    encoder = {n: v for n, v in model.named_weights().items() if n.startswith("encoder/")}
    assign_weights(encoder, parent.weights, f"train.encoder_from={parent.name}")
    _log.info("Encoder from %s", parent.name)


def inherit_word_vectors(model: TwoDecoderModel, path: str) -> None:
    """Starts the embeddings from a GloVe or word2vec text file, scaled to their own spread.

    A word takes the first vector that the file has for it in any letter case.
    """
    embeddings = np.array(model.network.embeddings.numpy())
    ids = {word: number for number, word in enumerate(model.vocabulary.words)}
    width = embeddings.shape[1]
    vectors: dict[int, np.ndarray] = {}
    with Path(path).open(encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(file, 1):
            fields = line.split()
            if not fields or (number == 1 and len(fields) == 2):  # word2vec's count and width
                continue
            word = ids.get(fields[0].lower())
            if word is None or word in vectors:
                continue
            try:
                vector = np.array(fields[1:], np.float32)
            except ValueError:  # some GloVe files have words with spaces
                continue
            if len(vector) != width or not np.isfinite(vector).all():
                raise InputError(
                    f"{path}, line {number}: has {len(vector)} numbers; expected {width} finite "
                    "ones, as model.embedding_size says"
                )
            vectors[word] = vector
    if not vectors:
        raise InputError(f"{path}: has no vector for any word; expected a word and numbers a line")
    found = np.stack(list(vectors.values()))
    embeddings[list(vectors)] = found * (embeddings.std() / (found.std() or 1))
    model.network.embeddings.assign(embeddings)
    _log.info("Vectors for %d of %d words from %s", len(vectors), len(ids), path)
