"""Writes commands.md and settings.md from the code."""

import argparse
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import yaml

from cbsum_tf.cli.main import make_parser
from cbsum_tf.config.loading import SETTINGS, flat_values, load_config
from cbsum_tf.config.settings import PHASES
from cbsum_tf.metrics.markdown_table import markdown_table
from data_pipeline.atomic import write_text

_DOCS = Path(__file__).parent
_MARK = "<!-- Written by make_reference.py. -->"
_SETTINGS = """\
A YAML file has these keys under their sections, and `--set section.key=VALUE` changes one. A key
that no config sets has its default. Numbers may be fractions, such as `2/3`. Each of the phases
`xe`, `coverage` and `rl` has the keys that are explained for `xe`."""
_COMMANDS = """\
Each verb is also a function of `cbsum_tf`. Flags in bold are required. Results go to standard
output, and progress and warnings to standard error.

| Exit status | Meaning |
| --- | --- |
| 2 | A file, flag, setting or server cannot be used; one message names the cause |
| 1 | Training diverged or could not save, or a job of a benchmark or a study failed |
| 130, 143 | Ctrl-C, SIGTERM |"""
_SHARED_BY = 4  # a flag of so many verbs is explained once


def _cell(value: object) -> str:
    value = round(value, 7) if isinstance(value, float) else value
    return f"`{yaml.safe_dump(value, default_flow_style=True).splitlines()[0]}`"


def _settings() -> list[str]:
    defaults, small = flat_values(load_config()), flat_values(load_config("small"))
    rows = []
    for key, field in SETTINGS.items():
        choices = ", ".join(f"`{choice}`" for choice in field.metadata.get("choices", ()))
        meaning = field.metadata["doc"] + f" Values: {choices}." * bool(choices)
        changed = _cell(small[key]) if small[key] != defaults[key] else ""
        is_repeat = key.split(".")[0] in PHASES[1:]
        rows.append([f"`{key}`", _cell(defaults[key]), changed, "" if is_repeat else meaning])
    table = markdown_table(["Key", "Default", "`small`", "Meaning"], rows)
    return ["# Settings", _MARK, _SETTINGS, table]


def _verbs(parser: argparse.ArgumentParser) -> Iterator[argparse.ArgumentParser]:
    groups = [a for a in parser._actions if isinstance(a, argparse._SubParsersAction)]
    for verb in groups[0].choices.values() if groups else ():
        yield from _verbs(verb)
    if not groups:
        yield parser


def _flags(verb: argparse.ArgumentParser) -> Iterator[tuple[str, str]]:
    for action in verb._actions:
        if not any(name.startswith("--help") for name in action.option_strings):
            value = action.metavar or "|".join(action.choices or ())
            value += "..." * (action.nargs in ("+", "*"))
            usage = f"`{' '.join([*action.option_strings, value]).strip()}`"
            is_required = action.required and action.nargs != "*"
            yield f"**{usage}**" if is_required else usage, action.help % vars(action)


def _commands() -> list[str]:
    verbs = {verb: list(_flags(verb)) for verb in _verbs(make_parser())}
    counts = Counter(flag for flags in verbs.values() for flag in flags)
    shared = [flag for flag, count in counts.items() if count >= _SHARED_BY]
    heads, parts = ["Argument", "Meaning"], ["# Commands", _MARK, _COMMANDS]
    for verb, flags in verbs.items():
        names = ", ".join(f"`{flag[0].strip('*`').split()[0]}`" for flag in flags if flag in shared)
        own = markdown_table(heads, (flag for flag in flags if flag not in shared))
        parts += [f"## {verb.prog}", verb.description, own, f"Also {names}."]
    return [*parts, "## Flags of several verbs", markdown_table(heads, shared)]


def pages() -> dict[str, str]:
    """Each page's text, by its file's name."""
    parts = {"commands.md": _commands(), "settings.md": _settings()}
    return {name: "\n\n".join(blocks) + "\n" for name, blocks in parts.items()}


if __name__ == "__main__":
    for name, text in pages().items():
        write_text(_DOCS / name, text)
