import errno
import json
import os
import shutil

import keras
import numpy as np
import pytest
from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator

import cbsum_tf
from cbsum_tf import InputError, TrainingError
from cbsum_tf.cli.demo_corpus import generate_pairs
from cbsum_tf.model import closed_book_model
from cbsum_tf.model.weights import assign_weights
from cbsum_tf.storage.checkpoints import read_checkpoint
from cbsum_tf.storage.run_folder import RunFolder
from cbsum_tf.storage.stored_model import load_model
from cbsum_tf.training import supervisor
from cbsum_tf.training.provenance import describe_base
from cbsum_tf.training.validation import Validation, monitored_score
from data_pipeline import make_dataset
from tests.support import QUICK, assert_same_arrays, logged, newest, weights_of, write_rows

STYLES = ("free", "faithful")


def train(data, output, *overlays, phases=("xe",), **settings):
    overrides = {"xe.decay": "none"} | {k.replace("__", "."): v for k, v in settings.items()}
    return cbsum_tf.train(
        ["tiny", QUICK, *overlays], data, output, overrides=overrides, phases=phases
    )


def steps_kept(run):
    return [file.step for file in RunFolder(run).checkpoints()]


@pytest.fixture
def scripted(monkeypatch):
    """Replaces validation with a list of (loss, ROUGE) that a test fills; the last one repeats."""
    script = []

    def validate():
        loss, rouge = script.pop(0) if len(script) > 1 else script[0]
        scores = {"pointer_loss": loss, "rouge1": rouge, "rouge2": rouge, "rougeL": rouge}
        return Validation(scores, [])

    monkeypatch.setattr(supervisor, "Validator", lambda *_: validate)
    return script


def test_a_run_keeps_each_phase_and_names_it(run):
    assert steps_kept(run) == [120, 160, 200, 206, 210]
    models = {name: load_model(f"{run}{name}") for name in ("", "@xe", "@206", "@160")}
    result = newest(run).progress.best["rl"]["step"]
    assert [model.trained["steps"] for model in models.values()] == [[result], [200], [206], [160]]
    assert [models[name].weights["decoder/coverage"].any() for name in ("@xe", "@206")] == [0, 1]
    assert (models[""].config.decode.min_length, models[""].config.decode.max_length) == (13, 20)

    mean = {n: (w + models["@160"].weights[n]) / 2 for n, w in models["@xe"].weights.items()}
    assert_same_arrays(load_model(f"{run}@xe", average=2).weights, mean, 1e-7)


def test_coverage_keeps_the_optimiser_and_rl_gets_a_fresh_adam(run):
    files = RunFolder(run).checkpoints()[-2:]
    assert [read_checkpoint(file.path).optimizer["iterations"] for file in files] == [206, 4]


def test_tensorboard_and_the_plain_file_hold_the_same_scalars(run):
    last = logged(run, "train")[-1] | {"step": 210}
    losses = {"loss", "pointer_loss", "closed_book_loss", "coverage_loss", "rl_loss"}
    assert losses | {"sampled_reward", "greedy_reward", "gradient_norm", "p_gen"} < set(last)
    assert [row["step"] for row in logged(run, "validation")] == [200, 200, 206, 206, 210]
    rates = [row["learning_rate"] for row in logged(run, "train", "xe")]
    assert rates == pytest.approx([0.01 * (1 - (step - 1) / 200) for step in range(20, 201, 20)])

    events = EventAccumulator(str(run / "tensorboard")).Reload()
    for split in ("train", "validation"):
        row = logged(run, split)[-1]
        for name in set(row) - {"step", "phase", "split"}:
            event = events.Tensors(f"{split}/{name}")[-1]
            value = np.frombuffer(event.tensor_proto.tensor_content, np.float32)[0]
            assert (event.step, value) == (210, pytest.approx(row[name]))
    assert b"\n    It carries" in events.Tensors("examples/1")[-1].tensor_proto.string_val[0]


