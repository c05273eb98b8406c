"""Writes settings.md from the config's own definitions."""

from pathlib import Path

import yaml

from cbsum_tf.config import PHASES
from cbsum_tf.config_files import SETTINGS, flat_values, load_config
from data_pipeline.atomic import write_text

_INTRODUCTION = """# Settings

<!-- Written by make_settings.py. -->

A YAML file has these keys under their sections, and `--set section.key=VALUE` changes one. A key
that no config sets has its default. Numbers may be fractions, such as `2/3`. Each of the phases
`xe`, `coverage` and `rl` has the keys that are explained for `xe`.

| Key | Default | `small` | Meaning |
| --- | --- | --- | --- |
"""


def _cell(value: object) -> str:
    value = round(value, 7) if isinstance(value, float) else value
    return f"`{yaml.safe_dump(value, default_flow_style=True).splitlines()[0]}`"


def page() -> str:
    """The page's text."""
    defaults, small = flat_values(load_config()), flat_values(load_config("small"))
    rows = []
    for key, field in SETTINGS.items():
        choices = ", ".join(f"`{choice}`" for choice in field.metadata.get("choices", ()))
        meaning = (
            f"{field.metadata['doc']} Values: {choices}." if choices else field.metadata["doc"]
        )
        changed = _cell(small[key]) if small[key] != defaults[key] else ""
        is_repeat = key.split(".")[0] in PHASES[1:]
        rows.append(
            f"| `{key}` | {_cell(defaults[key])} | {changed} | {'' if is_repeat else meaning} |\n"
        )
    return _INTRODUCTION + "".join(rows)


if __name__ == "__main__":
    write_text(Path(__file__).with_name("settings.md"), page())
