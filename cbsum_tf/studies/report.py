"""Writes the tables and plots of the results so far."""

import json
from typing import Any

from cbsum_tf.studies import markdown, plots
from cbsum_tf.studies.figures import Figures
from cbsum_tf.studies.folder import StudyFolder
from cbsum_tf.studies.jobs import Grid, Job
from data_pipeline.atomic import write_text

PAGE_NAME = "tables.md"
_CURVE_GROUPS = {"Tables 1 and 2": ("1", "2"), "Tables 6 to 8": ("6", "7", "8")}


def write_report(grid: Grid, folder: StudyFolder) -> dict[str, Any]:
    """Writes the page, `tables.json` and the plots, and returns the tables' figures by number."""
    figures = Figures(grid, folder)
    tables = {number: figures.table(table) for number, table in grid.design.tables.items()}
    drawn = []
    if curves := _curves(grid, folder):
        drawn.append("learning-curves.png")
        plots.plot_curves(curves, folder.path / drawn[-1])
    if any(any(row["cells"]) for row in tables["8"]["rows"]):
        drawn.append("gamma.png")
        plots.plot_gamma(tables, folder.path / drawn[-1])
    write_text(folder.path / "tables.json", json.dumps(tables, indent=1, ensure_ascii=False) + "\n")
    write_text(folder.path / PAGE_NAME, markdown.page(grid.design.tables, tables, drawn))
    return tables


def _curves(grid: Grid, folder: StudyFolder) -> dict[str, dict[str, list[plots.Curve]]]:
    def curve(job: Job) -> plots.Curve:
        """A later phase starts from the best point of the one before."""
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
        names = {row.system for number in numbers for row in design.tables[number].rows}
        for name, system in design.systems.items():
            if name in names and system.config is not None:
                found = (curve(grid.training(system, seed)) for seed in system.seeds)
                if curves := list(filter(None, found)):
                    groups.setdefault(title, {})[name] = curves
    return groups
