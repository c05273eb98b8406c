"""Turns a study into jobs. Rows that need the same work share one job."""

import dataclasses
import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cbsum_tf.config.loading import flat_values, load_config
from cbsum_tf.config.settings import PHASES, Config
from cbsum_tf.studies.code_hash import hash_code, source_files
from cbsum_tf.studies.design import Design, System

# The flag that gives each optional input, and what that is.
INPUTS = {
    "duc": "DUC-2002",
    "questions": "the cloze questions",
    "squad": "SQuAD",
}
KEYWORD_INPUTS = {"cloze": "questions", "classifier": "squad"}

_TRIGRAM_BLOCKING = {"decode.no_repeat_ngram": 3}
# The settings that matter in one phase only, by prefix.
_ONLY_IN = {
    "xe": ("xe.",),
    "coverage": ("coverage.", "loss.coverage_weight"),
    "rl": ("rl.", "loss.rl_weight", "loss.reward"),
}


@dataclasses.dataclass(frozen=True)
class Job:
    """Work for one process.

    Attributes:
        key: a hash of the kind, the settings and the keys of the jobs that it needs.
        code: a hash of the source code behind this job and the jobs that it needs.
        kind: the function in `work` that does it.
        name: a label for messages and files, from the first system that has this job.
        settings: that function's arguments. Configs hold only what differs from the defaults, so
            that a later release's new settings leave the key as it is.
        needs: the jobs whose files it reads, by the argument that names each file.
        input: the key in `INPUTS` that it cannot run without.
        file: another system's predictions. Their content counts for the key, and their path not.
    """

    key: str
    code: str = dataclasses.field(compare=False)
    kind: str = dataclasses.field(compare=False)
    name: str = dataclasses.field(compare=False)
    settings: dict[str, Any] = dataclasses.field(compare=False)
    needs: dict[str, "Job"] = dataclasses.field(compare=False)
    input: str | None = dataclasses.field(default=None, compare=False)
    file: str | None = dataclasses.field(default=None, compare=False)


class Grid:
    """All jobs of a study, each after those that it needs, and the first seeds first.

    Args:
        design: the study.
        plugins: the source files of `--import`, which count as code of systems with another head.
    """

    def __init__(self, design: Design, plugins: Sequence[Path] = ()) -> None:
        self.design = design
        self._plugins = plugins
        self._jobs: dict[str, Job] = {}
        self._defaults = flat_values(load_config())
        # For each system and measure, the job of each seed.
        self.measures: dict[tuple[str, str], dict[int, Job]] = {}
        systems = sorted(design.systems.values(), key=lambda system: system.config is not None)
        for turn in range(max(len(system.seeds) for system in systems)):
            for system in systems:
                for seed in system.seeds[turn : turn + 1]:
                    for measure in self._measures_of(system):
                        if job := self._measuring_job(system, seed, measure):
                            self.measures.setdefault((system.name, measure), {})[seed] = job

    @property
    def jobs(self) -> list[Job]:
        """The jobs, in the order in which to run them."""
        return list(self._jobs.values())

    def _measures_of(self, system: System) -> dict[str, None]:
        return {
            column.measure: None
            for table in self.design.tables.values()
            if any(row.system == system.name for row in table.rows)
            for column in table.columns
        }

    def _measuring_job(self, system: System, seed: int, measure: str) -> Job | None:
        """Returns the job that gives a measure; None if the system's predictions cannot give it."""
        name = system.name + f"-seed{seed}" * (system.config is not None)
        most = {"most": self.design.articles}
        if measure in ("loss", "memory", "blocked") and system.config is None:
            return None
        if measure == "loss":
            return self.training(system, seed)
        if measure == "blocked":
            return self._scoring(system, seed, "test", f"{name}-blocked", _TRIGRAM_BLOCKING)
        if measure == "memory":
            return self._job("memory", f"{name}-memory", most, model=self.training(system, seed))
        if measure in ("validation", "test", "duc"):
            return self._scoring(system, seed, measure, f"{name}-{measure}")
        if (summaries := self._scoring(system, seed, "test", f"{name}-test")) is None:
            return None
        if measure == "text":
            return self._job("text", f"{name}-text", most, summaries=summaries)
        needed = KEYWORD_INPUTS[measure]
        keywords = self._job("keywords", f"{measure}-keywords", most | {"kind": measure}, needed)
        return self._job("saliency", f"{name}-{measure}", {}, summaries=summaries, keys=keywords)

    def training(self, system: System, seed: int) -> Job:
        """Returns the job of a system's last phase."""
        config = load_config(system.config or {}, {"train.seed": seed})
        needs = {}
        if system.encoder_from:
            needs["encoder"] = self.training(self.design.systems[system.encoder_from], seed)
        for count, phase in enumerate(config.train.phases, 1):
            phases = config.train.phases[:count]
            unused = [prefix for p in PHASES if p not in phases for prefix in _ONLY_IN[p]]
            if all(config.phase(name).monitor == "loss" for name in phases):
                unused.append("decode.")
            changes = {
                k: v for k, v in self._changes(config).items() if not k.startswith((*unused,))
            }
            settings = {"changes": changes | {"train.phases": list(phases)}}
            job = self._job("train", f"{system.name}-seed{seed}-{phase}", settings, **needs)
            needs = {"start": job}
        return job

    def _scoring(
        self,
        system: System,
        seed: int,
        articles: str,
        name: str,
        decoding: dict[str, Any] | None = None,
    ) -> Job | None:
        """Returns the job that scores a system on a split, with `decoding` over its settings."""
        is_duc = articles == "duc"
        settings: dict[str, Any] = {
            "articles": articles,
            "most": None if is_duc else self.design.articles,
            "meteor": self.design.meteor and articles != "validation",
        }
        needed = "duc" if is_duc else None
        if system.config is not None:
            changes = self._changes(load_config(system.config, decoding or {}))
            settings["changes"] = {k: v for k, v in changes.items() if k.startswith("decode.")}
            return self._job("decode", name, settings, needed, model=self.training(system, seed))
        if file := system.predictions.get(articles):
            return self._job("score", name, settings, needed, str(file))
        return None

    def _changes(self, config: Config) -> dict[str, Any]:
        """Returns the settings that differ from the defaults."""
        return {k: v for k, v in flat_values(config).items() if v != self._defaults[k]}

    def _job(
        self,
        kind: str,
        name: str,
        settings: dict[str, Any],
        needed: str | None = None,
        file: str | None = None,
        /,
        **needs: Job,
    ) -> Job:
        parts = [kind, settings, {role: job.key for role, job in needs.items()}]
        digest = hashlib.sha256(json.dumps(parts, sort_keys=True).encode())
        if file:
            digest.update(Path(file).read_bytes())
        key = digest.hexdigest()[:10]
        if key not in self._jobs:
            code = hash_code(self._sources(kind, settings), (job.code for job in needs.values()))
            self._jobs[key] = Job(key, code, kind, name, settings, needs, needed, file)
        return self._jobs[key]

    def _sources(self, kind: str, settings: dict[str, Any]) -> list[Path]:
        """Returns the source files whose code decides a job's result."""
        if kind != "train":
            return source_files([kind])
        config = load_config(settings["changes"])
        by_rouge = config.phase(config.train.phases[-1]).monitor == "rouge"
        files = source_files(["train", "decode"] if by_rouge else ["train"])
        files += source_files(["score"]) if "rl" in config.train.phases else []  # the reward
        is_built_in = config.model.auxiliary_decoder in ("closed_book", "pointer")
        return files if is_built_in else [*files, *self._plugins]
