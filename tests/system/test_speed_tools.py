"""The benchmarks run and report. No test here judges a time."""

import json
import subprocess
import sys

import pytest

from tests.support import ROOT, cbsum, environment

COMPILES = """
import pathlib, sys
import keras
from tests.support import PAIRS, as_dataset, make_batch, make_model

model = make_model("rl", use_coverage=True, train__tuned_kernels=True)
model.compile(keras.optimizers.Adam())
traces, train_step = [], model.train_step
model.train_step = lambda batch: traces.append(1) or train_step(batch)

def batch(target_padding, source_padding):
    source_ids = make_batch(PAIRS, source_padding)["source_ids"]
    return make_batch(PAIRS, target_padding) | {"source_ids": source_ids}

batches = [batch(*padding) for padding in [(0, 0), (3, 0), (9, 0), (0, 5), (1, 5), (2, 0)]]
dataset = as_dataset(batches[0])
for each in batches[1:]:
    dataset = dataset.concatenate(as_dataset(each))
dumps = pathlib.Path(sys.argv[1])
count = lambda batch, logs: print(len(traces), len(list(dumps.glob("*before_optimizations.txt"))))
model.fit(dataset, verbose=0, callbacks=[keras.callbacks.LambdaCallback(on_train_batch_end=count)])
"""


def python(*arguments, **variables):
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, env=environment(**variables))
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_only_a_new_source_width_compiles_again(tmp_path):
    lines = python("-c", COMPILES, tmp_path, XLA_FLAGS=f"--xla_dump_to={tmp_path}").splitlines()
    traces, modules = zip(*(map(int, line.split()) for line in lines), strict=True)
    assert traces == (1,) * 6
    assert 0 < modules[0] == modules[1] == modules[2] < modules[3] == modules[4] == modules[5]


def test_the_benchmark_reports_each_kind_of_job(pairs_file):
    flags = ["--data", pairs_file, "--config=tiny", "--steps=1", "--json", "--only"]
    jobs = ["bundled", "pipeline", "rl-one-decoder", "decode"]
    report = json.loads(cbsum("benchmark", *flags, *jobs).stdout)
    cold, alone, bulk, pipeline, training, *decoding = report["jobs"].values()
    assert list(report["jobs"])[:3] == ["bundled-cold", "bundled-alone", "bundled-bulk"]
    assert 0.1 < cold["peak_gb"] < 10
    assert [name for name in report["jobs"] if name.startswith("decode")] == [
        f"decode-{name}" for name in ("batched", "alone", "mixed")
    ]
    assert "floor_multiple" not in pipeline and 0.1 < pipeline["peak_gb"] < 10
    assert training["per_second"] == pytest.approx(16 / training["seconds"])
    assert all(job["floor_multiple"] > 1 for job in (cold, alone, bulk, training, *decoding))


def test_32_clients_get_their_own_summaries_through_a_change_of_version(export, pairs_file):
    output = python(ROOT / "scripts/load_test.py", export, pairs_file, "--seconds=12")
    outcomes = json.loads(output)["32_clients"]
    assert outcomes["wrong"] == 0
    assert all(outcomes[name] for name in ("as version 1", "refused with 400", "refused with 413"))
