"""Writes results as text, JSON, JSON Lines, CSV, TSV, an Excel workbook or Parquet."""

import csv
import functools
import json
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import IO, Any

from data_pipeline.atomic import atomic_file
from data_pipeline.errors import InputError

Results = Iterable[dict[str, Any]]

_SUFFIX_ALIASES = {"ndjson": "jsonl", "tab": "tsv", "txt": "text", "md": "text"}
# Names that promise a format which is not written.
_OTHER_FORMATS = re.compile(r"xls|ods|docx?|odt|rtf|pdf|html?|xml|ya?ml|gz|xz|bz2|zip|tar|tgz")
_EXCEL_ROWS, _EXCEL_CELL = 2**20, 32_767
# What a workbook must spell as _xHHHH_: control characters, and text that looks like such a code.
_EXCEL_ESCAPED = re.compile(r"[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[\dA-Fa-f]{4}_)")


def _write_text(results: Results, file: IO[str]) -> None:
    for number, result in enumerate(results):
        file.write("\n" * (number > 0) + result["summary"] + "\n")


def _write_json_lines(results: Results, file: IO[str]) -> None:
    file.writelines(json.dumps(result, ensure_ascii=False) + "\n" for result in results)


def _write_json(results: Results, file: IO[str]) -> None:
    opening = "[\n"
    for result in results:
        file.write(opening + json.dumps(result, ensure_ascii=False))
        opening = ",\n"
    file.write("[]\n" if opening == "[\n" else "\n]\n")


def _guarded(value: Any) -> Any:
    """Puts an apostrophe before text that a spreadsheet would run as a formula."""
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value


def _write_delimited(results: Results, file: IO[str], delimiter: str) -> None:
    writer = csv.writer(file, delimiter=delimiter)
    for number, result in enumerate(results):
        if number == 0:
            writer.writerow(result)
        writer.writerow(map(_guarded, result.values()))


def _write_workbook(results: Results, file: IO[bytes]) -> None:
    import openpyxl  # slow to import, and seldom needed
    from openpyxl.cell import WriteOnlyCell

    rows = list(results)
    longest = max((len(str(value)) for row in rows for value in row.values()), default=0)
    if len(rows) >= _EXCEL_ROWS or longest > _EXCEL_CELL:
        raise InputError(
            f"a worksheet holds {_EXCEL_ROWS:,} rows of {_EXCEL_CELL:,} characters a cell, and "
            "these results need more; write CSV or JSON Lines"
        )
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()

    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        text = WriteOnlyCell(sheet, _EXCEL_ESCAPED.sub(lambda m: f"_x{ord(m[0]):04X}_", value))
        text.data_type = "s"  # or "=1+1" would be a formula, and "#N/A" an error
        return text

    for values in (*rows[:1], *(row.values() for row in rows)):
        sheet.append(list(map(cell, values)))
    book.save(file)


def _write_parquet(results: Results, file: IO[bytes]) -> None:
    import pyarrow.parquet  # slow to import, and seldom needed

    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(list(results)), file)


WRITERS: dict[str, Callable[[Results, IO[Any]], None]] = {
    "text": _write_text,
    "jsonl": _write_json_lines,
    "json": _write_json,
    "csv": functools.partial(_write_delimited, delimiter=","),
    "tsv": functools.partial(_write_delimited, delimiter="\t"),
    "xlsx": _write_workbook,
    "parquet": _write_parquet,
}
BINARY_FORMATS = ("xlsx", "parquet")


def format_of(path: Path, default: str) -> str:
    """The format that a file's name promises, or `default` if it promises none."""
    suffix = path.suffix[1:].lower()
    if _OTHER_FORMATS.fullmatch(suffix):
        known = ", ".join(f".{name}" for name in WRITERS if name != "text")
        raise InputError(f"{path}: .{suffix} files are not written; choose .txt, {known}")
    suffix = _SUFFIX_ALIASES.get(suffix, suffix)
    return suffix if suffix in WRITERS else default


def save(results: Results, path: Path, output_format: str) -> None:
    """Writes a file atomically. If `results` raises, an earlier file stays as it was."""
    with atomic_file(path, binary=output_format in BINARY_FORMATS) as file:
        if output_format in ("csv", "tsv"):
            file.write("\ufeff")  # without this mark, Excel does not take the file for UTF-8
        WRITERS[output_format](results, file)
