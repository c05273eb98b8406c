"""Writes the tables and plots of the results so far."""

import json
import statistics
from collections.abc import Mapping, Sequence
from typing import Any

from cbsum_tf.metrics.markdown_table import markdown_table
from cbsum_tf.studies import plots
from cbsum_tf.studies.figures import Figures
from cbsum_tf.studies.folder import StudyFolder
from cbsum_tf.studies.jobs import Grid, Job
from cbsum_tf.studies.tables import Column, Table
from data_pipeline.atomic import write_text

PAGE_NAME = "tables.md"
_CURVE_GROUPS = {"Main systems": ("1", "2", "loss", "blocked"), "Ablations": ("6", "7", "8")}
_METHOD = """\
A figure is the mean over a row's seeds, and ± is half its 95% bootstrap interval over articles.
There is a p-value for each column. Those over articles are from paired bootstrap tests, and say
only whether these particular models differ. Those over seeds are from Welch's t-test, and say
whether the methods do. ROUGE is `--rouge paper`."""


def write_report(grid: Grid, folder: StudyFolder) -> dict[str, Any]:
    """Writes the page, `tables.json` and the plots, and returns the tables' figures by number."""
    figures = Figures(grid, folder)
    tables = {number: figures.table(table) for number, table in grid.design.tables.items()}
    drawn = []
    if curves := _curves(grid, folder):
        drawn.append("learning-curves.png")
        plots.plot_curves(curves, folder.path / drawn[-1])
    if {"5", "8"} <= tables.keys() and any(any(row["cells"]) for row in tables["8"]["rows"]):
        drawn.append("gamma.png")
        plots.plot_gamma(tables, folder.path / drawn[-1])
    write_text(folder.path / "tables.json", json.dumps(tables, indent=1, ensure_ascii=False) + "\n")
    write_text(folder.path / PAGE_NAME, _page(grid.design.tables, tables, drawn))
    return tables


def _curves(grid: Grid, folder: StudyFolder) -> dict[str, dict[str, list[plots.Curve]]]:
    def curve(job: Job) -> plots.Curve:
        """Returns a phase's validations, after the best point of the phase before."""
        if (result := folder.result(job)) is None:
            return []
        earlier = folder.result(job.needs["start"]) if "start" in job.needs else None
        start = (
            [p for p in earlier["curve"] if p["step"] == earlier["best_step"]] if earlier else []
        )
        return start + result["curve"]

    groups: dict[str, dict[str, list[plots.Curve]]] = {}
    design = grid.design
    for title, numbers in _CURVE_GROUPS.items():
        names = {
            row.system for n in design.tables.keys() & numbers for row in design.tables[n].rows
        }
        for name, system in design.systems.items():
            if name in names and system.config is not None:
                found = (curve(grid.training(system, seed)) for seed in system.seeds)
                if curves := list(filter(None, found)):
                    groups.setdefault(title, {})[name] = curves
    return groups


def _page(tables: Mapping[str, Table], figures: Mapping[str, Any], plots: Sequence[str]) -> str:
    """Returns the Markdown page, from what `Figures.table` gives for each table."""
    parts = ["# Study", _METHOD]
    for number, table in tables.items():
        parts += [f"## {table.title}", _notes(figures[number]), _grid(table, figures[number])]
    if seeds := _seed_rows(tables, figures):
        heads = ["Figure", "System", "Each seed", "Standard deviation"]
        parts += ["## The spread between seeds", markdown_table(heads, seeds)]
    parts += [f"![{name.removesuffix('.png')}]({name})" for name in plots]
    return "\n\n".join(filter(None, parts)) + "\n"


def _p_values(cells: Sequence[Mapping[str, Any]], kind: str) -> str:
    return " / ".join(_p(cell["test"][kind]) for cell in cells if kind in cell.get("test", {}))


def _p(value: float) -> str:
    return "<0.001" if value < 0.001 else f"{value:.{3 if value < 0.1 else 2}f}"


def _notes(figures: Mapping[str, Any]) -> str:
    counts = " and ".join(f"{count:,}" for count in figures["counts"])
    notes = [f"{counts} articles."] * bool(counts) + figures["missing"]
    waiting = [row["label"] for row in figures["rows"] if row["waiting"]]
    if waiting and (counts or not figures["missing"]):
        notes.append(f"No result yet: {'; '.join(waiting)}.")
    if outdated := [row["label"] for row in figures["rows"] if row["outdated"]]:
        is_all = len(outdated) == sum(any(row["cells"]) for row in figures["rows"])
        which = "all rows" if is_all else "; ".join(outdated)
        notes.append(f"Measured with another version of the code: {which}.")
    return " ".join(notes)


def _grid(table: Table, figures: Mapping[str, Any]) -> str:
    heads = ["", "Seeds", *figures["columns"], "In the paper", "Against"]
    heads += ["p over articles", "p over seeds"]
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
    tests = [_p_values(found, kind) for kind in ("p", "p_over_seeds")]
    return [
        row["label"],
        str(max((len(cell["by_seed"]) for cell in found), default="")),
        *cells,
        " / ".join(f"{value:.{column.digits}f}" for column, value in paper),
        row["against"] if any(tests) else "",
        *tests,
    ]


def _seed_rows(tables: Mapping[str, Table], figures: Mapping[str, Any]) -> list[list[str]]:
    """Returns one row for each figure of each system that has several seeds."""
    rows: dict[Column, dict[str, list[str]]] = {}
    for number, table in tables.items():
        for row in figures[number]["rows"]:
            for column, cell in zip(table.columns, row["cells"], strict=True):
                if cell and len(values := cell["by_seed"].values()) > 1:
                    articles = f", {column.measure}" * column.metric.startswith(("rouge", "met"))
                    rows.setdefault(column, {})[row["system"]] = [
                        column.head + articles,
                        row["system"],
                        ", ".join(f"{value:.{column.digits}f}" for value in values),
                        f"{statistics.stdev(values):.{column.digits}f}",
                    ]
    return [row for systems in rows.values() for row in systems.values()]
