import numpy as np
import pytest
import tensorflow as tf

from cbsum_tf.model.kernels import projection, tuned_projection
from tests.support import PAIRS, assert_same_arrays, make_batch, make_model


def values_and_gradients(model, batch):
    with tf.GradientTape() as tape:
        terms = model(batch)
        # Unequal factors, so that a gradient that is sent to the wrong row shows.
        loss = tf.reduce_sum(terms["loss"] * [1.0, -2.0, 0.5, 3.0, 1.0])
    gradients = tape.gradient(loss, model.named_weights())
    return terms | {name: tf.convert_to_tensor(g) for name, g in gradients.items() if g is not None}


@pytest.mark.parametrize(
    ("phase", "settings"),
    [
        ("xe", {}),
        ("coverage", {"model__tie_embeddings": True}),
        ("coverage", {"model__layers": 2}),
        ("coverage", {"model__auxiliary_decoder": "pointer"}),
    ],
)
def test_tuned_kernels_equal_the_plain_ones(phase, settings):
    batch = make_batch([*PAIRS, ("", "")], padding=2)
    plain, tuned = (
        values_and_gradients(make_model(phase, train__tuned_kernels=flag, **settings), batch)
        for flag in (False, True)
    )
    assert ("decoder/coverage" in tuned) == (phase == "coverage")
    assert all(np.any(values) for values in plain.values())
    assert_same_arrays(plain, tuned, 2e-5)


def test_the_tuned_projection_survives_underflow():
    inputs = [tf.constant([[1.0], [0.1]]), tf.constant([[300.0], [0.0], [-1.0]]), tf.zeros(3)]
    results = []
    for kernel in (projection, tuned_projection):
        with tf.GradientTape() as tape:
            tape.watch(inputs)
            log_p = kernel.log_probability(*inputs, tf.constant([1, 0]))
        results.append(dict(enumerate([log_p, *tape.gradient(log_p, inputs)])))
    assert results[1][0][0] == -300
    assert_same_arrays(*results, 1e-4)
