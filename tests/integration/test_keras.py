import keras
import numpy as np
import pytest
import tensorflow as tf

import cbsum_tf
import data_pipeline
from cbsum_tf.model import closed_book_model
from tests.support import (
    PAIRS,
    QUICK,
    as_dataset,
    assert_same_arrays,
    make_batch,
    make_model,
    weights_of,
)

THREE_PAIRS = [*PAIRS[:3], ("", "")]  # so that two replicas hold unequal shares


def two_replicas():
    return tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"], tf.distribute.ReductionToOneDevice())


def fit(model, dataset, **options):
    return model.fit(dataset, shuffle=False, verbose=0, **options).history


@pytest.mark.parametrize("tuned", [False, True])
def test_three_clipped_steps_on_two_replicas_equal_those_on_one(tuned):
    results = []
    for strategy in (tf.distribute.get_strategy(), two_replicas()):
        with strategy.scope():
            model = make_model(
                "coverage", train__clip_norm=0.1, train__tuned_kernels=tuned, model__layers=2
            )
            model.compile(keras.optimizers.Adagrad(0.15))
        history = fit(model, as_dataset(make_batch(THREE_PAIRS)), epochs=3)
        assert min(history["gradient_norm"]) > 0.2
        assert history["loss"][2] < history["loss"][0]
        results.append(weights_of(model) | history)
    assert_same_arrays(*results, 1e-5)


def test_adagrad_gets_the_clipped_and_merged_gradient():
    model, batch = make_model(train__clip_norm=0.1), make_batch()
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean(model(batch)["loss"])
    found = tape.gradient(loss, model.named_weights())
    gradients = {n: tf.convert_to_tensor(g).numpy() for n, g in found.items() if g is not None}
    scale = 0.1 / np.sqrt(sum((g**2).sum() for g in gradients.values()))
    expected = weights_of(model)
    for name, g in gradients.items():
        expected[name] = expected[name] - 0.15 * scale * g / np.sqrt(1e-3 + (scale * g) ** 2)
    model.compile(keras.optimizers.Adagrad(0.15, initial_accumulator_value=1e-3, epsilon=0))
    model.train_on_batch(batch)
    assert_same_arrays(weights_of(model), expected, 1e-5)


def test_replicas_sample_differently(monkeypatch):
    with two_replicas().scope():
        model = make_model("rl")
        model.compile(keras.optimizers.SGD(0.0))
    seen, roll_out = [], closed_book_model.greedy_and_sampled

    def spy(*arguments):
        results = roll_out(*arguments)
        tf.numpy_function(lambda *ids: seen.append([str(i) for i in map(rows, ids)]), results, [])
        return results

    def rows(ids):
        return [row[row > 0].tolist() for row in ids]

    monkeypatch.setattr(closed_book_model, "greedy_and_sampled", spy)
    fit(model, as_dataset(make_batch([PAIRS[0]] * 4), 2))
    greedy, sampled = zip(*seen, strict=True)
    assert (len(set(greedy)), len(set(sampled))) == (1, 4)  # two replicas, two steps


@pytest.mark.parametrize("strategy", [tf.distribute.get_strategy, two_replicas])
def test_a_step_that_is_not_finite_is_skipped_and_counted(strategy):
    with strategy().scope():
        model = make_model()
        model.compile(keras.optimizers.Adam(0.01))
    # Only the word "h" is poisoned, and only the second replica meets it.
    table = model.network.embeddings.numpy().copy()
    table[model.vocabulary.words.index("h")] = np.nan
    model.network.embeddings.assign(table)
    good, bad = make_batch(PAIRS[:2]), make_batch([PAIRS[0], ("h", "a b c d e")])

    assert fit(model, as_dataset(good))["skipped_steps"] == [0]
    before = weights_of(model) | dict(enumerate(v.numpy() for v in model.optimizer.variables))
    assert fit(model, as_dataset(bad, 2))["skipped_steps"] == [2]
    after = weights_of(model) | dict(enumerate(v.numpy() for v in model.optimizer.variables))
    assert_same_arrays(before, after)
    assert np.isfinite(fit(model, as_dataset(bad).concatenate(as_dataset(good)))["loss"]).all()


def test_dropout_acts_in_training_only():
    model, batch = make_model(train__dropout=0.5), make_batch()
    np.testing.assert_array_equal(model(batch)["loss"], make_model()(batch)["loss"])
    assert not np.allclose(model(batch, training=True)["loss"], model(batch)["loss"])


def test_plain_fit_with_keras_callbacks_and_a_saved_model_that_trains_on(data, tmp_path):
    vocabulary = data_pipeline.PreparedData(data).vocabulary(100)
    batches = data_pipeline.make_dataset(data, vocabulary, max_source_length=20, limit=64)
    model = cbsum_tf.ClosedBookModel(cbsum_tf.load_config("tiny", QUICK), vocabulary, "coverage")
    model.compile(keras.optimizers.Adam(0.01))
    callbacks = [
        keras.callbacks.ModelCheckpoint(tmp_path / "best.keras", save_best_only=True),
        keras.callbacks.EarlyStopping(min_delta=100, patience=2),
        keras.callbacks.LearningRateScheduler(lambda epoch: 0.01 / (epoch + 1)),
        keras.callbacks.CSVLogger(tmp_path / "log.csv"),
        keras.callbacks.TensorBoard(tmp_path / "board", write_graph=False),
        keras.callbacks.TerminateOnNaN(),
    ]
    history = fit(model, batches, validation_data=batches, epochs=9, callbacks=callbacks)
    assert history["learning_rate"] == pytest.approx([0.01, 0.005, 0.01 / 3])
    assert history["val_loss"] == sorted(history["val_loss"], reverse=True)
    assert "val_pointer_loss" in (tmp_path / "log.csv").read_text()

    model.save(tmp_path / "model.keras")
    for name in ("best.keras", "model.keras"):
        loaded = keras.saving.load_model(tmp_path / name)
        assert_same_arrays(weights_of(loaded), weights_of(model))
    assert (loaded.phase, loaded.vocabulary.entries) == ("coverage", vocabulary.entries)
    fit(model, batches), fit(loaded, batches)
    assert_same_arrays(weights_of(loaded), weights_of(model), 1e-6)
