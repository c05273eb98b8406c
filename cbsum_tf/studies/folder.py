"""The folder that `study` writes: each job's result, and the files that later jobs read."""

import contextlib
import hashlib
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cbsum_tf.storage.locking import lock_folder
from cbsum_tf.studies.jobs import Job
from data_pipeline import InputError
from data_pipeline.atomic import write_text
from data_pipeline.locations import join, read_bytes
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
    """Files are named NAME-KEY.CODE, and found by the two hashes, so a system may be renamed.

    Results that release 0.1 stored have no CODE.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._manifest = path / _MANIFEST_NAME

    def exists(self) -> bool:
        """Returns whether a study has been started here. Refuses one from a later release."""
        return self._manifest.is_file() and bool(read_manifest(self._manifest, FORMAT_VERSION))

    @contextlib.contextmanager
    def lock(self, data: PreparedData) -> Iterator[None]:
        """Locks the folder, and records or checks the data that its results are from."""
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
        """Returns the sizes of the data's splits, and a hash of its word counts."""
        return read_manifest(self._manifest, FORMAT_VERSION).get("data")

    def product(self, job: Job) -> Path | None:
        """Returns where the job's run, predictions or keywords are once it is done."""
        return self._place(job, *_PRODUCTS[job.kind]) if job.kind in _PRODUCTS else None

    def log(self, job: Job) -> Path:
        """Returns the file of the job's messages."""
        return self._place(job, "logs", ".log")

    def result_path(self, job: Job) -> Path:
        """Returns the file of the job's result. The job is done once it exists."""
        return self._place(job, "results", ".json")

    def result(self, job: Job) -> dict[str, Any] | None:
        """Returns the job's result, or else its latest from other code, marked `is_outdated`."""
        current = self.result_path(job)
        others = (self.path / "results").glob(f"[!.]*-{job.key}.*")
        path = current if current.exists() else max(others, key=os.path.getmtime, default=None)
        if path is None:
            return None
        try:
            return json.loads(path.read_bytes()) | {"is_outdated": path != current}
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
        ending = f"-{job.key}.{job.code}{suffix}"
        found = (self.path / folder).glob(f"[!.]*{ending}")
        return min(found, default=self.path / folder / f"{job.name}{ending}")


def _fingerprint(data: PreparedData) -> dict[str, Any]:
    words = hashlib.sha256(read_bytes(join(data.path, vocabulary.FILE_NAME))).hexdigest()
    sizes = {
        split: [data.epoch_size(split), figures["article_tokens"]["mean"]]
        for split, figures in data.report["splits"].items()
    }
    return {"pairs_and_mean_tokens": sizes, "word_counts_sha256": words}