def test_early_stopping_and_the_next_phase_starts_from_the_best(data, tmp_path, scripted):
    scripted += [(3, 0), (1, 0), (2, 9), (np.nan, 9), (1, 9), (2, 9)]
    scripted += [(1, 0), (5, 1), (9, 2), (1, 2)]  # rl: its start, and three steps
    early = {"xe__steps": None, "xe__validate_every": 1, "xe__patience": 4}
    by_rouge = {"rl__steps": 50, "rl__validate_every": 1, "rl__patience": 1}
    report = train(
        data, tmp_path, phases=["xe", "rl"], rl__learning_rate=1e-30, **early, **by_rouge
    )
    assert report["steps"] == 9
    assert {phase: best["step"] for phase, best in report["best"].items()} == {"xe": 2, "rl": 8}
    assert steps_kept(tmp_path) == [2, 4, 5, 6, 7, 8, 9]
    assert_same_arrays(newest(tmp_path).weights, load_model(f"{tmp_path}@xe").weights, 1e-20)
    assert not newest(tmp_path).progress.use_coverage  # Table 1's RL, without coverage
    assert "coverage_loss" not in logged(tmp_path, "train")[-1]


def test_a_phase_that_only_harms_leaves_the_result_as_it_was(run, data, tmp_path, call):
    copy = shutil.copytree(run, tmp_path / "run")
    for file in RunFolder(copy).checkpoints():
        if file.phase != "xe":
            file.path.unlink()
    flags = ["--config", copy / "config.yaml", "--data", data, "--output", copy]
    status, output, messages = call("train", *flags, "--phases=xe,rl", "--set=rl.learning_rate=2")
    assert status == 0, messages
    start, end = logged(copy, "validation", "rl")
    assert end["rouge1"] < start["rouge1"] == logged(copy, "validation", "xe")[-1]["rouge1"]
    for name in (copy, f"{copy}@rl"):
        assert_same_arrays(load_model(name).weights, load_model(f"{run}@xe").weights)
    assert "The phase rl did not help" in output and "xe did not help" not in output
    assert " steps/s" not in messages  # a progress bar

    free, faithful = (next(x for x in output.splitlines() if f"{s} style" in x) for s in STYLES)
    assert f"ROUGE-1 {start['rouge1']:.2f}" in free and "default" in free
    assert f"ROUGE-1 {start['rouge1']:.2f}" not in faithful and "no_splices=true" in faithful


def test_the_rouge_callback_lets_keras_keep_the_best_weights(run, data):
    """The first epoch keeps the run's weights, and the second ruins them."""
    stored = load_model(f"{run}@xe")
    model = cbsum_tf.ClosedBookModel(cbsum_tf.load_config("tiny", QUICK), stored.vocabulary)
    assign_weights(model.named_weights(), stored.weights, "the run")
    model.compile(keras.optimizers.Adam())
    callbacks = [
        keras.callbacks.LearningRateScheduler(lambda epoch: 2.0 * epoch),
        cbsum_tf.RougeValidation(data, articles=4),
        keras.callbacks.EarlyStopping("val_rougeL", mode="max", restore_best_weights=True),
    ]
    batches = make_dataset(data, stored.vocabulary, max_source_length=60).take(1)
    history = model.fit(batches, epochs=5, callbacks=callbacks, shuffle=False, verbose=0).history
    first, second = history["val_rougeL"]
    assert second < first == pytest.approx(stored.trained["best"]["xe"]["rougeL"])
    assert_same_arrays(weights_of(model), stored.weights)


def test_the_monitored_loss_is_that_of_the_exported_layers():
    config = cbsum_tf.load_config(
        overrides={"loss": {"coverage_weight": 0.25, "selection_weight": 20}}
    )
    scores = {"loss": 7, "pointer_loss": 3, "closed_book_loss": 9}
    assert monitored_score(scores, config, "xe") == -3
    assert monitored_score(scores | {"coverage_loss": 2}, config, "coverage") == -3.5
    assert monitored_score(scores | {"selection_loss": 0.5}, config, "xe") == -13


def test_a_time_budget_ends_a_phase(data, tmp_path, scripted):
    scripted.append((1, 1))
    report = train(data, tmp_path, xe__steps=None, xe__minutes=1e-4)
    assert report["steps"] == report["best"]["xe"]["step"] == 1
    assert train(data, tmp_path, xe__steps=None, xe__minutes=1e-4) == report


