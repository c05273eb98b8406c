"""Reads study files: which systems there are, and how they are measured."""

import os
import re
from collections.abc import Mapping, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

from cbsum_tf.config.loading import STUDIES, bundled_names, load_config, parse_overrides, read_yaml
from cbsum_tf.config.settings import Config
from cbsum_tf.studies.tables import EXTRA_TABLES, GAMMA_LABEL, TABLES, Row, Table
from data_pipeline import InputError

StudySource = str | os.PathLike[str]

_STUDY_KEYS = {
    "extends": str,
    "config": list,
    "set": dict,
    "articles": int,
    "meteor": bool,
    "tables": list,
    "systems": dict,
}
_SYSTEM_KEYS = {
    "config": list,
    "set": dict,
    "phases": list,
    "seeds": list,
    "encoder_from": str,
    "predictions": dict,
    "tables": list,
}
_ALL_TABLES = TABLES | EXTRA_TABLES
_KINDS = {str: "text", list: "a list", dict: "keys with values", int: "a whole number"}
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}")


class System(NamedTuple):
    """A row of the tables: a model to train, or files of summaries that were made elsewhere."""

    name: str
    config: Config | None
    seeds: tuple[int, ...]
    encoder_from: str | None
    predictions: dict[str, Path]  # by split: validation, test or duc


class Design(NamedTuple):
    """A whole study."""

    systems: dict[str, System]
    tables: dict[str, Table]  # with the rows that the study adds
    articles: int | None  # the most of each split to decode
    meteor: bool


def load_design(sources: Sequence[StudySource]) -> Design:
    """Reads study files; later ones override earlier ones."""
    if not sources:
        raise InputError(f"a study needs a --config: a file, or one of {', '.join(_bundled())}")
    values: dict[str, Any] = {}
    for source in sources:
        values = _merged(values, _read(source, Path(), ()))
    origin = ", ".join(map(str, sources))
    given = {
        name: entry for name, entry in (values.get("systems") or {}).items() if entry is not None
    }
    if not given:
        raise InputError(f"{origin}: has no systems")
    if (articles := values.get("articles")) is not None and articles < 2:
        raise InputError(f"{origin}: articles must be at least 2, not {articles}")

    systems: dict[str, System] = {}
    numbers = list(map(str, values.get("tables") or TABLES))
    if unknown := [number for number in numbers if number not in _ALL_TABLES]:
        raise InputError(f"{origin}: tables are {', '.join(_ALL_TABLES)}, not {unknown[0]!r}")
    tables = {number: _ALL_TABLES[number] for number in numbers}
    for name, entry in given.items():
        try:
            systems[name] = _system(name, entry, values, systems)
            _add_rows(tables, name, entry.get("tables") or [])
        except InputError as error:
            raise InputError(f"{origin}: systems.{name}: {error}") from error
    for number, table in tables.items():
        tables[number] = table._replace(rows=tuple(_true_gamma(r, systems) for r in table.rows))
    return Design(systems, tables, articles, bool(values.get("meteor")))


def _true_gamma(row: Row, systems: Mapping[str, System]) -> Row:
    """Renames a row that is named for a γ which its system does not have."""
    config = systems[row.system].config if row.system in systems else None
    if config is None or not row.label.startswith(GAMMA_LABEL):
        return row
    label = f"{GAMMA_LABEL}{Fraction(config.loss.closed_book_weight).limit_denominator(1000)}"
    return row if label == row.label else row._replace(label=label, paper=())


def _bundled() -> list[str]:
    return sorted(path.stem for path in STUDIES.glob("*.yaml"))


