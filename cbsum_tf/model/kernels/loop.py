"""What the kernels' loops over time share."""

from collections.abc import Callable, Sequence
from typing import Any

import tensorflow as tf

_CAPACITY_GRAIN = 100

Step = Callable[[tf.Tensor, Any], tuple[Any, Sequence[tf.Tensor]]]


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compiles one half of a custom gradient with XLA.

    No tape may look inside: it would add loop accumulators that XLA cannot size.
    """
    traced = tf.function(function, jit_compile=True, autograph=False)

    def detach(value: Any) -> Any:
        return tf.stop_gradient(value) if tf.is_tensor(value) else value

    return lambda *arguments: traced(*tf.nest.map_structure(detach, arguments))


def scan(
    step: Step,
    state: Any,
    steps: tf.Tensor,
    shapes: Sequence[Sequence[int | None]],
    capacity: int | None = None,
    reverse: bool = False,
) -> tuple[Any, list[tf.Tensor]]:
    """Runs `state, outputs = step(t, state)`; returns the last state and the stacked outputs.

    Args:
        step: one step of the loop.
        state: a structure of tensors.
        steps: how many steps to run.
        shapes: the shape of each output of a step.
        capacity: under XLA, the fixed length of the stacks; rows past `steps` are zero.
        reverse: count `t` down to 0.
    """
    size = steps if capacity is None else capacity
    stacks = [tf.TensorArray(tf.float32, size, element_shape=shape) for shape in shapes]

    def body(done: tf.Tensor, state: Any, stacks: list[tf.TensorArray]) -> tuple[Any, ...]:
        t = steps - 1 - done if reverse else done
        new_state, outputs = step(t, state)
        new_state = tf.nest.map_structure(
            lambda new, old: tf.ensure_shape(new, old.shape), new_state, state
        )
        return done + 1, new_state, [s.write(t, o) for s, o in zip(stacks, outputs, strict=True)]

    _, state, stacks = tf.while_loop(lambda done, *_: done < steps, body, (0, state, stacks))
    return state, [stack.stack() for stack in stacks]


def to_capacity(values: tf.Tensor) -> tf.Tensor:
    """Pads the time axis, the first, to a round length, so that XLA compiles few shapes."""
    missing = -tf.shape(values)[0] % _CAPACITY_GRAIN
    return tf.pad(values, [[0, missing]] + [[0, 0]] * (values.shape.rank - 1))


def flat_product(left: tf.Tensor, right: tf.Tensor) -> tf.Tensor:
    """The sum over T and B of outer products: [T, B, M] and [T, B, N] give [M, N]."""
    return tf.matmul(
        tf.reshape(left, [-1, left.shape[-1]]),
        tf.reshape(right, [-1, right.shape[-1]]),
        transpose_a=True,
    )
