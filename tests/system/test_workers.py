import contextlib
import json
import signal
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import assert_same_arrays, cbsum, logged, newest, set_flags
from tests.system.test_survival import ACCIDENT


def on_two_workers(command, folders, statuses=(0, 0), accident="SIGTERM step 0"):
    """The accident befalls the second worker only."""
    with contextlib.ExitStack() as stack:
        servers = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in folders]
        cluster = {"worker": [f"127.0.0.1:{server.getsockname()[1]}" for server in servers]}

    def work(index):
        return cbsum(
            *command,
            *["--strategy", "multi_worker_mirrored", "--output", folders[index]],
            *["--import", ACCIDENT] * index,
            status=statuses[index],
            TF_CONFIG=json.dumps({"cluster": cluster, "task": {"type": "worker", "index": index}}),
            ACCIDENT=accident,
        )

    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(work, range(2)))


def test_two_workers_reach_the_weights_of_one_process(data, tmp_path):
    # Adagrad, as Adam would blow rounding errors up to whole steps where a gradient is near zero.
    settings = set_flags(
        xe__optimizer="adagrad",
        xe__learning_rate=0.15,
        coverage__optimizer="adagrad",
        coverage__learning_rate=0.15,
        train__clip_norm=0.1,
        train__validation_articles=2,
        model__max_source_length=20,
    )
    command = ["train", "--config", "tiny", "--data", data, "--steps", 6, *settings]
    alone, chief, other = (tmp_path / name for name in ("alone", "chief", "other"))
    cbsum(*command, "--phases", "xe,coverage", "--output", alone)

    on_two_workers(command, [chief, other], (143, 143), "SIGTERM step 3")
    assert newest(chief).progress.step == 3
    survivor, _ = on_two_workers(command, [chief, other], (1, -signal.SIGKILL), "SIGKILL step 5")
    assert "Traceback" not in survivor.stderr
    assert "another worker has stopped" in survivor.stderr.splitlines()[-1]
    on_two_workers([*command, "--phases", "xe,coverage"], [chief, other])
    assert_same_arrays(newest(chief).weights, newest(alone).weights, 1e-5)
    losses = [[row["loss"] for row in logged(run, "validation")] for run in (chief, alone)]
    assert losses[0] == pytest.approx(losses[1], abs=1e-4)
    assert logged(alone, "train")[0]["gradient_norm"] > 0.2

    on_two_workers(command, [chief, other])
    assert (newest(chief).progress.phase, newest(chief).progress.step) == ("rl", 18)
    assert not other.exists()

    results = on_two_workers([*command, "--set", "model.layers=2"], [chief, other], (2, 2))
    assert all("model.layers was 1 and is now 2" in result.stderr for result in results)