def test_fine_tuning_takes_four_epochs_and_resumes_for_more(export, tmp_path, scripted):
    scripted.append((1, 1))
    data, run = tmp_path / "data", tmp_path / "run"
    pairs = list(generate_pairs(30, 0))
    cbsum_tf.prepare(write_rows(tmp_path / "in.jsonl", pairs), data)

    def tune(settings, **flags):
        settings |= QUICK | {"train.batch_size": 16}
        return cbsum_tf.train([], data, run, overrides=settings, init=export, **flags)["steps"]

    assert tune({}) == 8
    progress = newest(run).progress
    assert (progress.epoch, progress.offset) == (4, 0)
    assert logged(run, "train")[-1]["learning_rate"] == pytest.approx(0.002 / 8)
    assert tune({}) == 8
    assert tune({"xe.epochs": 5}) == 10
    assert tune({}, steps=11) == 11


def test_a_full_disk_or_a_cut_checkpoint_loses_only_the_last_steps(
    data, tmp_path, scripted, monkeypatch
):
    scripted.append((1, 1))
    settings = {
        "xe__steps": 8,
        "train__checkpoint_every": 2,
        "train__log_every": 2,
        "train__dropout": 0.1,
    }
    train(data, tmp_path / "whole", **settings)
    run, save = tmp_path / "broken", np.savez

    def fill_disk(file, **arrays):
        if steps_kept(run) == [2, 4]:
            file.write(b"half a checkpoint")
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        save(file, **arrays)

    with monkeypatch.context() as patch:
        patch.setattr(np, "savez", fill_disk)
        with pytest.raises(TrainingError, match=r"step-00000006-xe\.npz: No space left"):
            train(data, run, **settings)
    assert len(list((run / "checkpoints").iterdir())) == 2
    os.truncate(RunFolder(run).checkpoints()[-1].path, 1000)
    assert newest(run).progress.step == 2

    train(data, run, **settings)
    assert_same_arrays(newest(run).weights, newest(tmp_path / "whole").weights)
    assert logged(run, "train") == logged(tmp_path / "whole", "train")


def test_a_streak_of_skipped_steps_stops_the_run(data, tmp_path, scripted):
    with pytest.raises(TrainingError, match=r"step 4: 3 steps in a row .* xe\.learning_rate"):
        train(
            data, tmp_path, xe__learning_rate=1e30, train__max_skipped_steps=3, train__log_every=1
        )
    assert [row["skipped_steps"] for row in logged(tmp_path, "train")] == [0, 1, 2]


def test_weights_that_are_not_finite_are_never_saved(data, tmp_path, scripted, monkeypatch):
    update = closed_book_model.apply_update

    def poison(optimizer, gradients, variables, *rest):
        results = update(optimizer, gradients, variables, *rest)
        variables[0].value.assign(variables[0] * np.inf)
        return results

    monkeypatch.setattr(closed_book_model, "apply_update", poison)
    with pytest.raises(TrainingError, match="embeddings is no longer finite"):
        train(data, tmp_path, train__checkpoint_every=1)
    assert steps_kept(tmp_path) == []


def test_another_model_vocabulary_or_process_is_refused(run, data, tmp_path):
    copy = shutil.copytree(run, tmp_path / "run")
    with pytest.raises(InputError, match=r"model\.hidden_size was 32 and is now 8"):
        train(data, copy, model__hidden_size=8)
    cbsum_tf.prepare(
        write_rows(tmp_path / "other.jsonl", generate_pairs(99, 1)), tmp_path / "other"
    )
    with pytest.raises(InputError, match="another vocabulary"):
        train(tmp_path / "other", copy)
    with RunFolder(copy).lock(), pytest.raises(InputError, match="another process is training"):
        train(data, copy)
    assert (copy / "config.yaml").read_text() == (run / "config.yaml").read_text()


