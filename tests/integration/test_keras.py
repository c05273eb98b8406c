import re
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor

import keras
import numpy as np
import pytest
import tensorflow as tf

import cbsum_tf
import data_pipeline
from cbsum_tf import ClosedBookModel, InputError, Summarizer
from cbsum_tf.cli.demo_corpus import generate_pairs
from cbsum_tf.inference import exporter
from cbsum_tf.model import closed_book_model
from cbsum_tf.storage.stored_model import load_model
from cbsum_tf.training.provenance import describe_base
from tests import forms
from tests.support import (
    PAIRS,
    QUICK,
    ROOT,
    VOCABULARY,
    as_dataset,
    assert_same_arrays,
    assert_same_rows,
    make_batch,
    make_model,
    weights_of,
)

THREE_PAIRS = [*PAIRS[:3], ("", "")]  # so that two replicas hold unequal shares


def two_replicas():
    return tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"], tf.distribute.ReductionToOneDevice())


def fit(model, dataset, **options):
    return model.fit(dataset, shuffle=False, verbose=0, **options).history


def with_sentences(batch):
    """Every three tokens are a sentence."""
    ids = batch["source_ids"]
    return batch | {"sentence_ids": tf.where(ids > 0, tf.range(ids.shape[1]) // 3 + 1, 0)}


def clipped_gradients(model, batch):
    """The gradient of the mean loss, without `train_step`."""
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean(model(batch)["loss"])
    found = map(tf.convert_to_tensor, tape.gradient(loss, model.trainable_weights))
    gradients, norm = tf.clip_by_global_norm(list(found), model.config.train.clip_norm)
    assert norm > model.config.train.clip_norm
    return gradients


@pytest.fixture
def global_policy():
    yield keras.mixed_precision.set_global_policy
    keras.mixed_precision.set_global_policy("float32")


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


@pytest.mark.parametrize("stride", [1, 2])
def test_a_model_with_the_selection_head_takes_one_step_on_any_replicas_and_is_saved(
    stride, tmp_path
):
    """Each replica has three rows, so the stride runs across the border between them."""
    batch = with_sentences(make_batch([*PAIRS, *PAIRS[:2]]))
    settings = {"loss__selection_weight": 2, "train__decoder_stride": stride}
    terms = make_model(**settings)(batch)
    decoders = (terms["loss"] - 2 * terms["selection_loss"])[::stride]
    expected = np.mean(decoders) + 2 * np.mean(terms["selection_loss"])

    results = []
    for strategy in (tf.distribute.get_strategy(), two_replicas()):
        with strategy.scope():
            model = make_model(**settings)
            model.compile(keras.optimizers.Adagrad(0.15))
        history = fit(model, as_dataset(batch), epochs=2)
        assert history["loss"][0] == pytest.approx(expected, rel=1e-5)
        assert history["selection_loss"][1] < history["selection_loss"][0]
        results.append(weights_of(model) | history)
    assert_same_arrays(*results, 1e-5)

    model.save(tmp_path / "model.keras")
    loaded = keras.saving.load_model(tmp_path / "model.keras")
    assert_same_arrays(weights_of(loaded), weights_of(model))
    assert_same_arrays(load_model(tmp_path / "model.keras").weights, weights_of(model))


@pytest.mark.parametrize("strategy", [tf.distribute.get_strategy, two_replicas])
def test_loss_scaling_schedules_weight_decay_and_averaging_work_as_in_keras(strategy):
    def adamw():
        schedule = keras.optimizers.schedules.ExponentialDecay(0.1, 1, 0.5)
        return keras.optimizers.AdamW(schedule, 0.3, epsilon=0.01, use_ema=True, ema_momentum=0.5)

    plain, optimizer, batch = make_model("coverage", train__clip_norm=0.1), adamw(), make_batch()
    for _ in range(3):
        optimizer.apply(clipped_gradients(plain, batch), plain.trainable_weights)
    optimizer.finalize_variable_values(plain.trainable_weights)

    with strategy().scope():
        model = make_model("coverage", train__clip_norm=0.1)
        model.compile(keras.optimizers.LossScaleOptimizer(adamw(), dynamic_growth_steps=2))
    fit(model, as_dataset(batch, 3))
    assert_same_arrays(weights_of(model), weights_of(plain), 1e-5)
    assert model.optimizer.dynamic_scale.numpy() == 2**16

    model.optimizer.dynamic_scale.assign(2.0**127)  # overflows, so the step only lowers the scale
    assert fit(model, as_dataset(batch))["skipped_steps"] == [1]
    assert_same_arrays(weights_of(model), weights_of(plain), 1e-5)
    assert model.optimizer.dynamic_scale.numpy() == 2**126


@pytest.mark.parametrize("strategy", [tf.distribute.get_strategy, two_replicas])
def test_accumulated_batches_equal_one_larger_batch(strategy):
    plain, optimizer = make_model("coverage", train__clip_norm=0.1), keras.optimizers.Adagrad(0.5)
    for _ in range(2):
        optimizer.apply(clipped_gradients(plain, make_batch()), plain.trainable_weights)

    with strategy().scope():
        model = make_model("coverage", train__clip_norm=0.1)
        model.compile(keras.optimizers.Adagrad(0.5, gradient_accumulation_steps=2))
    fit(model, tf.data.Dataset.from_tensor_slices(make_batch()).batch(2, True).repeat(2))
    assert_same_arrays(weights_of(model), weights_of(plain), 1e-5)


@pytest.mark.parametrize("policy", ["mixed_bfloat16", "mixed_float16"])
def test_a_global_mixed_policy_lowers_the_products_of_training_only(policy, global_policy):
    batch = with_sentences(make_batch())
    exact = make_model("rl", True, loss__selection_weight=1)
    global_policy(policy)
    model = make_model("rl", True, loss__selection_weight=1)
    assert 0 < np.abs(model(batch)["loss"] - exact(batch)["loss"]).max() < 0.1

    served = load_model(model).network().encode(batch["source_ids"])
    np.testing.assert_array_equal(served.states, exact.network.encode(batch["source_ids"]).states)
    model.compile(keras.optimizers.Adam(0.01))
    history = fit(model, as_dataset(batch, 4), epochs=3)
    assert history["selection_loss"][-1] < history["selection_loss"][0]
    assert {weight.dtype for weight in model.weights} == {"float32"}


def test_evaluate_follows_metrics_names_and_predict_gives_each_pairs_terms():
    with two_replicas().scope():
        model = make_model("rl", True, loss__selection_weight=1)
        model.compile(keras.optimizers.SGD())
    batch = with_sentences(make_batch(THREE_PAIRS))
    terms = {name: values[:3] for name, values in model(batch).items()}
    values = model.evaluate(as_dataset(batch), verbose=0)
    means = {name: np.mean(values) for name, values in terms.items()}
    assert_same_arrays(dict(zip(model.metrics_names, values, strict=True)), means, 1e-5)
    assert_same_arrays(model.predict(as_dataset(batch), verbose=0), terms, 1e-5)


def test_inputs_that_the_model_cannot_use_are_refused():
    model, batch = make_model(), make_batch()
    model.compile(keras.optimizers.SGD())
    with pytest.raises(InputError, match=r"Summarizer\.load"):
        model.predict(tf.data.Dataset.from_tensors(["An article."]), verbose=0)
    with pytest.raises(InputError, match="no sample weights"):
        fit(model, as_dataset((batch, tf.zeros(4), tf.ones(4))))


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


def test_a_preset_keeps_its_weights_and_takes_new_heads_but_no_other_sizes():
    parent = make_model("coverage", loss__closed_book_weight=0, train__decoder_stride=4)
    heads = {"loss.closed_book_weight": 0.5, "loss.selection_weight": 1}
    model = ClosedBookModel.from_preset(parent, overrides=heads)
    assert (model.phase, model.use_coverage, model.config.train.decoder_stride) == ("xe", True, 1)
    weights, inherited = weights_of(model), weights_of(parent)
    assert_same_arrays({name: weights.pop(name) for name in inherited}, inherited)
    assert {name.split("/")[0] for name in weights} == {"auxiliary", "selector"}
    with pytest.raises(InputError, match="the weight embeddings has the shape"):
        ClosedBookModel.from_preset(parent, overrides=["model.embedding_size=9"])


def test_training_batches_are_reshuffled_and_set_the_length_limits_that_are_open(data):
    parent = make_model(decode__min_length=70, decode__max_length=80, model__max_target_length=50)

    def limits(model):
        decode = load_model(model).config.decode
        return decode.min_length, decode.max_length

    model = ClosedBookModel.from_preset(parent)
    model.make_dataset(data, "validation")
    assert limits(model) == (70, 80)
    batches = model.make_dataset(data, limit=128)
    assert limits(model) == (13, 20)  # every summary of the demo has 13 tokens
    first, second = ([str(batch["source_ids"].numpy().tolist()) for batch in batches] for _ in "12")
    assert first != second and sorted(first) == sorted(second)
    assert "sentence_ids" not in batches.element_spec

    model = ClosedBookModel.from_preset(parent, overrides=["decode.max_length=30"])
    assert limits(model) == (30, 30)
    model.make_dataset(data)
    assert limits(model) == (13, 30)


def test_export_replaces_nothing_but_an_export(tmp_path):
    model = ClosedBookModel(cbsum_tf.load_config("tiny"), VOCABULARY)
    (tmp_path / "notes.txt").write_text("mine")
    for path in (tmp_path, tmp_path / "notes.txt"):
        with pytest.raises(InputError, match="exists and is not one version"):
            model.export(path)
    with pytest.raises(InputError, match="not 'onnx'"):
        model.export(tmp_path / "new", format="onnx")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_keras_file_that_cannot_be_used_is_named(tmp_path):
    keras.Sequential([keras.Input([1]), keras.layers.Dense(1)]).save(tmp_path / "other.keras")
    make_model().save(tmp_path / "whole.keras")
    (tmp_path / "cut.keras").write_bytes((tmp_path / "whole.keras").read_bytes()[:999])
    with (
        zipfile.ZipFile(tmp_path / "whole.keras") as whole,
        zipfile.ZipFile(tmp_path / "hollow.keras", "w") as hollow,
    ):
        hollow.writestr("config.json", whole.read("config.json"))
    causes = {"other": "not a ClosedBookModel", "cut": "not a whole", "hollow": "not a whole"}
    for name, cause in causes.items():
        with pytest.raises(InputError, match=f"{name}.keras: .*{cause}"):
            load_model(tmp_path / f"{name}.keras")


def test_two_exports_at_once_get_a_version_each(tmp_path, monkeypatch):
    def write_slowly(stored, version):
        time.sleep(0.3)
        version.mkdir()

    monkeypatch.setattr(exporter, "write_version", write_slowly)
    with ThreadPoolExecutor() as pool:
        versions = pool.map(exporter.write_export, [None] * 2, [tmp_path / "news"] * 2)
    assert sorted(version.name for version in versions) == ["1", "2"]


def test_the_manuals_page_runs_and_the_live_model_its_file_and_its_export_agree(
    tmp_path, monkeypatch, capsys, global_policy
):
    (code,) = re.findall(r"(?ms)^```python\n(.*?)^```", (ROOT / "docs/keras.md").read_text())
    assert len(code.splitlines()) < 25
    pairs = list(generate_pairs(40, 0))
    table = [list(pairs[0]), *(list(pair.values()) for pair in pairs)]
    forms.write_files(tmp_path, {"pairs.csv": forms.as_csv(table)})
    monkeypatch.chdir(tmp_path)
    exec(code, page := {})
    printed, model = capsys.readouterr().out, page["model"]
    assert model.distribute_strategy.num_replicas_in_sync == 2
    assert model.history.history["val_loss"][-1] < model.history.history["val_loss"][0]

    global_policy("mixed_bfloat16")  # which must not reach inference
    articles = [pairs[0]["article"], (ROOT / "cbsum_tf/sample_article.txt").read_text()]
    live, saved, exported = (
        [result._asdict() for result in Summarizer.load(source).results(articles)]
        for source in (model, "best.keras", "exports/pairs")
    )
    assert live[0]["summary"] and printed.endswith(live[0]["summary"] + "\n")
    assert_same_rows(live, saved)
    assert_same_rows(live, exported)
    for source in ("best.keras", "exports/pairs"):
        stored = load_model(source)
        assert stored.trained["base"] == describe_base(load_model("bundled"))
        assert stored.trained["steps"][0] > 0
        assert_same_arrays(stored.weights, weights_of(model))
