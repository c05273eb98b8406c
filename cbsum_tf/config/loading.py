"""Reads configs from YAML files and `KEY=VALUE` overrides, and refuses wrong ones by name."""

import dataclasses
import difflib
import math
import operator
import os
import typing
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

import yaml

from cbsum_tf.config.defaults import HOME
from cbsum_tf.config.settings import PHASES, Config
from data_pipeline import InputError

ConfigSource = str | os.PathLike[str] | Mapping[str, Any] | Config
Overrides = Sequence[str] | Mapping[str, Any]

_CONFIGS = HOME / "configs"
STUDIES = _CONFIGS / "studies"

_BOUNDS = {
    "least": (operator.ge, "at least"),
    "most": (operator.le, "at most"),
    "above": (operator.gt, "above"),
    "below": (operator.lt, "below"),
}
_TYPE_NAMES = {int: "a whole number", float: "a number", bool: "true or false", str: "text"}


def _own_fields(kind: Any) -> list[dataclasses.Field[Any]]:
    return [field for field in dataclasses.fields(kind) if field.name in kind.__annotations__]


SETTINGS = {
    f"{section.name}.{field.name}": field
    for section in _own_fields(Config)
    for field in _own_fields(section.type)
}


def bundled_names() -> list[str]:
    """The names that `--config` knows, such as `small` and `ablations/two-layers`."""
    files = (path for path in _CONFIGS.rglob("*.yaml") if path.parent != STUDIES)
    return sorted(path.relative_to(_CONFIGS).with_suffix("").as_posix() for path in files)


def load_config(*sources: ConfigSource, overrides: Overrides = ()) -> Config:
    """Lays configs over the defaults, in order, and then the overrides.

    Args:
        sources: bundled names, YAML files, nested dicts or `Config`s.
        overrides: strings such as `"decode.beam_size=1"`, or a dict of such keys and values.
    """
    config = Config()
    for source in sources:
        _apply(config, *_read(source))
    _apply(config, parse_overrides(overrides), "--set")
    _check_together(config)
    return config


def parse_overrides(overrides: Overrides) -> dict[str, Any]:
    """Overrides as a dict by dotted key."""
    if isinstance(overrides, Mapping):
        return dict(_flatten(overrides))
    values = {}
    for override in [overrides] if isinstance(overrides, str) else overrides:
        key, equals, text = (part.strip() for part in override.partition("="))
        if not equals:
            raise InputError(f"--set {override}: expected KEY=VALUE, such as decode.beam_size=1")
        is_text = key in SETTINGS and SETTINGS[key].type in (str, str | None) and text != "null"
        try:
            values[key] = text if is_text else yaml.safe_load(text)
        except yaml.YAMLError:
            values[key] = text
    return values


def flat_values(config: Config) -> dict[str, Any]:
    """Every value of a config, by dotted key."""
    return dict(_flatten(config.as_dict()))


def to_yaml(config: Config) -> str:
    """A file that `load_config` reads back to the same config."""
    return yaml.safe_dump(config.as_dict(), sort_keys=False)


def read_yaml(path: Path) -> Any:
    """A file's content; an empty one has no keys."""
    try:
        with path.open("rb") as file:
            return yaml.safe_load(file) or {}
    except yaml.YAMLError as error:
        raise InputError(f"{path}: not valid YAML: {' '.join(str(error).split())}") from error


def _flatten(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{key}.")
        elif value is not None or prefix or key not in Config.__annotations__:  # an empty section
            yield f"{prefix}{key}", value


def _read(source: ConfigSource) -> tuple[dict[str, Any], str]:
    """A source's values by dotted key, and its name for messages."""
    if isinstance(source, Config):
        return flat_values(source), "config"
    if isinstance(source, Mapping):
        return dict(_flatten(source)), "config"
    path = _CONFIGS / f"{source}.yaml" if source in bundled_names() else Path(source)
    if not path.is_file():
        raise InputError(f"{source}: is neither a file nor one of {', '.join(bundled_names())}")
    values = read_yaml(path)
    if not isinstance(values, dict):
        raise InputError(f"{source}: expected sections such as `model:`, each with keys")
    return dict(_flatten(values)), str(source)


def _apply(config: Config, values: Mapping[str, Any], origin: str) -> None:
    for key, value in values.items():
        if key not in SETTINGS:
            raise InputError(f"{origin}: unknown key {key}{_suggestion(key)}")
        section, name = key.split(".")
        try:
            config.override({section: {name: _checked(SETTINGS[key], value)}})
        except ValueError as error:
            raise InputError(f"{origin}: {key} must be {error}, not {value!r}") from error


def _suggestion(key: str) -> str:
    same_name = [known for known in SETTINGS if known.split(".")[1] == key.split(".")[-1]]
    close = same_name or difflib.get_close_matches(key, SETTINGS, n=1)
    return f"; did you mean {' or '.join(close)}?" if close else ""


def _checked(field: dataclasses.Field[Any], value: Any) -> Any:
    """The value in the setting's type. A `ValueError` says what the value must be."""
    if typing.get_origin(field.type) is tuple:
        return _checked_sequence(value, field.metadata["choices"])
    kind, *optional = typing.get_args(field.type) or (field.type,)
    if value is None and optional:
        return None
    if kind is float and type(value) in (int, str):
        try:  # YAML reads 1e-6 and 2/3 as text
            value = float(Fraction(value))
        except (ValueError, ArithmeticError):
            raise ValueError(_TYPE_NAMES[float]) from None
    if type(value) is not kind or (kind is float and not math.isfinite(value)):
        raise ValueError(_TYPE_NAMES[kind])
    if value not in field.metadata.get("choices", [value]):
        raise ValueError(f"one of {', '.join(field.metadata['choices'])}")
    for limit, (holds, words) in _BOUNDS.items():
        if limit in field.metadata and not holds(value, field.metadata[limit]):
            raise ValueError(f"{words} {field.metadata[limit]}")
    return value


def _checked_sequence(value: Any, choices: Sequence[str]) -> tuple[str, ...]:
    items = [item.strip() for item in value.split(",")] if isinstance(value, str) else value
    if not (items and isinstance(items, Iterable)) or list(items) != [
        c for c in choices if c in items
    ]:
        raise ValueError(f"some of {', '.join(choices)}, in that order")
    return tuple(items)


def _check_together(config: Config) -> None:
    least, most = config.decode.min_length, config.decode.max_length
    if least is not None and most is not None and least > most:
        raise InputError(f"decode.min_length ({least}) is above decode.max_length ({most})")
    for name in PHASES:
        phase = config.phase(name)
        has_budget = phase.steps or phase.epochs or phase.minutes
        if phase.decay != "none" and not has_budget:
            raise InputError(f"{name}.decay needs a budget: {name}.steps, .epochs or .minutes")
        if phase.weight_decay is not None and phase.optimizer != "adamw":
            raise InputError(f"{name}.weight_decay needs {name}.optimizer=adamw")
        if not (has_budget or phase.patience):
            raise InputError(
                f"{name} would never end: set {name}.steps, .epochs, .minutes or .patience"
            )
