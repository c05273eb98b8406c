"""Summarise documents, tables of articles, or standard input."""

import argparse
import itertools
import logging
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tqdm import tqdm

import cbsum_tf
from cbsum_tf.cli import flags as shared
from cbsum_tf.inference.output import BINARY_FORMATS, WRITERS, Results, format_of, save
from data_pipeline.atomic import check_not_an_input
from data_pipeline.readers import files_of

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
    files, output = flags.files or ["-"], flags.output
    output_format = flags.output_format or (format_of(output, "text") if output else "text")
    if output:
        check_not_an_input(output, files_of(files))
    elif output_format in BINARY_FORMATS:
        raise cbsum_tf.InputError(f"--output-format {output_format} needs --output")
    results: Results = cbsum_tf.summarize(
        files,
        flags.model,
        overrides=flags.overrides,
        read_options=shared.read_options(flags),
        timeout=flags.timeout,
        **shared.length(flags),
    )
    if output:
        results = tqdm(results, unit=" articles", delay=5, mininterval=1, disable=None)
        save(_with_warnings(_unless_all_fail(results)), output, output_format)
    else:
        WRITERS[output_format](_with_warnings(_unless_all_fail(results)), sys.stdout)


def _unless_all_fail(results: Results) -> Iterator[dict[str, Any]]:
    """Holds results back until one has a summary, and refuses the input if none has."""
    results, held = iter(results), []
    for result in results:
        held.append(result)
        if result["status"] == "ok":
            yield from itertools.chain(held, results)
            return
    if not held:
        raise cbsum_tf.InputError("the input has no rows")
    first = f"{held[0]['id']}: no summary: {held[0]['status']}"
    raise cbsum_tf.InputError(
        first if len(held) == 1 else f"none of the {len(held):,} rows has a summary; first, {first}"
    )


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
