"""Parts of reports that several verbs print."""

from typing import Any

METRIC_NAMES = {"rouge1": "ROUGE-1", "rouge2": "ROUGE-2", "rougeL": "ROUGE-L", "meteor": "METEOR"}


def table(rows: list[list[str]]) -> list[str]:
    """Lines with the cells in aligned columns."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def score_table(systems: dict[str, dict[str, Any]], report: dict[str, Any]) -> list[str]:
    """Each system's scores with their intervals, and then the method."""

    def cell(scores: dict[str, Any], metric: str) -> str:
        if metric == "words":
            return f"{scores[metric]:.0f}"
        interval = scores["intervals"].get(metric)
        return f"{scores[metric]:.2f}" + (" [{:.2f}, {:.2f}]".format(*interval) if interval else "")

    names = METRIC_NAMES | {"words": "Words"}
    metrics = [metric for metric in names if metric in next(iter(systems.values()))]
    rows = [
        [name, *(cell(scores, metric) for metric in metrics)] for name, scores in systems.items()
    ]
    heads = ["", *(names[metric] for metric in metrics)]
    return [*table([heads, *rows]), f"{report['count']:,} articles. {report['settings']}"]


def paired_line(name: str, test: dict[str, Any], digits: int) -> str:
    """The result of a paired test."""
    difference, low, high = (
        f"{value:+.{digits}f}" for value in (test["difference"], *test["interval"])
    )
    return f"{name}, first less second: {difference} [{low}, {high}], p = {test['p']:.4f}"


def rouge_line(scores: dict[str, Any]) -> str:
    """The three ROUGE scores."""
    return "ROUGE-1 {rouge1:.2f}  ROUGE-2 {rouge2:.2f}  ROUGE-L {rougeL:.2f}".format(**scores)


def dropped_lines(dropped: dict[str, dict[str, Any]]) -> list[str]:
    """One line for each reason why rows were dropped."""
    return [
        f"Dropped {entry['count']:,}: {reason} (first at {'; '.join(entry['first_places'])})"
        for reason, entry in dropped.items()
    ]
