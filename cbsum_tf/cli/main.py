"""Chooses the verb, and turns errors into one message and an exit status."""

import argparse
import os
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

from absl import app
from absl.flags import argparse_flags

import cbsum_tf
from cbsum_tf.cli import (
    analyze,
    benchmark,
    compare,
    demo,
    evaluate,
    explain,
    export,
    prepare,
    process,
    score,
    serve,
    study,
    summarize,
    train,
)
from cbsum_tf.cli.flags import add_verbose
from cbsum_tf.training.errors import TrainingError, TrainingInterrupted

_VERBS = (
    prepare,
    train,
    export,
    summarize,
    explain,
    evaluate,
    score,
    compare,
    analyze,
    study,
    serve,
    benchmark,
    demo,
)


class _Parser(argparse_flags.ArgumentParser):
    def __init__(self, **kwargs: object) -> None:
        # An abbreviation that works today would break when a later flag shares its start.
        super().__init__(**kwargs, allow_abbrev=False, inherited_absl_flags=None)

    def error(self, message: str) -> NoReturn:
        print(f"{self.prog}: error: {message} (see {self.prog} --help)", file=sys.stderr)
        sys.exit(2)


def make_parser() -> argparse.ArgumentParser:
    """The parser of all verbs."""
    parser = _Parser(prog="cbsum", description="Train, export and run a news summariser.")
    parser.add_argument("--version", action="version", version=f"cbsum {cbsum_tf.__version__}")
    verbs = parser.add_subparsers(metavar="VERB", required=True)
    for module in _VERBS:
        name = module.__name__.rpartition(".")[2]
        verb = verbs.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_flags(verb)
        add_verbose(verb)
        verb.set_defaults(run=module.run)
    return parser


def run(flags: argparse.Namespace) -> int:
    """Runs the chosen verb, and returns the exit status."""
    try:
        flags.run(flags)
        sys.stdout.flush()
    except TrainingInterrupted as stop:
        return _fail(f"interrupted: {stop}", 128 + stop.signal_number)
    except KeyboardInterrupt:
        return _fail("interrupted", 128 + signal.SIGINT)
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except cbsum_tf.InputError as error:
        return _fail(f"error: {error}", 2)
    except OSError as error:
        return _fail(
            f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}", 2
        )
    except TrainingError as error:
        return _fail(f"error: {error}", 1)
    return 0


def _fail(message: str, status: int) -> int:
    print(f"cbsum: {message}", file=sys.stderr)
    return status


def main() -> None:
    """The entry point of the `cbsum` command."""

    def parse(argv: Sequence[str]) -> argparse.Namespace:
        app.FLAGS.mark_as_parsed()
        return make_parser().parse_args(argv[1:] or ["--help"])

    def start(flags: argparse.Namespace) -> int:
        process.set_up("verbose" in flags)
        return run(flags)

    app.run(start, flags_parser=parse)
