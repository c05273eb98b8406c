"""The tables as a Markdown page."""

import statistics
from collections.abc import Mapping, Sequence
from typing import Any

from cbsum_tf.metrics.markdown_table import markdown_table
from cbsum_tf.studies.tables import Column, Table

_METHOD = """\
A figure is the mean over a row's seeds, and ± is half its 95% bootstrap interval over articles.
The p-values, one for each column, are from paired bootstrap tests over articles: they say whether
these very models differ, and not whether other seeds would. ROUGE is `--rouge paper`."""


def page(tables: Mapping[str, Table], figures: Mapping[str, Any], plots: Sequence[str]) -> str:
    """The whole page, from what `Figures.table` gives for each table."""
    parts = ["# Study", _METHOD]
    for number, table in tables.items():
        parts += [f"## {table.title}", _notes(figures[number]), _grid(table, figures[number])]
    if seeds := _seed_rows(tables, figures):
        heads = ["Figure", "System", "Each seed", "Deviation", "Welch's p over seeds"]
        parts += ["## The spread between seeds", markdown_table(heads, seeds)]
    parts += [f"![{name.removesuffix('.png')}]({name})" for name in plots]
    return "\n\n".join(filter(None, parts)) + "\n"


def _p(value: float) -> str:
    return "<0.001" if value < 0.001 else f"{value:.{3 if value < 0.1 else 2}f}"


def _notes(figures: Mapping[str, Any]) -> str:
    counts = " and ".join(f"{count:,}" for count in figures["counts"])
    notes = [f"{counts} articles."] * bool(counts) + figures["missing"]
    waiting = [row["label"] for row in figures["rows"] if row["waiting"]]
    if waiting and (counts or not figures["missing"]):
        notes.append(f"No result yet: {'; '.join(waiting)}.")
    return " ".join(notes)


def _grid(table: Table, figures: Mapping[str, Any]) -> str:
    heads = ["", "Seeds", *figures["columns"], "In the paper", "Against", "p"]
    rows = [_row(table, row) for row in figures["rows"]]
    kept = [n for n in range(len(heads)) if any(row[n] for row in rows)]
    return markdown_table([heads[n] for n in kept], ([row[n] for n in kept] for row in rows))


def _row(table: Table, row: Mapping[str, Any]) -> list[str]:
    cells = []
    for column, cell in zip(table.columns, row["cells"], strict=True):
        text = f"{cell['value']:.{column.digits}f}" if cell else ""
        if cell and "interval" in cell:
            low, high = cell["interval"]
            text += f" ±{(high - low) / 2:.{column.digits}f}"
        cells.append(text)
    found = [cell for cell in row["cells"] if cell]
    paper = zip(table.columns, row["paper"], strict=False)
    tests = [_p(cell["test"]["p"]) for cell in found if "test" in cell]
    return [
        row["label"],
        str(max((len(cell["by_seed"]) for cell in found), default="")),
        *cells,
        " / ".join(f"{value:.{column.digits}f}" for column, value in paper),
        row["against"] if tests else "",
        " / ".join(tests),
    ]


def _seed_rows(tables: Mapping[str, Table], figures: Mapping[str, Any]) -> list[list[str]]:
    """A row for each figure of each system with several seeds, however many tables show it."""
    rows: dict[Column, dict[str, list[str]]] = {}
    for number, table in tables.items():
        for row in figures[number]["rows"]:
            for column, cell in zip(table.columns, row["cells"], strict=True):
                if cell and len(values := cell["by_seed"].values()) > 1:
                    p = cell.get("test", {}).get("p_over_seeds")
                    articles = f", {column.measure}" * (column.measure in ("validation", "test"))
                    rows.setdefault(column, {})[row["system"]] = [
                        column.head + articles,
                        row["system"],
                        ", ".join(f"{value:.{column.digits}f}" for value in values),
                        f"{statistics.stdev(values):.{column.digits}f}",
                        "" if p is None else _p(p),
                    ]
    return [row for systems in rows.values() for row in systems.values()]
