"""Starts a new model from another's weights."""

import logging

import numpy as np

from cbsum_tf.model.closed_book_model import ClosedBookModel
from cbsum_tf.model.weights import assign_weights
from cbsum_tf.storage.stored_model import StoredModel

_log = logging.getLogger(__name__)


def inherit_weights(model: ClosedBookModel, parent: StoredModel) -> None:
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


def inherit_encoder(model: ClosedBookModel, parent: StoredModel) -> None:
    """Copies the encoder alone, with the layers that reduce its final state."""
    encoder = {n: v for n, v in model.named_weights().items() if n.startswith("encoder/")}
    assign_weights(encoder, parent.weights, f"train.encoder_from={parent.name}")
    _log.info("Encoder from %s", parent.name)
