"""OpenNMT-py's own `train` command, with a clock around each step. `time_opennmt.py` runs it."""

import json
import resource
import statistics
import time
from typing import Any

import onmt.bin.train
import onmt.trainer
import torch

steps: list[dict[str, float]] = []
take_step = onmt.trainer.Trainer._gradient_accumulation


def timed(trainer: Any, batches: list[dict[str, Any]], *others: Any) -> None:
    """Takes a step, and notes its time and its size."""
    start = time.perf_counter()
    take_step(trainer, batches, *others)
    steps.append(
        {
            "seconds": time.perf_counter() - start,
            "target_tokens": int((batches[0]["tgtlen"] - 1).sum()),
            "parameters": sum(weight.numel() for weight in trainer.model.parameters()),
        }
    )


onmt.trainer.Trainer._gradient_accumulation = timed
onmt.bin.train.main()
report = {
    "seconds": statistics.median(step["seconds"] for step in steps[1:]),
    "target_tokens": [step["target_tokens"] for step in steps[1:]],
    "parameters": steps[0]["parameters"],
    "peak_gb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9,
    "threads": torch.get_num_threads(),
    "torch": torch.__version__,
}
print(json.dumps(report))
