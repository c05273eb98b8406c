"""Packs a prepared folder, a run and an export in today's formats, for `test_stored_formats.py`.

Give it a new file name when a format version rises. Earlier samples are never made again.
"""

import contextlib
import json
import sys
import tarfile
import tempfile
from pathlib import Path

import cbsum_tf
from cbsum_tf.cli.demo_corpus import generate_pairs

SETTINGS = {
    "model": {"embedding_size": 12, "hidden_size": 12, "attention_size": 12, "min_count": 5},
    "train": {"tuned_kernels": False, "validation_articles": 2, "keep_checkpoints": 2},
    "loss": {"selection_weight": 1},
    "decode": {"no_splices": True},
    "xe": {"steps": 150},
    "coverage": {"steps": 2},
    "rl": {"steps": 2},
}


def anonymous(member):
    """No owner, and no event file, whose name has the host's."""
    if "tensorboard" in member.name:
        return None
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return member


def main(target):
    pairs = list(generate_pairs(60, seed=0))
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        Path("pairs.jsonl").write_text("".join(json.dumps(pair) + "\n" for pair in pairs))
        cbsum_tf.prepare("pairs.jsonl", "data", validation_fraction=0.1)
        cbsum_tf.train(["tiny", SETTINGS], "data", "run")
        summarizer = cbsum_tf.Summarizer.load(cbsum_tf.export("run", "export"))
        results = summarizer.results(pair["article"] for pair in pairs[:3])
        Path("results.json").write_text(json.dumps([result._asdict() for result in results]))
        with tarfile.open(target, "x:xz") as archive:
            for name in ("pairs.jsonl", "results.json", "data", "run", "export"):
                archive.add(name, filter=anonymous)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
