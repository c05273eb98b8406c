"""`prepare`: users' pairs to a folder of TFRecords and word counts."""

import contextlib
import logging
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from tqdm import tqdm

from data_pipeline.atomic import atomic_folder
from data_pipeline.errors import InputError
from data_pipeline.locations import local_path
from data_pipeline.preparation.folder_writer import FolderWriter
from data_pipeline.preparation.locking import replacing
from data_pipeline.preparation.manifest import is_prepared
from data_pipeline.preparation.report import DroppedRows
from data_pipeline.preparation.splits import SPLITS, Holdout, SplitRule, UrlLists
from data_pipeline.preparation.write_errors import write_errors
from data_pipeline.readers import Data, ReadOptions, Row, as_data, files_of, find_files, read_rows
from data_pipeline.readers.side_files import read_word_counts

_OWN_FILE = re.compile(rf"({'|'.join(SPLITS)})-\d+\.tfrecord|prepared\.json|vocabulary\.tsv")
_MOST_WEIGHT = 1000

_log = logging.getLogger(__name__)


def prepare(
    train: Data,
    output: str | os.PathLike[str],
    validation: Data = (),
    test: Data = (),
    *,
    validation_fraction: float = 0.05,
    test_fraction: float = 0.0,
    seed: int = 0,
    weights: Mapping[str, float] | None = None,
    url_lists: Mapping[str, str | os.PathLike[str]] | None = None,
    vocabulary: str | os.PathLike[str] | None = None,
    read_options: ReadOptions | None = None,
    progress: bool = False,
) -> dict[str, Any]:
    """Tokenises article and summary pairs, and returns a report.

    Args:
        train: files, folders, patterns or archives of pairs, or a data frame or an iterable of
            mappings.
        output: the local folder to write. An earlier prepared folder is replaced once the new one
            is whole, unless a run is reading it.
        validation: the same, for validation.
        test: the same, for test.
        validation_fraction: without `validation`, the share of `train` to hold out for it.
        test_fraction: without `validation`, the share to hold out for test.
        seed: chooses the pairs that are held out.
        weights: by file, folder or pattern, how often an epoch has each of its pairs.
        url_lists: by split, a file with the URLs of its stories among `train`.
        vocabulary: a `vocab` file of See et al., whose words replace the counted ones.
        read_options: how to read the files.
        progress: show progress bars, if standard error is a terminal.
    """
    output = local_path(output, "the output of `prepare`")
    files = dict(zip(SPLITS, map(as_data, (train, validation, test), SPLITS), strict=True))
    if (test_fraction or url_lists) and (files["validation"] or files["test"]):
        raise InputError(
            "a test fraction or URL lists cannot be combined with validation or test files"
        )
    rules = {split: SplitRule(split) for split in SPLITS}
    if url_lists:
        rules["train"] = UrlLists(url_lists)
    elif not files["validation"]:
        rules["train"] = Holdout(validation_fraction, test_fraction, seed)
    with replacing(output):
        _check_replaceable(output)
    rows = {split: read_rows(paths, read_options) for split, paths in files.items() if paths}
    file_weights = _weights_by_file(weights or {}, files["train"])
    given_counts = None if vocabulary is None else read_word_counts(vocabulary)

    with (
        contextlib.ExitStack() as until_replaced,
        atomic_folder(output, replace=True) as folder,
        write_errors(output),
        contextlib.closing(FolderWriter(folder, file_weights)) as writer,
    ):
        for split, split_rows in rows.items():
            rule, dropped_before = rules[split], writer.dropped.count
            hidden = None if progress else True  # None hides the bar except on a terminal
            shown = tqdm(split_rows, split, unit=" pairs", disable=hidden, mininterval=1)
            usable = writer.add(_listed(shown, rule, writer.dropped), rule)
            # Leaving stories out is what URL lists are for, so then any usable pair will do.
            read = usable if url_lists else usable + writer.dropped.count - dropped_before
            writer.dropped.check_enough_left(usable, read, files[split])
        if given_counts:
            writer.counts.replace_counts(given_counts)
        report = writer.finish(rules["train"].warnings())
        until_replaced.enter_context(replacing(output))
        _check_replaceable(output)
    for warning in report["warnings"]:
        _log.warning("%s", warning)
    return report


def _listed(rows: Iterable[Row], rule: SplitRule, dropped: DroppedRows) -> Iterator[Row]:
    for row in rows:
        if isinstance(rule, UrlLists) and not rule.lists(row):
            dropped.add("in none of the URL lists", row.place)
        else:
            yield row


def _weights_by_file(weights: Mapping[str, float], train: Data) -> dict[Path | None, float]:
    paths = {path.resolve(): path for path in files_of(train)} if weights else {}
    by_file: dict[Path | None, float] = {}
    for name, weight in weights.items():
        if not 0 < weight <= _MOST_WEIGHT:
            raise InputError(
                f"--weight {name}: must be above 0 and at most {_MOST_WEIGHT}, not {weight}"
            )
        named = [file.path.resolve() for file in find_files(name)] if name else []
        if not any(path in paths for path in named):
            raise InputError(f"--weight {name}: is not among the training files")
        by_file |= {paths[path]: float(weight) for path in named if path in paths}
    return by_file


def _check_replaceable(output: Path) -> None:
    if output.exists() and not output.is_dir():
        raise InputError(f"{output}: is a file; the output must be a folder")
    for path in output.iterdir() if output.exists() else ():
        if not (is_prepared(output) and _OWN_FILE.fullmatch(path.name)):
            raise InputError(
                f"{output}: holds {path.name}, which `prepare` did not write and would destroy; "
                "choose another folder"
            )
