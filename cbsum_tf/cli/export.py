"""Write a model as a SavedModel that takes raw text."""

import argparse
from pathlib import Path

import webencodings

import cbsum_tf
from cbsum_tf.cli import flags as shared


def add_flags(parser: argparse.ArgumentParser) -> None:
    """Declares the verb's flags."""
    parser.add_argument("model", metavar="MODEL", help=shared.MODEL_HELP)
    parser.add_argument("--output", metavar="DIR", required=True, help="writes DIR/<next version>/")
    parser.add_argument(
        "--average",
        metavar="N",
        type=int,
        default=1,
        help="average the phase's last N checkpoints, or the N that end at RUN@STEP",
    )
    parser.add_argument(
        "--card-notes", metavar="FILE", type=Path, help="Markdown to put in the model card"
    )
    shared.add_overrides(parser)


def run(flags: argparse.Namespace) -> None:
    """Runs the verb."""
    notes = None
    if flags.card_notes:
        try:
            notes = webencodings.decode(flags.card_notes.read_bytes(), "utf-8", "strict")[0]
        except UnicodeDecodeError as error:
            raise cbsum_tf.InputError(
                f"{flags.card_notes}, byte {error.start}: not UTF-8"
            ) from error
    print(
        cbsum_tf.export(
            flags.model,
            flags.output,
            overrides=flags.overrides,
            average=flags.average,
            card_notes=notes,
        )
    )
