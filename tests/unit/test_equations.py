import keras
import numpy as np
import pytest
import tensorflow as tf

import cbsum_tf
from cbsum_tf.model.targets import Targets
from data_pipeline.preparation.vocabulary import UNKNOWN_ID, Entry, Vocabulary
from tests.reference import Reference, rows
from tests.support import PAIRS, as_dataset, make_batch, make_model, weights_of


def reference_losses(model, batch):
    reference, loss = Reference(weights_of(model), model.use_coverage), model.config.loss
    pairs = zip(rows(batch["source_ids"]), rows(batch["pointer_target_ids"]), strict=True)
    return [
        reference.loss(s, t, loss.closed_book_weight, loss.coverage_weight) for s, t in pairs if t
    ]


@pytest.mark.parametrize("phase", ["xe", "coverage"])
@pytest.mark.parametrize("sizes", [{}, {"model__layers": 2}, {"model__tie_embeddings": True}])
def test_equations_1_2_4_and_5(phase, sizes):
    model, batch = make_model(phase, loss__coverage_weight=0.7, **sizes), make_batch()
    np.testing.assert_allclose(model(batch)["loss"], reference_losses(model, batch), rtol=1e-5)

    forced = model.network.teacher_force(
        model.network.encode(batch["source_ids"]), Targets.of(batch)
    )
    source, target = rows(batch["source_ids"])[3], rows(batch["pointer_target_ids"])[3]
    log_p, _, attention = Reference(weights_of(model), model.use_coverage).pointer(source, target)
    np.testing.assert_allclose(forced.log_probabilities[3], log_p, rtol=1e-4)
    np.testing.assert_allclose(forced.attention[3, :, : len(source)], attention, atol=1e-6)


@pytest.mark.parametrize("gamma", [0, 1 / 2, 10 / 11])
def test_coverage_weighs_the_same_beside_the_pointers_loss_at_any_gamma(gamma):
    model = make_model("coverage", loss__coverage_weight=0.7, loss__closed_book_weight=gamma)
    terms = model(make_batch())
    pointers_part = (terms["loss"] - gamma * terms.get("closed_book_loss", 0)) / (1 - gamma)
    weight = (pointers_part - terms["pointer_loss"]) / terms["coverage_loss"]
    np.testing.assert_allclose(weight, 0.7, rtol=1e-3)


def count(*configs):
    vocabulary = Vocabulary(Entry(f"w{number}") for number in range(50_000 - 4))
    return cbsum_tf.ClosedBookModel(cbsum_tf.load_config(*configs), vocabulary).count_params()


def test_paper_has_the_expected_parameter_counts():
    assert count("paper") == 34_745_505
    assert count("paper", "ablations/gamma-0") == 21_501_265
    assert 34_745_505 < count("paper", "ablations/pg-big") < 35_000_000


def test_padding_changes_nothing():
    model = make_model("coverage")
    padded = model(make_batch([*PAIRS, ("", "")], padding=5))
    for number, pair in enumerate(PAIRS):
        for name, alone in model(make_batch([pair])).items():
            assert padded[name][number].numpy() == pytest.approx(alone[0].numpy(), abs=1e-5)
    assert all(values[-1] == 0 for values in padded.values())


def test_the_logged_loss_is_the_mean_over_pairs():
    model = make_model("coverage")
    batches = [make_batch([*PAIRS[:3], ("", "")]), make_batch([PAIRS[3], *[("", "")] * 3])]
    expected = np.mean([loss for batch in batches for loss in reference_losses(model, batch)])
    dataset = as_dataset(batches[0]).concatenate(as_dataset(batches[1]))
    model.compile(keras.optimizers.SGD(0.0))
    history = model.fit(dataset, validation_data=dataset, shuffle=False, verbose=0).history
    assert history["loss"] == pytest.approx([expected], rel=1e-5)
    assert history["val_loss"] == pytest.approx([expected], rel=1e-5)


@pytest.mark.parametrize("tuned", [False, True])
@pytest.mark.parametrize(("bias", "p_gen"), [(-np.inf, 0), (-200, 0), (200, 1), (np.inf, 1)])
def test_a_shut_gate_and_an_unreachable_word_stay_finite(bias, p_gen, tuned):
    model = make_model("coverage", train__tuned_kernels=tuned)
    model.network.decoder.gate.bias.assign([bias])
    batch = make_batch([*PAIRS, ("", "")])
    assert UNKNOWN_ID in batch["pointer_target_ids"].numpy()
    with tf.GradientTape() as tape:
        terms = model(batch)
    assert terms["p_gen"].numpy()[:-1].tolist() == [p_gen] * len(PAIRS)
    for values in [terms["loss"], *tape.gradient(terms["loss"], model.trainable_weights)]:
        assert np.isfinite(tf.convert_to_tensor(values)).all()


def test_weight_names_are_stable():
    """Checkpoints and exports are keyed by these."""
    lstm, linear = ["kernel", "recurrent", "bias"], ["kernel", "bias"]
    parts = {
        "encoder/layers/0/forward": lstm,
        "encoder/layers/0/backward": lstm,
        "encoder/layers/0/reduce_cell": linear,
        "encoder/layers/0/reduce_hidden": linear,
        "decoder": ["context_input", "query", "score", "coverage"],
        "decoder/layers/0": lstm,
        **{f"decoder/{n}": linear for n in ("word_input", "key", "gate", "combine", "projection")},
        "auxiliary/layers/0": lstm,
        "auxiliary/projection": linear,
    }
    expected = {"embeddings", *(f"{layer}/{name}" for layer in parts for name in parts[layer])}
    assert set(make_model().named_weights()) == expected
