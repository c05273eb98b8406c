"""Plots the learning curves, and γ against ROUGE and memory similarity."""

from collections.abc import Mapping
from fractions import Fraction
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from cbsum_tf.studies.tables import GAMMA_LABEL
from data_pipeline.atomic import atomic_file

_CURVES = {"pointer_loss": "The pointer decoder's loss", "rougeL": "ROUGE-L"}
_GAMMA_PANELS = (("8", 0), ("8", 1), ("8", 2), ("5", 0))  # table and column

Curve = list[dict[str, float]]


def plot_curves(groups: Mapping[str, Mapping[str, list[Curve]]], path: Path) -> None:
    """Draws a row of panels for each group of systems, with a validation curve for each seed."""
    figure = Figure((11, 3.6 * len(groups)), layout="constrained")
    colours = matplotlib.colormaps["tab10"]
    rows = figure.subplots(len(groups), len(_CURVES), squeeze=False)
    for panels, (title, systems) in zip(rows, groups.items(), strict=True):
        for panel, (metric, name) in zip(panels, _CURVES.items(), strict=True):
            for number, (system, curves) in enumerate(systems.items()):
                for turn, curve in enumerate(curves):
                    panel.plot(
                        [point["step"] for point in curve],
                        [point[metric] for point in curve],
                        ".-" if number < colours.N else ".--",
                        color=colours(number % colours.N),
                        linewidth=1,
                        label=None if turn else system,
                    )
            panel.set(title=title, xlabel="Step", ylabel=f"{name} on validation")
            panel.grid(alpha=0.3)
        panels[-1].legend(loc="center left", bbox_to_anchor=(1, 0.5), fontsize="small")
    _save(figure, path)


def plot_gamma(tables: Mapping[str, Any], path: Path) -> None:
    """Draws Tables 8 and 5 against γ: the seeds and their mean above, the paper's figures below."""
    figure = Figure((11, 5), layout="constrained")
    ours, paper = figure.subplots(2, len(_GAMMA_PANELS), sharex=True)
    for above, below, (number, column) in zip(ours, paper, _GAMMA_PANELS, strict=True):
        named = {
            Fraction(row["label"].removeprefix(GAMMA_LABEL)): row
            for row in tables[number]["rows"]
            if row["label"].startswith(GAMMA_LABEL)
        }
        rows = {float(gamma): named[gamma] for gamma in sorted(named)}
        cells = {gamma: row["cells"][column] for gamma, row in rows.items() if row["cells"][column]}
        above.plot(list(cells), [cell["value"] for cell in cells.values()], "o-", label="mean")
        seeds = [(gamma, value) for gamma, c in cells.items() for value in c["by_seed"].values()]
        above.plot([x for x, _ in seeds], [y for _, y in seeds], "k+", label="a seed")
        above.set_title(tables[number]["columns"][column])
        published = {gamma: row["paper"][column] for gamma, row in rows.items() if row["paper"]}
        below.plot(list(published), list(published.values()), "o-", color="grey")
        below.set_xticks(list(rows), list(map(str, sorted(named))), rotation=90)
        below.set_xlabel("γ")
    ours[0].set_ylabel("This study")
    ours[0].legend(fontsize="small")
    paper[0].set_ylabel("The paper")
    _save(figure, path)


def _save(figure: Figure, path: Path) -> None:
    with atomic_file(path, binary=True) as file:
        figure.savefig(file, format="png", dpi=100)
