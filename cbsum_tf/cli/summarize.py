"""Summarise files of articles, or standard input."""

import argparse
import logging
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tqdm import tqdm

import cbsum_tf
from cbsum_tf.cli import flags as shared
from cbsum_tf.inference.output import WRITERS, Results, save
from data_pipeline.atomic import check_not_an_input
from data_pipeline.readers import find_files

_WARNINGS_SHOWN = 10

_log = logging.getLogger(__name__)


def add_flags(parser: argparse.ArgumentParser) -> None:
    """Declares the verb's flags."""
    parser.add_argument("files", metavar="FILE", nargs="*", help="default: standard input")
    shared.add_model(parser, remote=True)
    parser.add_argument(
        "--output-format", choices=list(WRITERS), help="default: by --output's name, else text"
    )
    parser.add_argument("--output", metavar="FILE", type=Path, help="default: standard output")
    shared.add_length(parser)
    shared.add_overrides(parser)
    shared.add_reading(parser)


def run(flags: argparse.Namespace) -> None:
    """Runs the verb."""
    if not flags.files and sys.stdin.isatty():
        _log.info("Reading an article from standard input; end it with Ctrl-D.")
    if flags.output:
        check_not_an_input(flags.output, (file.path for file in find_files(flags.files)))
    results = cbsum_tf.summarize(
        flags.files or "-",
        flags.model,
        overrides=flags.overrides,
        read_options=shared.read_options(flags),
        timeout=flags.timeout,
        **shared.length(flags),
    )
    suffix = flags.output.suffix[1:].lower() if flags.output else ""
    output_format = flags.output_format or (suffix if suffix in WRITERS else "text")
    if flags.output:
        shown = tqdm(results, unit=" articles", delay=5, mininterval=1)
        save(_with_warnings(shown), flags.output, output_format)
    else:
        WRITERS[output_format](_with_warnings(results), sys.stdout)


def _with_warnings(results: Results) -> Iterator[dict[str, Any]]:
    count = failed = truncated = 0
    for result in results:
        count += 1
        truncated += result["article_truncated"]
        if result["status"] != "ok":
            failed += 1
            if failed <= _WARNINGS_SHOWN:
                _log.warning("%s: no summary: %s", result["id"], result["status"])
        yield result
    if failed > _WARNINGS_SHOWN:
        _log.warning("%d of %d rows have no summary", failed, count)
    if truncated:
        which = "the article" if count == 1 else f"{truncated} of {count} articles"
        _log.info("The model read only the start of %s.", which)
    if not count:
        _log.warning("the input has no rows")