def test_fine_tuning_resumes_only_on_its_own_data(run, data, tmp_path, scripted):
    """The vocabulary is the parent's, so it cannot tell the data apart."""
    scripted.append((1, 1))
    tuned, pairs = tmp_path / "tuned", list(generate_pairs(1000, 0))

    def tune(data):
        overrides = {"decode": {"min_length": 5, "max_length": 20}}
        return cbsum_tf.train(
            QUICK, data, tuned, overrides=overrides, phases=["xe"], steps=1, init=run
        )

    def assert_refused(name, rows):
        cbsum_tf.prepare(write_rows(tmp_path / "pairs.jsonl", rows), tmp_path / name)
        with pytest.raises(InputError, match=rf"cannot resume, as \S+{name} holds other training"):
            tune(tmp_path / name)

    report = tune(data)
    assert_refused(
        "same-sizes", [p | {"summary": p["summary"].replace("Mon", "Fri")} for p in pairs]
    )
    assert tune(shutil.copytree(data, tmp_path / "moved")) == report

    manifest = json.loads((tuned / "run.json").read_text())
    del manifest["data_sha256"]  # as in format 1
    (tuned / "run.json").write_text(json.dumps(manifest))
    assert_refused("fewer", pairs[50:])
    assert tune(data) == report


def test_a_run_at_a_url_is_refused_by_name(data):
    with pytest.raises(InputError, match="ram://runs/a: a run must be on a local"):
        train(data, "ram://runs/a")


def test_data_cannot_be_replaced_during_a_run(data, pairs_file, tmp_path, monkeypatch):
    copy = shutil.copytree(data, tmp_path / "data")
    monkeypatch.setattr(supervisor, "Validator", lambda *_: cbsum_tf.prepare(pairs_file, copy))
    with pytest.raises(InputError, match="is reading this folder"):
        train(copy, tmp_path / "run")


def test_a_base_model_passes_on_its_terms_and_not_its_location(run):
    trained = {"terms": "No resale.", "base": {"name": "bundled", "terms": "For research."}}
    model = load_model(run)._replace(name="/home/private/news/3", trained=trained)
    assert describe_base(model) == {"name": "news/3", "terms": "No resale.\n\nFor research."}


def test_a_fixed_encoder_does_not_move(run, data, tmp_path, scripted):
    scripted.append((1, 1))
    settings = {"train__encoder_from": f"{run}@xe", "train__checkpoint_every": 1, "train__seed": 1}
    train(data, tmp_path, "ablations/fixed-encoder", xe__steps=2, **settings)
    parent, first, last = (
        load_model(name).weights for name in (f"{run}@xe", f"{tmp_path}@1", tmp_path)
    )
    for name in last.keys() - {"decoder/coverage"}:
        is_fixed = name.startswith("encoder/")
        assert np.array_equal(last[name], parent[name]) == is_fixed, name
        assert np.array_equal(last[name], first[name]) == is_fixed, name
    assert abs(np.corrcoef(last["embeddings"].ravel(), parent["embeddings"].ravel())[0, 1]) < 0.2


@pytest.mark.parametrize(("parent", "gamma"), [("run", 0.5), ("export", 0)])
def test_fine_tuning_takes_sizes_and_weights_and_adds_words(
    parent, gamma, request, tmp_path, scripted, caplog
):
    scripted.append((1, 1))
    rows = [{"article": f"the kettle boils {n}", "summary": "kettle boils"} for n in range(30)]
    cbsum_tf.prepare(write_rows(tmp_path / "in.jsonl", rows), tmp_path / "data")
    parent = request.getfixturevalue(parent)
    with caplog.at_level("INFO", "cbsum_tf"):
        cbsum_tf.train(
            ["small", QUICK],
            tmp_path / "data",
            tmp_path / "run",
            overrides={"xe.learning_rate": 1e-30},
            phases=["xe"],
            steps=1,
            init=parent,
            extend_vocabulary=9,
        )
    old, new = load_model(parent), load_model(tmp_path / "run")
    assert new.vocabulary.words == (*old.vocabulary.words, "boils", "kettle")
    assert (new.config.model.hidden_size, new.config.loss.closed_book_weight) == (32, gamma)
    assert (new.config.decode.max_length, new.use_coverage) == (3, True)
    assert_same_arrays(
        old.weights, {n: new.weights[n][: len(w)] for n, w in old.weights.items()}, 1e-20
    )
    assert {name.split("/")[0] for name in new.weights.keys() - old.weights} == {"selector"}
    assert new.trained["steps"] == [0]  # the one step was no better
    assert new.trained["base"]["name"] in ("run", "news/1")
    assert "Starting fresh: embeddings (its 2 new words)" in caplog.text
    assert "16.7% of the training text's words are unknown" in caplog.text
