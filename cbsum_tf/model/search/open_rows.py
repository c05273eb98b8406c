"""Loop state whose rows leave as they finish, so that they cost no more time."""

from typing import Any, TypeVar

import tensorflow as tf

_Rows = TypeVar("_Rows")


def keep_rows(structure: _Rows, flags: tf.Tensor) -> _Rows:
    """The flagged rows of each tensor."""
    places = tf.where(flags)[:, 0]
    return tf.nest.map_structure(lambda values: tf.gather(values, places), structure)


def drop_rows(structure: _Rows, done: tf.Tensor) -> _Rows:
    """The other rows; nothing is copied while none is done."""
    return tf.cond(tf.reduce_any(done), lambda: keep_rows(structure, ~done), lambda: structure)


def loose_shapes(structure: Any) -> Any:
    """Shape invariants that fix only the width of [B, ·, features] tensors."""

    def loosen(tensor: tf.Tensor) -> tf.TensorShape:
        is_features = tensor.shape.rank == 3 and tensor.dtype == tf.float32
        return tf.TensorShape(
            [None] * (tensor.shape.rank - 1) + [tensor.shape[-1] if is_features else None]
        )

    return tf.nest.map_structure(loosen, structure)
