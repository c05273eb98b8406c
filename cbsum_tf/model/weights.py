"""Stable names for weights, which checkpoints and exports are keyed by."""

from collections.abc import Iterator, Mapping
from typing import Any

import keras
import numpy as np

from data_pipeline import InputError

Arrays = dict[str, np.ndarray]


def _walk(value: Any, path: tuple[str, ...]) -> Iterator[tuple[str, keras.Variable]]:
    if isinstance(value, keras.Variable):
        yield "/".join(path), value
    elif isinstance(value, keras.layers.Layer):
        for name, member in vars(value).items():
            # Keras's own layers keep weights such as `_kernel` behind properties.
            if not name.startswith("_") or isinstance(member, keras.Variable):
                yield from _walk(member, (*path, name.lstrip("_")))
    elif isinstance(value, Mapping | list | tuple):
        for key, member in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from _walk(member, (*path, str(key)))


def named_weights(layer: keras.layers.Layer, prefix: str = "") -> dict[str, keras.Variable]:
    """A layer's weights by their attribute paths, such as `encoder/layers/0/forward/bias`.

    Keras's own paths hold counters that depend on what else the process has built.
    """
    names: dict[int, str] = {}
    for name, variable in _walk(layer, ()):
        names.setdefault(id(variable), name)
    return {
        prefix + names.get(id(variable), f"unnamed/{number}"): variable
        for number, variable in enumerate(layer.weights)
    }


def assign_weights(variables: Mapping[str, keras.Variable], arrays: Arrays, origin: str) -> None:
    """Gives each variable the array of its name. Other arrays are ignored."""
    for name, variable in variables.items():
        if name not in arrays or arrays[name].shape != tuple(variable.shape):
            found = f"has the shape {arrays[name].shape}" if name in arrays else "is missing"
            raise InputError(
                f"{origin}: the weight {name} {found}; expected {tuple(variable.shape)}"
            )
    for name, variable in variables.items():
        variable.assign(arrays[name])
