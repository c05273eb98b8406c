import dataclasses
import signal
from pathlib import Path

import pytest

import cbsum_tf
from cbsum_tf.cli.demo_corpus import generate_pairs
from tests.support import assert_same_arrays, cbsum, logged, newest, set_flags, write_rows

ACCIDENT = Path(__file__).with_name("accident.py")


@pytest.fixture(scope="module")
def command(tmp_path_factory):
    """Ten steps of each phase, over several epochs."""
    folder = tmp_path_factory.mktemp("survival")
    cbsum_tf.prepare(write_rows(folder / "in.jsonl", generate_pairs(120, 0)), folder / "data")
    settings = set_flags(
        model__min_count=3,
        model__max_source_length=20,  # one width of batch, so few kernels to compile
        train__dropout=0.1,
        train__checkpoint_every=2,
        train__log_every=2,
        train__validation_articles=2,
        xe__validate_every=4,
        rl__validate_every=4,
        rl__learning_rate=0.003,
    )
    return ["train", "--config", "tiny", "--data", folder / "data", "--steps", 10, *settings]


@pytest.fixture(scope="module")
def unbroken(command, tmp_path_factory):
    run = tmp_path_factory.mktemp("unbroken")
    cbsum(*command, "--output", run)
    return run


def state(run):
    checkpoint = newest(run)
    progress = dataclasses.replace(checkpoint.progress, phase_seconds=0)
    return progress, checkpoint.weights | checkpoint.optimizer


def test_a_run_that_is_killed_again_and_again_ends_as_an_unbroken_one(command, unbroken, tmp_path):
    for accident, status, saved in [
        ("SIGKILL step 6", -signal.SIGKILL, ("xe", 4)),
        ("SIGKILL write 10", -signal.SIGKILL, ("xe", 8)),
        ("SIGKILL step 14", -signal.SIGKILL, ("coverage", 12)),
        ("SIGKILL step 26", -signal.SIGKILL, ("rl", 24)),
        ("SIGTERM step 27", 143, ("rl", 27)),
        ("SIGINT step 29", 130, ("rl", 29)),
    ]:
        result = cbsum(
            *command, "--output", tmp_path, "--import", ACCIDENT, status=status, ACCIDENT=accident
        )
        assert (newest(tmp_path).progress.phase, newest(tmp_path).progress.step) == saved
        assert len(list(tmp_path.rglob("*.partial"))) == ("write" in accident)
        assert ("the same command resumes" in result.stderr) == (status > 0)
        assert "Traceback" not in result.stderr
    assert "Resuming at step 29" in cbsum(*command, "--output", tmp_path).stderr

    (progress, arrays), (expected_progress, expected_arrays) = state(tmp_path), state(unbroken)
    assert progress == expected_progress and progress.epoch > 1
    assert_same_arrays(arrays, expected_arrays)
    assert logged(tmp_path, "validation") == logged(unbroken, "validation")


def test_a_run_resumes_on_other_numbers_of_replicas(command, tmp_path):
    command = [*command, "--set", "train.dropout=0"]  # each replica draws its own
    cbsum(*command, "--output", tmp_path / "one", "--phases", "xe")
    moved = [*command, "--output", tmp_path / "moved"]
    cbsum(*moved, "--import", ACCIDENT, "--cpu-replicas", 3, status=143, ACCIDENT="SIGTERM step 5")
    assert "CPU:0, CPU:1 (2 replicas" in cbsum(*moved, "--cpu-replicas", 2, "--phases", "xe").stderr
    assert_same_arrays(newest(tmp_path / "moved").weights, newest(tmp_path / "one").weights, 1e-3)

    cbsum(*moved, "--cpu-replicas", 2)
    progress = newest(tmp_path / "moved").progress
    assert (list(progress.best), progress.step, progress.skipped_steps) == (
        ["xe", "coverage", "rl"],
        30,
        0,
    )
