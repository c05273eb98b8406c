"""Summarise pairs and score the summaries with ROUGE."""

import argparse
from typing import Any

import cbsum_tf
from cbsum_tf.cli import flags as shared
from cbsum_tf.cli.reports import dropped_lines, rouge_line


def add_flags(parser: argparse.ArgumentParser) -> None:
    """Declares the verb's flags."""
    parser.add_argument(
        "--data",
        metavar="FILE|DATA",
        nargs="+",
        action="extend",
        required=True,
        help="files of pairs, or a prepared folder",
    )
    parser.add_argument("--split", metavar="NAME", help="of a prepared folder (default validation)")
    parser.add_argument("--model", metavar="MODEL", required=True, help=shared.MODEL_HELP)
    parser.add_argument("--save-predictions", metavar="FILE", help="write them as JSON Lines")
    shared.add_overrides(parser)
    shared.add_json(parser)
    shared.add_reading(parser)


def run(flags: argparse.Namespace) -> None:
    """Runs the verb."""
    report = cbsum_tf.evaluate(
        flags.data,
        flags.model,
        split=flags.split,
        save_predictions=flags.save_predictions,
        overrides=flags.overrides,
        read_options=shared.read_options(flags),
        progress=True,
    )
    shared.print_report(flags, report, _as_text)


def _as_text(report: dict[str, Any]) -> str:
    method = (
        f"F1 on {report['count']:,} articles, by rouge-score with stemming; L is summary-level."
    )
    return "\n".join([rouge_line(report), method, *dropped_lines(report["dropped"])])
