"""Run one of the paper's analyses: memory, saliency, text or ratings."""

import argparse
from collections.abc import Callable
from typing import Any

import cbsum_tf
from cbsum_tf.cli import flags as shared
from cbsum_tf.cli.reports import dropped_lines, paired_line, table

_Report = dict[str, Any]
_Analysis = Callable[[argparse.Namespace], tuple[_Report, list[str]]]


def _add(choices: Any, name: str, analysis: _Analysis) -> argparse.ArgumentParser:
    parser = choices.add_parser(name, help=analysis.__doc__, description=analysis.__doc__)
    parser.set_defaults(analysis=analysis)
    shared.add_verbose(parser)
    return parser


def add_flags(parser: argparse.ArgumentParser) -> None:
    """Declares the verb's flags."""
    analyses = parser.add_subparsers(metavar="ANALYSIS", required=True)

    memory = _add(analyses, "memory", _memory)
    memory.add_argument(
        "--model",
        metavar="MODEL",
        nargs="+",
        action="extend",
        required=True,
        help="one model, or two to compare",
    )
    memory.add_argument("--limit", metavar="N", type=int, help="use only the first N rows")
    shared.add_files(memory, "--data", "pairs")
    shared.add_json(memory)
    shared.add_reading(memory)

    saliency = _add(analyses, "saliency", _saliency)
    shared.add_predictions(saliency)
    saliency.add_argument(
        "--questions", metavar="DIR", help="a folder or archive of .question files"
    )
    saliency.add_argument("--squad", metavar="FILE", help="SQuAD v1.1, to train the classifier on")
    shared.add_matching(saliency, "--references", "references (for --squad)", required=False)

    text = _add(analyses, "text", _text)
    shared.add_predictions(text)
    shared.add_matching(text, "--data", "articles (for novel n-grams)", required=False)

    ratings = analyses.add_parser(
        "ratings", help="Blind ratings of two systems by people (Table 4)."
    )
    steps = ratings.add_subparsers(metavar="STEP", required=True)
    sheet = _add(steps, "sheet", _sheet)
    shared.add_two_systems(sheet)
    sheet.add_argument("--output", metavar="SHEET", required=True, help="a .csv or .xlsx file")
    sheet.add_argument("--key", metavar="FILE", required=True, help="the JSON key to write")
    sheet.add_argument("--count", metavar="N", type=int, default=100, help="articles (default 100)")
    sheet.add_argument(
        "--seed", metavar="N", type=int, default=0, help="chooses the articles and the sides"
    )
    shared.add_matching(sheet, "--data", "articles")
    tally = _add(steps, "tally", _tally)
    tally.add_argument("sheets", metavar="SHEET", nargs="+", help="filled sheets, CSV or Excel")
    tally.add_argument("--key", metavar="FILE", required=True, help="the sheets' key")
    shared.add_json(tally)


def run(flags: argparse.Namespace) -> None:
    """Runs the verb."""
    report, lines = flags.analysis(flags)
    shared.print_report(flags, report, lambda _: "\n".join(lines))


def _memory(flags: argparse.Namespace) -> tuple[_Report, list[str]]:
    """How alike the encoder's memories of an article and of its summary are (Table 5)."""
    report = cbsum_tf.analyze_memory(
        flags.model,
        flags.data,
        split=flags.split,
        limit=flags.limit,
        read_options=shared.read_options(flags),
    )
    cells = (
        "{similarity:.3f} [{interval[0]:.3f}, {interval[1]:.3f}]",
        "{mismatched:.3f}",
        "{margin:.3f}",
    )
    rows = [
        [model["model"], state, *(cell.format(**model[state]) for cell in cells)]
        for state in ("reduced", "unreduced")
        for model in report["models"]
    ]
    lines = table([["", "cell state", "similarity", "mismatched", "margin"], *rows])
    lines.append(f"Mean cosines over {report['count']:,} whole articles.")
    for state, tests in report.get("tests", {}).items():
        lines += [paired_line(f"{state} {name}", test, 3) for name, test in tests.items()]
    return report, lines + dropped_lines(report["dropped"])


def _saliency(flags: argparse.Namespace) -> tuple[_Report, list[str]]:
    """The share of keywords that summaries hold (Table 9)."""
    report = cbsum_tf.analyze_saliency(
        flags.predictions,
        questions=flags.questions,
        squad=flags.squad,
        references=flags.references,
        **shared.matching(flags),
    )
    line = "{saliency:.2f}% of {keywords:,} {kind} keywords, in {count:,} summaries"
    lines = [line.format(**report[k], kind=k) for k in ("cloze", "classifier") if k in report]
    if "classifier" in report:
        scores = report["classifier"]["f1_on_squad"].items()
        listed = ", ".join(f"{name.replace('_', ' ')} {f1:.1f}" for name, f1 in scores)
        lines.append(f"Token F1 on held-out SQuAD articles: {listed}")
    return report, lines


def _text(flags: argparse.Namespace) -> tuple[_Report, list[str]]:
    """Length, repetition (Table 10) and novel n-grams."""
    report = cbsum_tf.analyze_text(flags.predictions, flags.data, **shared.matching(flags))
    lines = [f"{report['count']:,} summaries of {report['tokens']:.2f} tokens on average"]
    for kind in ("repeated", "novel"):
        if kind in report:
            shares = ", ".join(f"{share:.2f}% of {name}" for name, share in report[kind].items())
            lines.append(f"{kind.capitalize()}: {shares}")
    return report, lines


def _sheet(flags: argparse.Namespace) -> tuple[_Report, list[str]]:
    """Write a blind, shuffled sheet for people to fill in, and its key."""
    report = cbsum_tf.make_rating_sheet(
        flags.first,
        flags.second,
        flags.data,
        flags.output,
        flags.key,
        count=flags.count,
        seed=flags.seed,
        **shared.matching(flags),
    )
    return report, ["{sheet} has {count:,} articles. Keep {key} from the raters.".format(**report)]


def _tally(flags: argparse.Namespace) -> tuple[_Report, list[str]]:
    """Count the filled sheets, with a sign test."""
    report = cbsum_tf.tally_ratings(flags.sheets, flags.key)
    names = [*(f"{system} wins" for system in report["systems"]), "ties", "unrated"]
    counts = (str(report[key]) for key in ("first_wins", "second_wins", "ties", "unrated"))
    lines = table([list(row) for row in zip(names, counts, strict=True)])
    return report, [*lines, f"Two-sided sign test: p = {report['p']:.4f}"]
