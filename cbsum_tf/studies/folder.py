"""The folder that `study` writes: each job's result, and the files that later jobs read."""

import contextlib
import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cbsum_tf.storage.locking import lock_folder
from cbsum_tf.studies.jobs import Job
from data_pipeline import InputError
from data_pipeline.atomic import write_text
from data_pipeline.preparation import vocabulary
from data_pipeline.preparation.manifest import read_manifest, write_manifest
from data_pipeline.preparation.prepared import PreparedData

FORMAT_VERSION = 1
_MANIFEST_NAME = "study.json"
# The folder and the suffix of what a kind of job leaves besides its result.
_PRODUCTS = {
    "train": ("runs", ""),
    "decode": ("predictions", ".jsonl"),
    "score": ("predictions", ".jsonl"),
    "keywords": ("keywords", ".json"),
}


class StudyFolder:
    """Files are found by their job's key, so they outlive a system's name."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._manifest = path / _MANIFEST_NAME

    def exists(self) -> bool:
        """Has a study been started here? A later release's is refused."""
        return self._manifest.is_file() and bool(read_manifest(self._manifest, FORMAT_VERSION))

    @contextlib.contextmanager
    def lock(self, data: PreparedData) -> Iterator[None]:
        """Keeps other writers out, and ties the folder to its data."""
        with lock_folder(self.path, self.exists(), "study"):
            if not self.exists():
                write_manifest(self._manifest, FORMAT_VERSION, {"data": _fingerprint(data)})
            self.check_data(data)
            yield

    def check_data(self, data: PreparedData) -> None:
        """Refuses data other than that of the results so far."""
        if self.exists() and self.data() != _fingerprint(data):
            raise InputError(
                f"{self.path}: has results on other data than {data.path}; choose another output "
                "folder"
            )

    def data(self) -> dict[str, Any] | None:
        """The sizes of the data's splits, and a hash of its word counts."""
        return read_manifest(self._manifest, FORMAT_VERSION).get("data")

    def product(self, job: Job) -> Path | None:
        """Where the job's run, predictions or keywords are once it is done."""
        return self._place(job, *_PRODUCTS[job.kind]) if job.kind in _PRODUCTS else None

    def log(self, job: Job) -> Path:
        """Where the job's messages go."""
        return self._place(job, "logs", ".log")

    def result_path(self, job: Job) -> Path:
        """The job is done once this file exists."""
        return self._place(job, "results", ".json")

    def result(self, job: Job) -> dict[str, Any] | None:
        """What a finished job found."""
        path = self.result_path(job)
        try:
            return json.loads(path.read_bytes()) if path.exists() else None
        except ValueError as error:
            raise InputError(f"{path}: is damaged; remove it, and its job runs again") from error

    def save(self, job: Job, figures: dict[str, Any]) -> None:
        """Stores a result, with the settings behind it.

        A job that ran again only for its files keeps its first result, which the stored results
        of later jobs go with.
        """
        if self.result_path(job).exists():
            return
        content = {"kind": job.kind, "settings": job.settings, **figures}
        write_text(self.result_path(job), json.dumps(content, separators=(",", ":")) + "\n")

    def _place(self, job: Job, folder: str, suffix: str) -> Path:
        found = (self.path / folder).glob(f"[!.]*-{job.key}{suffix}")
        return min(found, default=self.path / folder / f"{job.name}-{job.key}{suffix}")


def _fingerprint(data: PreparedData) -> dict[str, Any]:
    words = hashlib.sha256((data.path / vocabulary.FILE_NAME).read_bytes()).hexdigest()
    sizes = {
        split: [data.epoch_size(split), figures["article_tokens"]["mean"]]
        for split, figures in data.report["splits"].items()
    }
    return {"pairs_and_mean_tokens": sizes, "word_counts_sha256": words}
