"""Blind rating sheets for two systems, and their tally: section 5.1 and Table 4."""

import os
import random
from pathlib import Path
from typing import Any

from scipy import stats

from cbsum_tf.inference.output import format_of, save
from cbsum_tf.metrics.matching import match
from data_pipeline import InputError
from data_pipeline.preparation.manifest import read_manifest, write_manifest
from data_pipeline.readers import Paths, ReadOptions, Wanted, as_paths, read_rows

_FORMAT_VERSION = 1
_VERDICT = "better (A, B or tie)"
_LONGEST_CELL = 32_000  # Excel holds 32,767 characters


def make_rating_sheet(
    first: Paths,
    second: Paths,
    data: Paths,
    output: str | os.PathLike[str],
    key: str | os.PathLike[str],
    *,
    count: int = 100,
    seed: int = 0,
    split: str | None = None,
    overlap: bool = False,
    read_options: ReadOptions | None = None,
) -> dict[str, Any]:
    """Writes a sheet of `count` random articles, each with both summaries in a random order.

    The sheet is CSV unless its name says otherwise, as with `.xlsx`. The JSON file `key` says which
    summary is whose, so keep it from the raters. Neither file may exist, so that no filled sheet or
    its key is overwritten.
    """
    output, key = Path(output), Path(key)
    for path in (output, key):
        if path.exists() or output.resolve() == key.resolve():
            raise InputError(f"{path}: exists, or is both the sheet and the key; choose a new name")
    sheet_format = format_of(output, "csv")
    if sheet_format == "text":
        raise InputError(f"{output}: a rating sheet is a table; name it .csv or .xlsx")
    if count < 1:
        raise InputError(f"--count must be at least 1, not {count}")
    rows, systems = match(
        [first, second],
        data,
        wanted=Wanted.ARTICLES,
        split=split,
        overlap=overlap,
        options=read_options,
    )
    generator = random.Random(seed)
    chosen = generator.sample(range(len(rows)), min(count, len(rows)))
    sides = generator.sample(["AB"[number % 2] for number in range(len(chosen))], len(chosen))
    sheet, items = [], {}
    for number, side in zip(chosen, sides, strict=True):
        # Random names keep a sheet from being tallied with another's key.
        item = f"item-{random.SystemRandom().getrandbits(40):010x}"
        a, b = (system[number] for system in (systems if side == "A" else systems[::-1]))
        article = rows[number].article[:_LONGEST_CELL]
        sheet.append({"item": item, "article": article, "A": a, "B": b, _VERDICT: ""})
        items[item] = {"id": rows[number].id, "first": side}
    names = [", ".join(map(str, as_paths(system))) for system in (first, second)]
    write_manifest(key, _FORMAT_VERSION, {"systems": names, "items": items})
    save(sheet, output, sheet_format)
    return {"count": len(sheet), "sheet": str(output), "key": str(key)}


def tally_ratings(sheets: Paths, key: str | os.PathLike[str]) -> dict[str, Any]:
    """Counts `first_wins`, `second_wins`, `ties` and `unrated`, and gives a two-sided sign test.

    Ratings of one item are not independent, so over several sheets each item goes by its majority.
    """
    manifest = read_manifest(Path(key), _FORMAT_VERSION)
    items, votes = manifest.get("items", {}), dict[str, int]()
    options = ReadOptions(id_column="item", article_columns=[_VERDICT])
    for row in read_rows(sheets, options, Wanted.ARTICLES):
        verdict = row.article.upper()
        if row.problem or row.id not in items:
            raise InputError(
                f"{row.place}: {row.problem or f'the item {row.id!r} is not in {key}'}"
            )
        if verdict not in ("A", "B", "TIE", ""):
            raise InputError(f"{row.place}: the rating must be A, B or tie, not {row.article!r}")
        if verdict:
            vote = 0 if verdict == "TIE" else 1 if verdict == items[row.id]["first"] else -1
            votes[row.id] = votes.get(row.id, 0) + vote
    if not votes:
        raise InputError(f"{', '.join(map(str, as_paths(sheets)))}: no row is rated yet")
    wins, losses = sum(v > 0 for v in votes.values()), sum(v < 0 for v in votes.values())
    return {
        "count": len(votes),
        "systems": manifest["systems"],
        "first_wins": wins,
        "second_wins": losses,
        "ties": len(votes) - wins - losses,
        "unrated": len(items) - len(votes),
        "p": float(stats.binomtest(wins, wins + losses).pvalue) if wins + losses else 1.0,
    }
