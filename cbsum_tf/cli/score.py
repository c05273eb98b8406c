"""Score written summaries against references."""

import argparse

import cbsum_tf
from cbsum_tf.cli import flags as shared
from cbsum_tf.cli.reports import score_table


def add_flags(parser: argparse.ArgumentParser) -> None:
    """Declares the verb's flags."""
    shared.add_predictions(parser)
    shared.add_matching(parser, "--references", "references")
    shared.add_metrics(parser)


def run(flags: argparse.Namespace) -> None:
    """Runs the verb."""
    report = cbsum_tf.score(
        flags.predictions,
        flags.references,
        rouge=flags.rouge,
        meteor=flags.meteor,
        **shared.matching(flags),
    )
    shared.print_report(flags, report, lambda _: "\n".join(score_table({"": report}, report)))
