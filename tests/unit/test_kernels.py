import numpy as np
import pytest
import tensorflow as tf

from cbsum_tf.model.kernels import (
    pointer,
    projection,
    tuned_attention,
    tuned_projection,
    tuned_vocabulary,
)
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


@pytest.mark.parametrize("with_coverage", [False, True])
def test_the_tuned_attention_equals_the_plain_one_across_groups(with_coverage, monkeypatch):
    monkeypatch.setattr(tuned_attention, "_CACHED_FLOATS", 2 * 3 * 7 * 6)  # two of five articles
    generator = np.random.default_rng(0)
    shapes = [(5, 3, 6), (5, 3, 7), (5, 7, 6), (6,), (6,)][: 4 + with_coverage]
    inputs = [tf.constant(generator.normal(size=shape), tf.float32) for shape in shapes]
    query, coverage, keys, score, coverage_weights = [*inputs, None][:5]
    arguments = (
        pointer.AttentionInputs(None, keys, None),
        pointer.Weights(None, (), None, score, coverage_weights),
    )
    results = []
    for kernel in (pointer, tuned_attention):
        with tf.GradientTape() as tape:
            tape.watch(inputs)
            scores = kernel.attention_scores(query, coverage, *arguments)
            loss = tf.reduce_sum(scores**2)
        gradients = tape.gradient(loss, inputs, unconnected_gradients="zero")
        results.append(dict(enumerate([scores, *gradients])))
    assert_same_arrays(*results, 5e-4)


@pytest.mark.parametrize("count", [1, 4, 9, 320])
def test_the_tuned_top_k_equals_the_plain_one(count):
    values = np.random.default_rng(0).permutation(6 * 320).reshape(2, 3, 320).astype(np.float32)
    values[0, 0, 70:75] += 9000  # the best of one row share a block
    for tuned, plain in zip(
        tuned_vocabulary.top_k(tf.constant(values), count),
        tf.math.top_k(values, count),
        strict=True,
    ):
        np.testing.assert_array_equal(tuned, plain)


@pytest.mark.parametrize("rows", [1, 100])
def test_the_vocabulary_in_blocks_has_the_plain_distribution_and_is_drawn_by_it(rows):
    generator = np.random.default_rng(0)
    features, kernel, bias = (
        tf.constant(generator.normal(size=shape), tf.float32) for shape in [(6, 4), (150, 4), 150]
    )
    plain = tf.nn.softmax(projection.logits(features, kernel, bias)).numpy()
    panels = tuned_vocabulary.in_panels(kernel, bias, rows)
    tuned = tuned_vocabulary.probabilities(tf.reshape(features, [2, 3, 4]), *panels)
    expected = np.pad(plain, [(0, 0), (0, 42)])
    np.testing.assert_allclose(tf.reshape(tuned, [6, -1]), expected, rtol=1e-4, atol=1e-36)
    drawn = tuned_vocabulary.draw_in_blocks(tf.tile(tuned[0, :1], [20_000, 1]), tf.constant([1, 2]))
    np.testing.assert_allclose(np.bincount(drawn, minlength=150) / 20_000, plain[0], atol=0.01)


@pytest.mark.parametrize("tuned", [False, True])
def test_a_batch_whose_targets_can_only_be_copied_has_a_gradient(tuned):
    batch = make_batch([("xx a yy", "yy xx")] * 5)
    batch = {name: ids if name == "source_ids" else ids[:, :2] for name, ids in batch.items()}
    found = values_and_gradients(make_model(train__tuned_kernels=tuned), batch)
    assert all(np.isfinite(values).all() for values in found.values())
    assert np.any(found["decoder/query"]) and not np.any(found["decoder/projection/kernel"])
