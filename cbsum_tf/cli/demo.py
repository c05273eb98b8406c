"""Summarise a sample article, then train and export a model on a generated corpus, offline."""

import argparse
import textwrap
from typing import Any

import cbsum_tf
from cbsum_tf.cli import flags as shared
from cbsum_tf.cli.reports import rouge_line


def add_flags(parser: argparse.ArgumentParser) -> None:
    """Declares the verb's flags."""
    parser.add_argument("--output", metavar="DIR", default="cbsum-demo", help="default: cbsum-demo")
    shared.add_json(parser)


def run(flags: argparse.Namespace) -> None:
    """Runs the verb."""
    shared.print_report(flags, cbsum_tf.demo(flags.output, progress=True), _as_text)


def _as_text(report: dict[str, Any]) -> str:
    parts = [
        f"{textwrap.fill(example['article'], 90)}\n{textwrap.indent(example['summary'], '  => ')}"
        for example in report["examples"]
    ]
    parts.append(f"{rouge_line(report)} on {report['count']} new articles of this toy task.")
    return "\n\n".join(parts) + f"\nThe export is {report['export']}."
