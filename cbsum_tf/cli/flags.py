"""Flags that several verbs share."""

import argparse
import json
from collections.abc import Callable
from typing import Any

from cbsum_tf.config.defaults import BUNDLED, DEFAULT_TIMEOUT
from data_pipeline.readers import FORMATS, ReadOptions

_PREDICTIONS_HELP = "rows of id and summary, as `summarize` writes them"
MODEL_HELP = (
    "a run (its last phase's best), RUN@PHASE, RUN@STEP, an export, a version, a .keras file or "
    "`bundled`"
)


def add_model(parser: argparse.ArgumentParser, remote: bool = False) -> None:
    """`--model`, and `--timeout` if it may name a server."""
    kinds = MODEL_HELP + ", or a server's http:// address" * remote
    parser.add_argument(
        "--model", metavar="MODEL", default=BUNDLED, help=f"{kinds} (default {BUNDLED})"
    )
    if remote:
        parser.add_argument(
            "--timeout",
            metavar="SECONDS",
            type=float,
            default=DEFAULT_TIMEOUT,
            help="for each of a server's replies (default %(default)g)",
        )


def add_reading(parser: argparse.ArgumentParser) -> None:
    """The flags that say how to read users' files."""
    group = parser.add_argument_group("reading files (what is left out is detected)")
    group.add_argument("--input-format", choices=FORMATS, help="the files' format")
    group.add_argument(
        "--encoding", metavar="NAME", help="such as windows-1252 or shift_jis (default UTF-8)"
    )
    group.add_argument("--delimiter", metavar="CHARACTER", help="of a CSV file, such as ';' or tab")
    group.add_argument(
        "--no-quoting",
        action="store_true",
        help="quotation marks in a CSV or TSV file are text, and quote no cell",
    )
    group.add_argument(
        "--sheet",
        metavar="NAME",
        action="append",
        default=[],
        help="the sheet of a workbook to read; may be repeated",
    )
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
    """The `ReadOptions` for the flags of `add_reading`."""
    return ReadOptions(
        input_format=flags.input_format,
        encoding=flags.encoding,
        delimiter=flags.delimiter,
        quoting=not flags.no_quoting,
        sheets=flags.sheet,
        id_column=flags.id_column,
        article_columns=flags.article_column,
        summary_column=flags.summary_column,
    )


def _positive(text: str) -> int:
    if not (text.isdecimal() and int(text) > 0):
        raise argparse.ArgumentTypeError(f"expected a whole number of at least 1, not {text!r}")
    return int(text)


def add_length(parser: argparse.ArgumentParser) -> None:
    """`--sentences` and `--words`, which set the length of a summary."""
    parser.add_argument(
        "--sentences",
        metavar="N",
        type=_positive,
        help="write N sentences, or all that a shorter article has",
    )
    parser.add_argument(
        "--words",
        metavar="N",
        type=_positive,
        help="write at most N words, or one whole sentence if none is that short",
    )


def length(flags: argparse.Namespace) -> dict[str, Any]:
    """The library's arguments for those flags of `add_length` that were given."""
    return {name: value for name in ("sentences", "words") if (value := getattr(flags, name))}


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


def add_imports(parser: argparse.ArgumentParser) -> None:
    """The repeatable `--import`."""
    parser.add_argument(
        "--import",
        metavar="MODULE",
        action="append",
        default=[],
        dest="imports",
        help="a module or .py file that registers an auxiliary decoder",
    )


def add_verbose(parser: argparse.ArgumentParser) -> None:
    """`--verbose`. It has no default, so that a sub-verb's parser does not reset it."""
    parser.add_argument(
        "--verbose",
        action="store_true",
        default=argparse.SUPPRESS,
        help="show TensorFlow's own messages",
    )


def add_files(
    parser: argparse.ArgumentParser, flag: str, content: str, required: bool = True
) -> None:
    """A flag for files, folders or patterns, or for one prepared folder with its `--split`."""
    parser.add_argument(
        flag,
        metavar="FILE",
        nargs="+",
        action="extend",
        required=required,
        help=f"files of {content}, or a prepared folder",
    )
    parser.add_argument("--split", metavar="NAME", help="of a prepared folder (default validation)")


def add_metrics(parser: argparse.ArgumentParser) -> None:
    """The flags of every verb that scores."""
    parser.add_argument(
        "--rouge",
        choices=("google", "paper"),
        default="google",
        help="rouge-score's figure (the default), or that of ROUGE-1.5.5",
    )
    parser.add_argument("--meteor", action="store_true", help="add METEOR 1.5, which needs Java")


def add_predictions(parser: argparse.ArgumentParser) -> None:
    """`--predictions`, for one system."""
    parser.add_argument("--predictions", metavar="FILE", required=True, help=_PREDICTIONS_HELP)


def add_two_systems(parser: argparse.ArgumentParser) -> None:
    """The arguments `first` and `second`."""
    for name in ("first", "second"):
        parser.add_argument(
            name, metavar="PREDICTIONS", help=f"the {name} system's {_PREDICTIONS_HELP}"
        )


def add_matching(
    parser: argparse.ArgumentParser, flag: str, content: str, required: bool = True
) -> None:
    """The flags of a verb that joins predictions with data, and reports figures."""
    add_files(parser, flag, content, required)
    parser.add_argument(
        "--overlap", action="store_true", help="use only the ids that all files have"
    )
    add_json(parser)
    add_reading(parser)


def matching(flags: argparse.Namespace) -> dict[str, Any]:
    """The library's arguments for the flags of `add_matching`."""
    return {"split": flags.split, "overlap": flags.overlap, "read_options": read_options(flags)}


def add_json(parser: argparse.ArgumentParser) -> None:
    """`--json`, for `print_report`."""
    parser.add_argument("--json", action="store_true", help="print the figures as one JSON object")


def print_report(
    flags: argparse.Namespace, report: dict[str, Any], as_text: Callable[[dict[str, Any]], str]
) -> None:
    """Prints a verb's figures, for people or as JSON."""
    print(json.dumps(report, ensure_ascii=False) if flags.json else as_text(report))
