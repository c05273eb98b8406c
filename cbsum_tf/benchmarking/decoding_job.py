"""Times the free style's beam search through an export."""

import functools
import itertools
import statistics
from pathlib import Path
from typing import Any

import keras
import numpy as np

from cbsum_tf.benchmarking import machine, workload
from cbsum_tf.benchmarking.floors import Floors
from cbsum_tf.config.defaults import ARTICLES_PER_CALL
from cbsum_tf.config.loading import load_config
from cbsum_tf.inference.call_options import DEFAULT
from cbsum_tf.inference.exporter import write_export
from cbsum_tf.inference.session import Session
from cbsum_tf.model.pointer_generator import PointerGenerator
from cbsum_tf.model.weights import named_weights
from cbsum_tf.storage.stored_model import StoredModel
from data_pipeline.preparation.prepared import PreparedData

_BEAMS, _TOKENS = 4, 60
_LENGTHS = {
    "decode-batched": [_TOKENS] * ARTICLES_PER_CALL,
    "decode-alone": [_TOKENS],
    # If finished articles still cost time, this would take as long as the first.
    "decode-mixed": [_TOKENS, *[_TOKENS // 4] * 3] * (ARTICLES_PER_CALL // 4),
}


def time_decoding(data: PreparedData, sizes: str, folder: Path, steps: int) -> dict[str, Any]:
    """Figures by job, for an untrained model with coverage. Their seconds are per article."""
    lengths = {"beam_size": _BEAMS, "min_length": _TOKENS, "max_length": _TOKENS}
    free = {"no_splices": False, "check_language": False}
    config = load_config(sizes, {"decode": lengths | free, "loss": {"selection_weight": 0}})
    vocabulary = workload.full_vocabulary(data, config)
    keras.utils.set_random_seed(0)
    variables = named_weights(PointerGenerator(config.model, len(vocabulary), True))
    weights = {name: variable.numpy() for name, variable in variables.items()}
    stored = StoredModel(sizes, config, vocabulary, weights, True, {"phase": "xe", "steps": [0]})
    session = Session(write_export(stored, folder))
    first = list(itertools.islice(data.records("train"), ARTICLES_PER_CALL))
    floors = Floors(config.model, len(vocabulary), use_coverage=True)

    figures = {}
    for name, limits in _LENGTHS.items():
        records = list(itertools.islice(itertools.cycle(first), len(limits)))
        inputs = dict.fromkeys(session.inputs["with_options"], [DEFAULT] * len(limits))
        inputs |= {"min_length": limits, "max_length": limits}
        articles = {"article": [record.article for record in records]}
        decode = functools.partial(session.run, "with_options", inputs | articles)
        before = machine.product_rate()
        repeats = steps if len(limits) == 1 else min(steps, 3)
        taken = statistics.median([machine.seconds(decode) for _ in range(1 + repeats)][1:])
        rate = max(before, machine.product_rate())
        sources = np.array([len(record.article_tokens.split()) for record in records])
        sources = np.minimum(sources, config.model.max_source_length)
        reads = floors.search_bytes(sources, np.array(limits))
        floor = max(
            floors.search(sources, np.array(limits), _BEAMS) / rate,
            reads.sum() / machine.read_rate(reads.min()),
        )
        figures[name] = {
            "seconds": taken / len(limits),
            "per_second": len(limits) / taken,
            "floor_multiple": taken / floor,
            "gflops": rate / 1e9,
        }
    return figures
