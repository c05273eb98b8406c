"""A checkpoint: one `.npz` file with everything that a run needs to resume."""

import dataclasses
import json
import zipfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cbsum_tf.model.weights import Arrays
from data_pipeline import InputError
from data_pipeline.atomic import atomic_file


@dataclasses.dataclass
class Progress:
    """Where a run stands. `step` counts on through all phases, skipped steps included."""

    phase: str
    use_coverage: bool = False
    step: int = 0
    epoch: int = 0
    offset: int = 0
    skipped_steps: int = 0
    skipped_in_a_row: int = 0
    phase_step: int = 0
    phase_seconds: float = 0.0
    validated_step: int = 0
    stale_validations: int = 0
    # For each phase, the `step` and the validation scores of its best checkpoint. If the phase
    # only harmed, `phase_step` is 0 and the checkpoint is the one that it started from.
    best: dict[str, dict[str, float]] = dataclasses.field(default_factory=dict)


class Checkpoint(NamedTuple):
    """Weights and optimiser state, both by stable name, and the run's progress."""

    progress: Progress
    weights: Arrays
    optimizer_name: str
    optimizer: Arrays


class DamagedCheckpointError(InputError):
    """A checkpoint file is cut short or corrupt."""


def write_checkpoint(path: Path, checkpoint: Checkpoint) -> None:
    """Writes the file atomically."""
    state = {
        "progress": dataclasses.asdict(checkpoint.progress),
        "optimizer": checkpoint.optimizer_name,
    }
    arrays = {"state": np.array(json.dumps(state))}
    arrays |= {f"weights/{name}": array for name, array in checkpoint.weights.items()}
    arrays |= {f"optimizer/{name}": array for name, array in checkpoint.optimizer.items()}
    with atomic_file(path, binary=True) as file:
        np.savez(file, **arrays)  # type: ignore[arg-type, unused-ignore]


def read_checkpoint(path: Path, arrays: bool = True) -> Checkpoint:
    """Reads a checkpoint and verifies its checksums. Without `arrays`, reads only the progress."""
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:

            def group(prefix: str) -> Arrays:
                names = [name for name in archive.files if arrays and name.startswith(prefix)]
                return {name.removeprefix(prefix): archive[name] for name in names}

            state = json.loads(archive["state"].item())
            progress = Progress(**state["progress"])
            return Checkpoint(progress, group("weights/"), state["optimizer"], group("optimizer/"))
    except (zipfile.BadZipFile, ValueError, KeyError, EOFError, NotImplementedError) as error:
        raise DamagedCheckpointError(f"{path}: this checkpoint is cut short or corrupt") from error
