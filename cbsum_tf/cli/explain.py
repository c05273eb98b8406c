"""Write a page that shows where each word of an article's summary came from."""

import argparse

import cbsum_tf
from cbsum_tf.cli import flags as shared


def add_flags(parser: argparse.ArgumentParser) -> None:
    """Declares the verb's flags."""
    parser.add_argument("file", metavar="FILE", help="a document, or a file of rows")
    shared.add_model(parser)
    parser.add_argument("--output", metavar="PAGE", required=True, help="the HTML file to write")
    parser.add_argument("--id", metavar="ID", help="the row to explain (default: the first)")
    shared.add_length(parser)
    shared.add_overrides(parser)
    shared.add_reading(parser)


def run(flags: argparse.Namespace) -> None:
    """Runs the verb."""
    figures = cbsum_tf.explain(
        flags.file,
        flags.model,
        output=flags.output,
        row_id=flags.id,
        overrides=flags.overrides,
        read_options=shared.read_options(flags),
        **shared.length(flags),
    )
    print(figures["summary"])
