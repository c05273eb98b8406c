import numpy as np
import pytest
import tensorflow as tf

import cbsum_tf
from cbsum_tf.config.loading import bundled_names, flat_values
from tests.support import VOCABULARY, assert_same_arrays, make_batch, make_model

OVERLAYS = [name for name in bundled_names() if name.startswith("ablations/")]


def gradients(term, **settings):
    model = make_model(**settings)
    with tf.GradientTape() as tape:
        loss = model(make_batch())[term]
    variables = model.named_weights()
    return {
        name: np.zeros(variables[name].shape) if g is None else tf.convert_to_tensor(g).numpy()
        for name, g in tape.gradient(loss, variables).items()
    }


def part(arrays, prefix):
    return {name: array for name, array in arrays.items() if name.startswith(prefix)}


@pytest.mark.parametrize("tied", [False, True])
def test_each_cut_blocks_exactly_its_own_path(tied):
    one, two = {"loss__cut_encoder_gradient": True}, {"loss__cut_embedding_gradient": True}
    whole, cut_one, cut_two, both = (
        gradients("closed_book_loss", model__tie_embeddings=tied, **cuts)
        for cuts in ({}, one, two, one | two)
    )
    assert all(g.any() for g in part(whole, "encoder").values())
    assert not any(g.any() for g in part(cut_one, "encoder").values())
    assert_same_arrays(part(whole, "encoder"), part(cut_two, "encoder"))
    for cut in (cut_one, cut_two, both):
        assert_same_arrays(part(whole, "auxiliary"), part(cut, "auxiliary"))

    # The embeddings get one share through the encoder and one directly, and each cut takes one.
    assert cut_one["embeddings"].any() and cut_two["embeddings"].any()
    assert not both["embeddings"].any()
    shares = cut_one["embeddings"] + cut_two["embeddings"]
    np.testing.assert_allclose(shares, whole["embeddings"], atol=1e-6)


def test_cuts_leave_the_pointer_decoder_alone():
    cuts = {"loss__cut_encoder_gradient": True, "loss__cut_embedding_gradient": True}
    assert_same_arrays(gradients("pointer_loss"), gradients("pointer_loss", **cuts))


def test_no_second_head_is_built_at_gamma_zero():
    model = make_model(loss__closed_book_weight=0)
    assert model.auxiliary is None
    terms = model(make_batch())
    np.testing.assert_array_equal(terms["loss"], terms["pointer_loss"])


def test_the_overlays_are_the_rows_of_tables_6_to_8():
    base = flat_values(cbsum_tf.load_config("paper")).items()
    changes = {
        name.removeprefix("ablations/"): dict(
            flat_values(cbsum_tf.load_config("paper", name)).items() - base
        )
        for name in OVERLAYS
    }
    gamma = "loss.closed_book_weight"
    assert changes == {
        "gamma-0": {gamma: 0},
        "gamma-1-2": {gamma: 1 / 2},
        "gamma-2-3": {},
        "gamma-5-6": {gamma: 5 / 6},
        "gamma-10-11": {gamma: 10 / 11},
        "cut-encoder-gradient": {"loss.cut_encoder_gradient": True},
        "cut-embedding-gradient": {"loss.cut_embedding_gradient": True},
        "fixed-encoder": {gamma: 0, "train.fixed_encoder": True},
        "second-pointer": {gamma: 1 / 2, "model.auxiliary_decoder": "pointer"},
        "two-layers": {gamma: 0, "model.layers": 2},
        "pg-big": {
            gamma: 0,
            "model.embedding_size": 192,
            "model.hidden_size": 396,
            "model.attention_size": 792,
        },
    }


@pytest.mark.parametrize("overlay", OVERLAYS)
def test_every_overlay_starts_near_chance(overlay):
    config = cbsum_tf.load_config("tiny", overlay, overrides=["train.tuned_kernels=false"])
    loss = cbsum_tf.ClosedBookModel(config, VOCABULARY)(make_batch())["loss"]
    assert 1.5 < np.mean(loss) < 3.5
