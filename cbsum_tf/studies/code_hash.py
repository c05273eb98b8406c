"""Hashes the source code that decides each kind of job's result."""

import ast
import functools
import hashlib
from collections.abc import Iterable
from pathlib import Path

ROOT = Path(__file__).parents[2]

_MODEL = (
    "cbsum_tf/config/settings.py",
    "cbsum_tf/model",
    "data_pipeline/features.py",
    "data_pipeline/preparation/vocabulary.py",
)
_SCORING = ("cbsum_tf/metrics", "data_pipeline/text")
_ANALYSIS = ("cbsum_tf/analysis", "data_pipeline/text")
# For each kind of job, the files and packages besides `work.py` whose change can alter its result.
SOURCES = {
    "train": (*_MODEL, "cbsum_tf/training", "data_pipeline/dataset.py"),
    "decode": (*_MODEL, *_SCORING, "cbsum_tf/inference"),
    "score": _SCORING,
    "memory": (*_MODEL, *_ANALYSIS),
    "text": _ANALYSIS,
    "keywords": _ANALYSIS,
    "saliency": _ANALYSIS,
}


def source_files(kinds: Iterable[str]) -> list[Path]:
    """Returns the Python files that these kinds of job depend on."""
    names = {"cbsum_tf/studies/work.py", *(name for kind in kinds for name in SOURCES[kind])}
    paths = [ROOT / name for name in names]
    return sorted(file for p in paths for file in (p.rglob("*.py") if p.is_dir() else [p]))


def hash_code(files: Iterable[Path], earlier_hashes: Iterable[str] = ()) -> str:
    """Returns a short hash of the files' code, and of the hashes of the jobs before this one."""
    parts = [*(_without_comments(file.read_bytes()) for file in files), *earlier_hashes]
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:6]


@functools.cache
def _without_comments(source: bytes) -> str:
    """Returns the code without comments and docstrings, in one standard layout."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        has_body = isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef)
        if has_body and ast.get_docstring(node) is not None:  # type: ignore[arg-type]
            del node.body[0]  # type: ignore[attr-defined]
    return ast.unparse(tree)
