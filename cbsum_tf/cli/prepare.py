"""Turn article and summary pairs into TFRecords and a vocabulary."""

import argparse
from typing import Any

import cbsum_tf
from cbsum_tf.cli import flags as shared
from cbsum_tf.cli.reports import dropped_lines
from data_pipeline.preparation.splits import SPLITS


def _weight(text: str) -> tuple[str, float]:
    name, _, number = text.rpartition("=")
    try:
        return name, float(number)
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected FILE=NUMBER, not {text!r}") from None


def add_flags(parser: argparse.ArgumentParser) -> None:
    """Declares the verb's flags."""
    for split in SPLITS:
        parser.add_argument(
            f"--{split}",
            metavar="FILE",
            nargs="+",
            action="extend",
            default=[],
            required=split == "train",
            help=f"files of pairs for the {split} split",
        )
    parser.add_argument("--output", metavar="DATA", required=True, help="the folder to write")
    for split, default in (("validation", 0.05), ("test", 0.0)):
        parser.add_argument(
            f"--{split}-fraction",
            metavar="SHARE",
            type=float,
            default=default,
            help=f"without --validation, hold out this share for {split} (default {default})",
        )
    parser.add_argument(
        "--seed", metavar="N", type=int, default=0, help="chooses the pairs that are held out"
    )
    parser.add_argument(
        "--weight",
        metavar="FILE=NUMBER",
        type=_weight,
        action="append",
        default=[],
        help="train on each pair of a file, folder or pattern so many times an epoch",
    )
    for split in SPLITS:
        parser.add_argument(
            f"--{split}-urls",
            metavar="FILE",
            help=f"the URLs of the stories among the --train files that make the {split} split",
        )
    parser.add_argument(
        "--vocabulary",
        metavar="FILE",
        help="take words and counts from a `vocab` file of See et al.",
    )
    shared.add_json(parser)
    shared.add_reading(parser)


def run(flags: argparse.Namespace) -> None:
    """Runs the verb."""
    report = cbsum_tf.prepare(
        flags.train,
        flags.output,
        flags.validation,
        flags.test,
        validation_fraction=flags.validation_fraction,
        test_fraction=flags.test_fraction,
        seed=flags.seed,
        weights=dict(flags.weight),
        url_lists={split: file for split in SPLITS if (file := getattr(flags, f"{split}_urls"))},
        vocabulary=flags.vocabulary,
        read_options=shared.read_options(flags),
        progress=True,
    )
    shared.print_report(flags, report, _as_text)


def _as_text(report: dict[str, Any]) -> str:
    dropped = sum(entry["count"] for entry in report["dropped"].values())
    lines = [
        f"Kept {report['count']:,} pairs and dropped {dropped:,}. "
        f"The training pairs have {report['distinct_words']:,} distinct words.",
        *dropped_lines(report["dropped"]),
    ]
    lengths = "mean {mean}, median {median}, 95th percentile {p95}, longest {max}"
    shares = (
        "{unknown:.1%} unknown to a vocabulary of {vocabulary_size:,}, {copyable:.1%} copyable "
        "from the first {source_length} tokens, {unknown_and_not_copyable:.1%} out of reach"
    )
    for split, figures in report["splits"].items():
        lines += [
            f"{split}: {figures['count']:,} pairs"
            + f", weighted to {figures['epoch_size']:,}"
            * (figures["epoch_size"] != figures["count"]),
            f"  article tokens: {lengths.format(**figures['article_tokens'])}",
            f"  summary tokens: {lengths.format(**figures['summary_tokens'])}",
            f"  summary words:  {shares.format(**figures['summary_words'])}",
        ]
    return "\n".join(lines)
