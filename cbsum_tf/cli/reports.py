"""Parts of reports that several verbs print."""

from typing import Any


def rouge_line(scores: dict[str, Any]) -> str:
    """The three ROUGE scores."""
    return "ROUGE-1 {rouge1:.2f}  ROUGE-2 {rouge2:.2f}  ROUGE-L {rougeL:.2f}".format(**scores)


def dropped_lines(dropped: dict[str, dict[str, Any]]) -> list[str]:
    """One line for each reason why rows were dropped."""
    return [
        f"Dropped {entry['count']:,}: {reason} (first at {'; '.join(entry['first_places'])})"
        for reason, entry in dropped.items()
    ]
