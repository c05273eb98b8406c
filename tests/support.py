"""Small models, batches and files that many tests use. All sample texts are model-written."""

import contextlib
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import tensorflow as tf

import cbsum_tf
from cbsum_tf.storage.run_folder import RunFolder
from data_pipeline.features import WordIds, pad_words, target_features
from data_pipeline.preparation.vocabulary import Entry, Vocabulary

ROOT = Path(__file__).parent.parent
COMMAND = [sys.executable, "-m", "cbsum_tf"]

# For runs of a few steps, where compiling kernels and validating would take most of the time.
QUICK = {"train": {"tuned_kernels": False, "validation_pairs": 16, "validation_articles": 4}}

VOCABULARY = Vocabulary(Entry(word) for word in "a b c d e f g h .".split())  # noqa: SIM905
# Words of one letter are known. They cover repeats, copied words and a word that is out of reach.
PAIRS = [
    ("a b xx c xx d . yy e", "xx b yy . a"),
    ("c c d", "c zz d"),
    ("qq a b f g h", "qq"),
    ("h g rr ss rr", "rr ss rr h g ."),
]


def make_model(phase="xe", use_coverage=None, seed=0, spread=0.5, **overrides):
    """A small model whose weights, biases and coverage weights included, are all random."""
    sizes = {"embedding_size": 5, "hidden_size": 4, "attention_size": 6, "max_target_length": 8}
    config = cbsum_tf.load_config(
        {"model": sizes, "train": {"tuned_kernels": False}},
        overrides={key.replace("__", "."): value for key, value in overrides.items()},
    )
    model = cbsum_tf.ClosedBookModel(config, VOCABULARY, phase, use_coverage)
    generator = np.random.default_rng(seed)
    for variable in model.named_weights().values():
        variable.assign(generator.normal(0, spread, variable.shape))
    return model


def make_batch(pairs=PAIRS, padding=0):
    """A batch as `make_dataset` gives it. The pair ("", "") is a filler row."""
    word_ids = WordIds(VOCABULARY)
    source, target = (tf.strings.split(list(texts)) for texts in zip(*pairs, strict=True))
    source = pad_words(source, source.bounding_shape()[1] + padding)
    target = pad_words(target, target.bounding_shape()[1] + 1 + padding)
    return {
        "source_ids": word_ids.source_ids(source),
        **target_features(word_ids.target_ids(target, source), len(VOCABULARY)),
    }


def as_dataset(batch, times=1):
    return tf.data.Dataset.from_tensors(batch).repeat(times)


def weights_of(model):
    return {name: variable.numpy() for name, variable in model.named_weights().items()}


def newest(run):
    return RunFolder(run).newest()


def assert_same_arrays(first, second, tolerance=0.0):
    assert first.keys() == second.keys()
    for name in first:
        np.testing.assert_allclose(first[name], second[name], 0, tolerance, err_msg=name)


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def read_rows(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def logged(run, split, phase=None):
    rows = read_rows(run / "metrics.jsonl")
    return [row for row in rows if row["split"] == split and phase in (None, row["phase"])]


def environment(**extra):
    return {**os.environ, "PYTHONPATH": str(ROOT), **extra}


def cbsum(*arguments, status=0, text="", **variables):
    """Runs the command in a process of its own, and checks its exit status."""
    result = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        input=text,
        capture_output=True,
        encoding="utf-8",
        env=environment(**variables),
        timeout=900,
    )
    assert result.returncode == status, result.stderr
    return result


@contextlib.contextmanager
def started(command, **options):
    """A process that is killed when the block ends. `Popen` alone would wait for it for ever."""
    with subprocess.Popen(list(map(str, command)), env=environment(), **options) as process:
        try:
            yield process
        finally:
            process.kill()


def set_flags(**values):
    """`xe__steps=3` as `--set xe.steps=3`."""
    return [f"--set={key.replace('__', '.')}={value}" for key, value in values.items()]


def assert_same_rows(first, second):
    """Outputs of a signature: the same text and flags, and numbers within 1e-3."""
    for one, other in zip(first, second, strict=True):
        assert one.keys() == other.keys()
        for name in one:
            if name in ("score", "attention", "p_gen", "copied_share"):
                np.testing.assert_allclose(one[name], other[name], atol=1e-3, err_msg=name)
            else:
                assert one[name] == other[name], name
