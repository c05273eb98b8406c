"""The command's start: what it shows of TensorFlow's log, and a module that hides ours."""

import subprocess
import sys

import pytest

from tests.support import environment

OLD, NEW = "2026-01-31 12:00:00.000001: {} a/b.cc:1] ", "{}0000 00:00:17.000001  12 b.cc:1] "
NOISE = [
    ("I", "Could not find cuda drivers on your machine, GPU will not be used."),
    (
        "E",
        "failed call to cuInit: INTERNAL: CUDA error: Failed call to cuInit: UNKNOWN ERROR (303)",
    ),
    ("E", "failed call to cuInit: CUDA_ERROR_NO_DEVICE: no CUDA-capable device is detected"),
    ("E", "Unable to register cuDNN factory: Attempting to register factory for plugin cuDNN"),
    ("E", "oneDNN supports DT_BOOL only on platforms with AVX-512."),
    ("W", "Local rendezvous is aborting with status: OUT_OF_RANGE: End of sequence"),
]
FAILURES = [
    ("E", "failed call to cuInit: CUDA_ERROR_SYSTEM_DRIVER_MISMATCH"),
    ("E", "Could not create cudnn handle: CUDNN_STATUS_INTERNAL_ERROR"),
    ("W", "Cannot dlopen some GPU libraries."),
    ("W", "Allocator (GPU_0_bfc) ran out of memory trying to allocate 2.00GiB"),
    ("F", "Check failed: size >= 0"),
]


def python(*arguments, **options):
    command = [sys.executable, *arguments]
    return subprocess.run(command, capture_output=True, text=True, env=environment(), **options)


def test_failures_are_shown_and_noise_is_not_even_if_the_process_dies():
    def lines(entries):
        return [form.format(level) + text for form in (OLD, NEW) for level, text in entries]

    program = """
import os, sys
from cbsum_tf.cli import process
process.set_up(verbose=False)
os.write(2, sys.stdin.buffer.read())
os.kill(os.getpid(), 9)
"""
    done = python("-c", program, input="\n".join([*lines(NOISE), *lines(FAILURES), ""]))
    assert done.stderr.splitlines() == [f"TensorFlow: {line}" for line in lines(FAILURES)]


@pytest.mark.parametrize("own", ["data_pipeline.py", "data_pipeline/__init__.py"])
def test_a_users_own_data_pipeline_is_named_and_never_run(own, tmp_path):
    (tmp_path / own).parent.mkdir(exist_ok=True)
    (tmp_path / own).write_text("print('run')")
    command = python("-m", "cbsum_tf", "--version", cwd=tmp_path)
    library = python("-c", "import cbsum_tf", cwd=tmp_path)
    assert (command.returncode, command.stderr.count("\n")) == (2, 1)
    for done in (command, library):
        assert f"{own.partition('/')[0]} hides cbsum's own package" in done.stderr
        assert not done.stdout
