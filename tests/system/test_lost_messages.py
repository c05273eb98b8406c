"""Standard error's reader is gone, as when Ctrl-C ends the `tee` of `cbsum ... 2>&1 | tee log`."""

import os

import pytest

from data_pipeline import PreparedData
from tests.support import COMMAND, newest, set_flags, started
from tests.system.test_survival import ACCIDENT


def status_of(*arguments):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as pipe, started([*COMMAND, *arguments], stderr=pipe) as process:
        return process.wait(300)


def test_ctrl_c_saves_the_step(data, tmp_path, monkeypatch):
    monkeypatch.setenv("ACCIDENT", "SIGINT step 3")
    flags = ["--data", data, "--output", tmp_path, *set_flags(train__tuned_kernels=False)]
    assert status_of("train", "--config=tiny", "--import", ACCIDENT, *flags) == 130
    assert newest(tmp_path).progress.step == 3


@pytest.mark.parametrize("flags", [[], ["--verbose"]])
def test_a_verb_does_its_work_and_keeps_its_exit_status(flags, pairs_file, data, tmp_path):
    command = ["prepare", "--output", tmp_path / "data", *flags]
    assert status_of(*command, "--train", tmp_path / "missing.jsonl") == 2
    assert status_of(*command, "--train", pairs_file) == 0
    assert PreparedData(tmp_path / "data").count("train") == PreparedData(data).count("train")


def test_standard_error_may_be_closed(pairs_file, tmp_path):
    closed = ["bash", "-c", 'exec "$@" 2>&-', "bash", *COMMAND]
    with started([*closed, "prepare", "--train", pairs_file, "--output", tmp_path]) as process:
        assert process.wait(300) == 0
    assert PreparedData(tmp_path).count("train")
