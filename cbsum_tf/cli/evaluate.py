"""Summarise pairs and score the summaries with ROUGE."""

import argparse
from typing import Any

import cbsum_tf
from cbsum_tf.cli import flags as shared
from cbsum_tf.cli.reports import dropped_lines, score_table


def add_flags(parser: argparse.ArgumentParser) -> None:
    """Declares the verb's flags."""
    shared.add_files(parser, "--data", "pairs")
    shared.add_model(parser, remote=True)
    parser.add_argument(
        "--save-predictions",
        metavar="FILE",
        help="write them to a .jsonl, .json, .csv, .tsv or .xlsx file",
    )
    shared.add_length(parser)
    shared.add_overrides(parser)
    shared.add_metrics(parser)
    shared.add_json(parser)
    shared.add_reading(parser)


def run(flags: argparse.Namespace) -> None:
    """Runs the verb."""
    report = cbsum_tf.evaluate(
        flags.data,
        flags.model,
        split=flags.split,
        save_predictions=flags.save_predictions,
        rouge=flags.rouge,
        meteor=flags.meteor,
        overrides=flags.overrides,
        read_options=shared.read_options(flags),
        timeout=flags.timeout,
        progress=True,
        **shared.length(flags),
    )
    shared.print_report(flags, report, _as_text)


def _as_text(report: dict[str, Any]) -> str:
    systems = {
        "model": report,
        "lead of the same length": report["lead"],
        "first three sentences": report["first_three_sentences"],
        "extractive oracle": report["oracle"],
    }
    return "\n".join([*score_table(systems, report), *dropped_lines(report["dropped"])])
