"""Computes the tables' figures, intervals and tests from the jobs' results."""

import functools
import statistics
from typing import Any

import numpy as np
import scipy.stats

from cbsum_tf.metrics import significance
from cbsum_tf.studies.folder import StudyFolder
from cbsum_tf.studies.jobs import INPUTS, KEYWORD_INPUTS, Grid
from cbsum_tf.studies.tables import Column, Row, Table


def _with_figures(result: dict[str, Any]) -> dict[str, Any]:
    """Gives a training job's result its `figures`: the validation at its best step."""
    if result["kind"] != "train":
        return result
    best = [point for point in result["curve"] if point["step"] == result["best_step"]]
    # A phase that only harmed has its best scores at its start.
    return result | {"figures": (best or result["curve"])[0]}


class Figures:
    """Fills tables with the results that a folder has so far."""

    def __init__(self, grid: Grid, folder: StudyFolder) -> None:
        self._results = {
            place: {
                seed: _with_figures(found)
                for seed, job in jobs.items()
                if (found := folder.result(job))
            }
            for place, jobs in grid.measures.items()
        }
        self._test = functools.cache(self._uncached_test)  # rows recur from table to table

    def _by_seed(self, system: str, column: Column) -> dict[int, float]:
        """Returns a system's figure for each seed that has one."""
        return {s: r["figures"][column.metric] for s, r in self._found(system, column).items()}

    def table(self, table: Table) -> dict[str, Any]:
        """Returns the `title`, `columns`, `counts` of articles, `rows` and `missing` inputs."""
        rows = [self._row(row, table) for row in table.rows]
        counts, missing = set(), []
        for column in table.columns:
            results = [r for row in table.rows for r in self._found(row.system, column).values()]
            counts |= {result["count"] for result in results if "count" in result}
            flag = KEYWORD_INPUTS.get(column.measure, column.measure)
            if flag in INPUTS and not results:
                missing.append(f"There are no results on {INPUTS[flag]}, which `--{flag}` gives.")
        return {
            "title": table.title,
            "columns": [column.head for column in table.columns],
            "counts": sorted(counts),
            "rows": rows,
            "missing": list(dict.fromkeys(missing)),
        }

    def _found(self, system: str, column: Column) -> dict[int, dict[str, Any]]:
        results = self._results.get((system, column.measure), {})
        return {seed: r for seed, r in results.items() if column.metric in r["figures"]}

    def _each(self, system: str, column: Column) -> np.ndarray:
        """Returns each article's value, as the mean over the seeds."""
        return np.mean([r["each"][column.metric] for r in self._found(system, column).values()], 0)

    def _row(self, row: Row, table: Table) -> dict[str, Any]:
        labels = {other.system: other.label for other in table.rows}
        cells = [self._cell(row, column) for column in table.columns]
        results = [self._found(row.system, column) for column in table.columns]
        is_planned = any((row.system, column.measure) in self._results for column in table.columns)
        return {
            "label": row.label,
            "system": row.system,
            "waiting": is_planned and not any(cells),
            "outdated": any(r["is_outdated"] for found in results for r in found.values()),
            "paper": list(row.paper),
            "against": labels.get(row.against or "", row.against),
            "cells": cells,
        }

    def _cell(self, row: Row, column: Column) -> dict[str, Any] | None:
        if not (seeds := self._by_seed(row.system, column)):
            return None
        cell: dict[str, Any] = {"value": statistics.fmean(seeds.values()), "by_seed": seeds}
        if column.metric not in ("meteor", "pointer_loss"):  # these have no values by article
            cell["interval"] = significance.interval(self._each(row.system, column))
        if row.against and self._found(row.against, column):
            cell["test"] = self._test(row.system, row.against, column)
        return cell

    def _uncached_test(self, system: str, against: str, column: Column) -> dict[str, Any]:
        test: dict[str, Any] = {}
        if column.measure != "loss":
            test = significance.paired_test(self._each(system, column), self._each(against, column))
        first, second = (list(self._by_seed(name, column).values()) for name in (system, against))
        if min(len(first), len(second)) > 1 and len({*first}) + len({*second}) > 2:
            welch = scipy.stats.ttest_ind(first, second, equal_var=False)
            test["p_over_seeds"] = float(welch.pvalue)
        return test
