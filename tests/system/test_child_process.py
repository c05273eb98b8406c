import time

import pytest

from cbsum_tf.training.child_process import Child
from tests.support import ROOT

PATIENCE = 30  # seconds; each job would go on for 60


def start(kind, folder):
    order = {"kind": kind, "ready": str(folder / "ready")}
    module = "tests.system.stubborn_job"
    return Child(kind, module, order, folder / "log", {"PYTHONPATH": str(ROOT)})


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_finished_job_exits_though_a_thread_is_left(tmp_path):
    child = start("leaves a thread", tmp_path)
    wait_for(child.has_ended)
    assert child.result() == "done"


@pytest.mark.parametrize("kind", ["is in a finaliser", "ignores the signal"])
def test_a_job_stops_when_asked(kind, tmp_path):
    child = start(kind, tmp_path)
    wait_for((tmp_path / "ready").exists)
    child.ask_to_stop()
    wait_for(child.has_ended)
    child.stop()
    assert ("in __del__" in (tmp_path / "log").read_text()) == (kind == "ignores the signal")
