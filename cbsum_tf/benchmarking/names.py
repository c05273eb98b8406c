"""The jobs, by name."""

from typing import NamedTuple


class Training(NamedTuple):
    """A training job."""

    phase: str
    decoders: int = 2
    config: str | None = None  # a config that replaces the benchmark's
    longest_rollouts: bool = False  # rather than as long as the references


TRAINING = {
    **{
        f"{phase}-{name}": Training(phase, decoders)
        for name, decoders in (("two-decoders", 2), ("one-decoder", 1))
        for phase in ("xe", "coverage", "rl")
    },
    "rl-longest": Training("rl", longest_rollouts=True),
    "small": Training("xe", config="small"),
}
JOBS = ("bundled", "prepare", "pipeline", *TRAINING, "decode")
