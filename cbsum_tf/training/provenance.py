"""A run's record of the data that it trains on, and of the model that it started from."""

import hashlib
import math
from pathlib import PurePath
from typing import Any

import tensorflow as tf

from cbsum_tf.storage.stored_model import StoredModel
from data_pipeline import InputError
from data_pipeline.preparation.prepared import PreparedData

_USED_SPLITS = {"train": "training", "validation": "validation"}
_CHUNK_BYTES = 1 << 24


def split_sizes(data: PreparedData) -> dict[str, Any]:
    """Returns each split's number of pairs, and the mean tokens of its articles and summaries."""
    return {
        name: {"count": split["count"]}
        | {key: split[key]["mean"] for key in ("article_tokens", "summary_tokens")}
        for name, split in data.report["splits"].items()
    }


def describe_data(data: PreparedData) -> dict[str, Any]:
    """Returns each split's sizes under `data`, and the hashes of those in use, `data_sha256`."""
    hashes = {split: _hash(data, split) for split in _USED_SPLITS}
    return {"data": split_sizes(data), "data_sha256": hashes}


def _hash(data: PreparedData, split: str) -> str:
    """Hashes a split's records and their weights, but not their location."""
    digest = hashlib.sha256()
    for share in data.shares(split):
        digest.update(f"{share.drawn} of {share.stored}".encode())
        for shard in share.shards:
            with tf.io.gfile.GFile(shard, "rb") as file:
                while chunk := file.read(_CHUNK_BYTES):
                    digest.update(chunk)
    return digest.hexdigest()


def check_same_data(
    stored: dict[str, Any], current: dict[str, Any], run_name: str, data_name: str
) -> None:
    """Refuses to resume a run on other pairs. Both descriptions are from `describe_data`."""
    for split, word in _USED_SPLITS.items():
        before, now = stored["data"][split], current["data"][split]
        if "data_sha256" in stored:
            is_same = stored["data_sha256"][split] == current["data_sha256"][split]
        else:  # Format 1 has only sizes, and its tokeniser counted a few tokens differently.
            is_same = before["count"] == now["count"] and all(
                math.isclose(before[key], now[key], rel_tol=0.02) for key in before
            )
        if not is_same:
            raise InputError(
                f"{run_name}: cannot resume, as {data_name} holds other {word} data than the run "
                f"has used ({now['count']:,} pairs; the run had {before['count']:,}). Choose "
                "another output folder; --init goes on from this run's weights"
            )


def describe_base(model: StoredModel) -> dict[str, str]:
    """Returns the `name` of a model that a run starts from, and the `terms` of use that it has.

    The terms include those of the model's own base. The name goes into exports, so it leaves out
    the folders above the model.
    """
    path = PurePath(model.name)
    name = "/".join(path.parts[-2:]) if path.name.isdigit() else path.name  # an export's version
    terms = (model.trained.get("terms"), (model.trained.get("base") or {}).get("terms"))
    return {"name": name or model.name, "terms": "\n\n".join(dict.fromkeys(filter(None, terms)))}