def _read(source: StudySource, folder: Path, above: tuple[Path, ...]) -> dict[str, Any]:
    """Returns a file's values, merged over those that it extends. Paths are relative to it."""
    name = source.removeprefix("studies/") if isinstance(source, str) else None
    path = STUDIES / f"{name}.yaml" if name in _bundled() else folder / source
    if not path.is_file():
        raise InputError(f"{path}: is neither a file nor one of {', '.join(_bundled())}")
    if path.resolve() in above:
        raise InputError(f"{path}: extends itself")
    values = _checked(read_yaml(path), _STUDY_KEYS, path, "")
    for system, entry in (values.get("systems") or {}).items():
        if not (isinstance(system, str) and _NAME.fullmatch(system)):
            raise InputError(f"{path}: name systems with letters, digits and -, not {system!r}")
        if entry is not None:
            values["systems"][system] = _checked(entry, _SYSTEM_KEYS, path, f"systems.{system}.")
    if parent := values.pop("extends", None):
        return _merged(_read(parent, path.parent, (*above, path.resolve())), values)
    return values


def _checked(values: Any, keys: Mapping[str, type], path: Path, prefix: str) -> dict[str, Any]:
    if not isinstance(values, dict):
        raise InputError(f"{path}: {prefix[:-1] or 'a study'} must have keys: {', '.join(keys)}")
    checked: dict[str, Any] = {}
    for key, value in values.items():
        if key not in keys:
            raise InputError(f"{path}: unknown key {prefix}{key}; there are {', '.join(keys)}")
        if keys[key] is list and type(value) in (str, int, float):
            value = [value]
        is_right = value is None or type(value) is keys[key]
        if not is_right:
            kind = _KINDS.get(keys[key], "true or false")
            raise InputError(f"{path}: {prefix}{key} must be {kind}, not {value!r}")
        if value and key == "config":
            value = [n if n in bundled_names() else path.parent / str(n) for n in value]
        elif value and key == "predictions":
            value = {articles: path.parent / str(file) for articles, file in value.items() if file}
        elif value and key == "set":
            value = parse_overrides(value)
        checked[key] = value
    return checked


def _merged(below: dict[str, Any], above: dict[str, Any]) -> dict[str, Any]:
    return below | {
        key: _merged(below[key], value)
        if isinstance(value, dict) and isinstance(below.get(key), dict)
        else value
        for key, value in above.items()
    }


def _system(
    name: str, entry: dict[str, Any], study: dict[str, Any], earlier: dict[str, System]
) -> System:
    if predictions := entry.get("predictions"):
        if others := [key for key in entry if entry[key] and key not in ("predictions", "tables")]:
            raise InputError(f"has predictions, so it is not trained, and takes no {others[0]}")
        for articles, path in predictions.items():
            if articles not in ("validation", "test", "duc"):
                raise InputError(f"predictions are of validation, test or duc, not {articles!r}")
            if not path.is_file():
                raise InputError(f"{path}: no such file")
        return System(name, None, (0,), None, predictions)

    config = load_config(
        *(study.get("config") or []),
        study.get("set") or {},
        *(entry.get("config") or []),
        entry.get("set") or {},
        {"train.phases": entry.get("phases") or ["xe"]},
    )
    seeds, source = entry.get("seeds") or [0], entry.get("encoder_from")
    for seed in seeds:
        load_config({"train.seed": seed})
    if source and not (source in earlier and earlier[source].config):
        raise InputError(f"encoder_from must name a trained system before it, not {source!r}")
    if config.train.fixed_encoder and not (source or config.train.encoder_from):
        raise InputError("train.fixed_encoder needs encoder_from")
    return System(name, config, tuple(dict.fromkeys(seeds)), source, {})


def _add_rows(tables: dict[str, Table], name: str, numbers: Sequence[Any]) -> None:
    for number in map(str, numbers):
        if number not in tables:
            raise InputError(f"tables are {', '.join(tables)}, not {number!r}")
        table = tables[number]
        if all(row.system != name for row in table.rows):
            row = Row(name, name, against=table.baseline)
            tables[number] = table._replace(rows=(*table.rows, row))
    if all(row.system != name for table in (TABLES | tables).values() for row in table.rows):
        raise InputError("is none of the paper's rows; give the `tables` to add it to")
