"""Train, score and analyse a grid of runs, and write the paper's tables."""

import argparse
from pathlib import Path
from typing import Any

import cbsum_tf
from cbsum_tf.cli import flags as shared


def add_flags(parser: argparse.ArgumentParser) -> None:
    """Declares the verb's flags."""
    parser.add_argument(
        "--config",
        metavar="NAME_OR_FILE",
        nargs="+",
        action="extend",
        required=True,
        help="paper, small, claim or a study file; later ones override earlier ones",
    )
    parser.add_argument("--data", metavar="DATA", help="a prepared folder with all three splits")
    parser.add_argument("--output", metavar="DIR", help="the study's folder")
    parser.add_argument(
        "--jobs",
        metavar="N",
        type=int,
        default=1,
        help="run so many at a time: one a GPU, or else on a share of the cores (default 1)",
    )
    parser.add_argument(
        "--dry-run", action="store_true", help="print the plan; needs no data or output folder"
    )
    parser.add_argument(
        "--tables-only", action="store_true", help="write the tables of the results so far"
    )
    parser.add_argument("--duc", metavar="DIR", help="DUC-2002, for Table 3")
    parser.add_argument("--questions", metavar="DIR", help="the cloze questions, for Table 9")
    parser.add_argument("--squad", metavar="FILE", help="SQuAD, for Table 9")
    shared.add_imports(parser)
    shared.add_json(parser)


def run(flags: argparse.Namespace) -> None:
    """Runs the verb."""
    names = ("jobs", "dry_run", "tables_only", "duc", "questions", "squad", "imports")
    options = {name: getattr(flags, name) for name in names}
    report = cbsum_tf.study(flags.config, flags.data, flags.output, **options)
    shared.print_report(flags, report, _as_text)


def _as_text(report: dict[str, Any]) -> str:
    from cbsum_tf.studies.runner import describe_plan  # loads TensorFlow

    if "page" not in report:
        return describe_plan(report)
    return Path(report["page"]).read_text(encoding="utf-8").rstrip()
