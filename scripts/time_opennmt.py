"""Times OpenNMT-py's copy-attention training step, on the batches that `cbsum benchmark` takes.

It runs in an environment of its own, with cbsum's allocator settings, and prints JSON.
"""

import argparse
import json
import os
import subprocess
import tempfile
import venv
from pathlib import Path

import cbsum_tf
from cbsum_tf.benchmarking import workload
from cbsum_tf.config.speed_settings import ALLOCATOR
from data_pipeline import PreparedData
from data_pipeline.preparation.vocabulary import SPECIAL_TOKENS, STOP_ID, UNKNOWN_ID

# OpenNMT-py asks for a PyTorch of 2024. It gets a current one, and its other needs by name.
NEEDS = (
    "torch==2.13.0 configargparse ctranslate2<5 tensorboard flask waitress pyonmttok pyyaml "
    "sacrebleu rapidfuzz pyahocorasick fasttext-wheel spacy six"
)
# Its own recipe for See et al.'s model. Its decoder must be as wide as both encoder directions.
MODEL = {
    "encoder_type": "brnn",
    "layers": 1,
    "word_vec_size": 128,
    "hidden_size": 512,
    "bridge": True,
    "global_attention": "mlp",
    "copy_attn": True,
    "reuse_copy_attn": True,
    "copy_loss_by_seqlength": True,
    "share_vocab": True,
    "share_embeddings": True,
    "dropout": 0.0,
    "optim": "adagrad",
    "learning_rate": 0.15,
    "adagrad_accumulator_init": 0.1,
    "max_grad_norm": 2,
}


def install(environment: Path) -> Path:
    """The environment's Python, with OpenNMT-py in it."""
    python = environment / "bin/python"
    if not python.exists():
        venv.create(environment, with_pip=True)
    for arguments in (NEEDS.split(), ["--no-deps", "OpenNMT-py==3.5.1"]):
        subprocess.run([python, "-m", "pip", "install", "--quiet", *arguments], check=True)
    return python


def write_batches(files: list[str], folder: Path, steps: int) -> Path:
    """Writes the batches as text, the first one twice for a warm-up, and returns their config."""
    config = cbsum_tf.load_config("paper")
    cbsum_tf.prepare(files, folder / "data", validation_fraction=0)
    data, size = PreparedData(folder / "data"), config.model.vocabulary_size
    dataset = workload.training_batches(data, workload.full_vocabulary(data, config), config)
    batches = list(dataset.take(steps).as_numpy_iterator())
    for name, key in (("source", "source_ids"), ("target", "pointer_target_ids")):
        rows = (row for batch in [batches[0], *batches] for row in batch[key])
        lines = (" ".join(f"w{n}" for n in row if n > STOP_ID or n == UNKNOWN_ID) for row in rows)
        (folder / name).write_text("".join(f"{line}\n" for line in lines))
    known = range(len(SPECIAL_TOKENS), size)
    (folder / "vocabulary").write_text("".join(f"w{n}\t{size - n}\n" for n in known))
    paths = {"path_src": str(folder / "source"), "path_tgt": str(folder / "target")}
    settings = MODEL | {
        "data": {"corpus": paths},
        "src_vocab": str(folder / "vocabulary"),
        "src_vocab_size": size,
        "tgt_vocab_size": size,
        "batch_type": "sents",
        "batch_size": config.train.batch_size,
        "bucket_size": config.train.batch_size,  # so that it keeps our batches
        "num_workers": 0,
        "train_steps": 1 + steps,
        "save_checkpoint_steps": 10**6,
        "save_model": str(folder / "model"),
    }
    (folder / "config.yaml").write_text(json.dumps(settings))
    return folder / "config.yaml"


def main() -> None:
    """Runs the script."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", nargs="+", required=True, help="files of pairs")
    parser.add_argument("--environment", type=Path, default=Path("build/opennmt"))
    parser.add_argument("--steps", type=int, default=7)
    flags = parser.parse_args()
    python = install(flags.environment)
    allocator = {name: str(value) for name, (_, value) in ALLOCATOR.items()}
    with tempfile.TemporaryDirectory() as folder:
        config = write_batches(flags.data, Path(folder), flags.steps)
        command = [python, Path(__file__).with_name("opennmt_steps.py"), "-config", config]
        subprocess.run(command, env=allocator | dict(os.environ), check=True)


if __name__ == "__main__":
    main()
