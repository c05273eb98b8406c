"""Time the bundled model, training, decoding and data preparation on this machine."""

import argparse
from typing import Any

import cbsum_tf
from cbsum_tf.benchmarking.names import JOBS
from cbsum_tf.cli import flags as shared
from cbsum_tf.cli.reports import table


def add_flags(parser: argparse.ArgumentParser) -> None:
    """Declares the verb's flags."""
    parser.add_argument(
        "--data",
        metavar="FILE",
        nargs="+",
        action="extend",
        help="files of pairs, or of articles for the job bundled (default: generated text)",
    )
    parser.add_argument(
        "--config", metavar="NAME_OR_FILE", default="paper", help="the sizes (default paper)"
    )
    parser.add_argument(
        "--only", metavar="JOB", nargs="+", choices=JOBS, help=f"some of: {', '.join(JOBS)}"
    )
    parser.add_argument(
        "--steps", metavar="N", type=int, default=7, help="timed steps of each phase (default 7)"
    )
    shared.add_json(parser)
    shared.add_reading(parser)


def run(flags: argparse.Namespace) -> None:
    """Runs the verb."""
    report = cbsum_tf.benchmark(
        flags.data,
        config=flags.config,
        only=flags.only,
        steps=flags.steps,
        read_options=shared.read_options(flags),
    )
    shared.print_report(flags, report, _as_text)


def _as_text(report: dict[str, Any]) -> str:
    columns = {
        "seconds": ("Seconds", "{:.3g}"),
        "per_second": ("Rows a second", "{:,.1f}"),
        "floor_multiple": ("× floor", "{:.2f}"),
        "gflops": ("GFLOP/s", "{:.0f}"),
        "compile_seconds": ("Compiling", "{:.0f} s"),
        "peak_gb": ("Peak", "{:.2f} GB"),
    }
    rows = [
        [name, *(form.format(job[key]) if key in job else "" for key, (_, form) in columns.items())]
        for name, job in report["jobs"].items()
    ]
    heads = ["Job", *(head for head, _ in columns.values())]
    machine = "{processor}, {cores} cores".format(**report["machine"])
    return "\n".join(
        [*table([heads, *rows]), f"Sizes: {report['config']}. {machine}.", report["method"]]
    )
