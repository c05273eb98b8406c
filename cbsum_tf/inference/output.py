"""Writes summaries as text, JSON Lines or CSV."""

import csv
import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import IO, Any

from data_pipeline.atomic import atomic_file

Results = Iterable[dict[str, Any]]


def _write_text(results: Results, file: IO[str]) -> None:
    for number, result in enumerate(results):
        file.write("\n" * (number > 0) + result["summary"] + "\n")


def _write_json_lines(results: Results, file: IO[str]) -> None:
    file.writelines(json.dumps(result, ensure_ascii=False) + "\n" for result in results)


def _as_cell(value: Any) -> Any:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value


def _write_csv(results: Results, file: IO[str]) -> None:
    writer = csv.writer(file)
    for number, result in enumerate(results):
        if number == 0:
            writer.writerow(result)
        writer.writerow(map(_as_cell, result.values()))


def save(results: Results, path: Path, output_format: str) -> None:
    """Writes a file atomically."""
    with atomic_file(path) as file:
        if output_format == "csv":
            file.write("\ufeff")  # without this mark, Excel does not take the file for UTF-8
        WRITERS[output_format](results, file)


WRITERS: dict[str, Callable[[Results, IO[str]], None]] = {
    "text": _write_text,
    "jsonl": _write_json_lines,
    "csv": _write_csv,
}
