import os
import signal
from pathlib import Path

import hypothesis
import pytest
import tensorflow as tf

import cbsum_tf
from cbsum_tf.cli import main
from cbsum_tf.cli.demo_corpus import generate_pairs
from tests.servers import cbsum_serve
from tests.support import QUICK, write_rows

# Two logical CPUs stand in for two GPUs. This must come before any op runs.
tf.config.set_logical_device_configuration(
    tf.config.list_physical_devices("CPU")[0], [tf.config.LogicalDeviceConfiguration()] * 2
)

# On a GPU, TF32 products have too few digits for the tests' tolerances.
tf.config.experimental.enable_tensor_float_32_execution(False)

# A shell starts its background jobs with Ctrl-C ignored. The commands that the tests interrupt
# would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


@pytest.fixture
def call(capsys):
    """Runs a verb in this process; gives its exit status, output and messages."""

    def call(*arguments):
        status = main.run(main.make_parser().parse_args(list(map(str, arguments))))
        return status, *capsys.readouterr()

    return call


@pytest.fixture(scope="session")
def pairs_file(tmp_path_factory):
    return write_rows(tmp_path_factory.mktemp("pairs") / "pairs.jsonl", generate_pairs(1000, 0))


@pytest.fixture(scope="session")
def data(tmp_path_factory, pairs_file):
    folder = tmp_path_factory.mktemp("prepared") / "data"
    cbsum_tf.prepare(pairs_file, folder)
    return folder


@pytest.fixture(scope="session")
def run(tmp_path_factory, data):
    """A run of all three phases that has learnt the demo's task. Tests must not change it."""
    folder = tmp_path_factory.mktemp("trained") / "run"
    budgets = {"xe.steps": 200, "coverage.steps": 6, "rl.steps": 4, "train.checkpoint_every": 40}
    cbsum_tf.train(["tiny", QUICK], data, folder, overrides=budgets)
    return folder


@pytest.fixture(scope="session")
def export(tmp_path_factory, run):
    return cbsum_tf.export(run, tmp_path_factory.mktemp("exported") / "news")


@pytest.fixture(scope="session")
def summarizer(export):
    return cbsum_tf.Summarizer.load(export)


@pytest.fixture(scope="session")
def cnndm():
    if "CBSUM_SHARED" not in os.environ:
        pytest.skip("CBSUM_SHARED does not name a folder with cnndm/, the real news")
    return Path(os.environ["CBSUM_SHARED"]) / "cnndm"


@pytest.fixture(scope="session")
def server(export):
    with cbsum_serve("--model", export.parent) as server:
        yield server
