"""Test whether two systems' summaries differ in score by more than chance."""

import argparse
from typing import Any

import cbsum_tf
from cbsum_tf.cli import flags as shared
from cbsum_tf.cli.reports import METRIC_NAMES, paired_line, score_table


def add_flags(parser: argparse.ArgumentParser) -> None:
    """Declares the verb's flags."""
    shared.add_two_systems(parser)
    shared.add_matching(parser, "--references", "references")
    shared.add_metrics(parser)


def run(flags: argparse.Namespace) -> None:
    """Runs the verb."""
    report = cbsum_tf.compare(
        flags.first,
        flags.second,
        flags.references,
        rouge=flags.rouge,
        meteor=flags.meteor,
        **shared.matching(flags),
    )
    shared.print_report(flags, report, _as_text)


def _as_text(report: dict[str, Any]) -> str:
    lines = score_table({name: report[name] for name in ("first", "second")}, report)
    lines += [paired_line(METRIC_NAMES[name], test, 2) for name, test in report["tests"].items()]
    return "\n".join(lines)
