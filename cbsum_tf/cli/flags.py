"""Flags that several verbs share."""

import argparse
import json
from collections.abc import Callable
from typing import Any

from data_pipeline.readers import FORMATS, ReadOptions

MODEL_HELP = "a run folder (its last phase's best), RUN@PHASE, RUN@STEP, an export or one version"


def add_reading(parser: argparse.ArgumentParser) -> None:
    """The flags that say how to read users' files."""
    group = parser.add_argument_group("reading files (what is left out is detected)")
    group.add_argument("--input-format", choices=FORMATS, help="the files' format")
    group.add_argument("--encoding", metavar="NAME", help="such as cp1251 or shift_jis")
    group.add_argument("--delimiter", metavar="CHARACTER", help="of a CSV file, such as ';' or tab")
    group.add_argument("--id-column", metavar="NAME", help="the column of ids")
    group.add_argument(
        "--article-column",
        metavar="NAME",
        action="append",
        default=[],
        help="the column of articles; repeat it to join several",
    )
    group.add_argument("--summary-column", metavar="NAME", help="the column of summaries")


def read_options(flags: argparse.Namespace) -> ReadOptions:
    """What the flags of `add_reading` say."""
    return ReadOptions(
        input_format=flags.input_format,
        encoding=flags.encoding,
        delimiter=flags.delimiter,
        id_column=flags.id_column,
        article_columns=flags.article_column,
        summary_column=flags.summary_column,
    )


def add_overrides(parser: argparse.ArgumentParser, key: str = "decode.KEY") -> None:
    """The repeatable `--set`."""
    parser.add_argument(
        "--set",
        metavar=f"{key}=VALUE",
        action="append",
        default=[],
        dest="overrides",
        help="change one setting; may be repeated",
    )


def add_json(parser: argparse.ArgumentParser) -> None:
    """`--json`, for `print_report`."""
    parser.add_argument("--json", action="store_true", help="print the figures as one JSON object")


def print_report(
    flags: argparse.Namespace, report: dict[str, Any], as_text: Callable[[dict[str, Any]], str]
) -> None:
    """Prints a verb's figures, for people or as JSON."""
    print(json.dumps(report, ensure_ascii=False) if flags.json else as_text(report))
