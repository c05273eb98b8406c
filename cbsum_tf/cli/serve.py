"""Serve a model with TensorFlow Serving's REST routes, and a page to try it."""

import argparse

import cbsum_tf
from cbsum_tf.cli import flags as shared
from cbsum_tf.config import defaults


def add_flags(parser: argparse.ArgumentParser) -> None:
    """Declares the verb's flags."""
    shared.add_model(parser)
    for flag, metavar, default, meaning in (
        ("--name", "NAME", defaults.DEFAULT_NAME, "the model's name in the routes"),
        ("--host", "ADDRESS", defaults.DEFAULT_HOST, "0.0.0.0 lets other machines in"),
        ("--port", "PORT", defaults.DEFAULT_PORT, "0 takes a free one"),
        ("--max-body-bytes", "N", defaults.DEFAULT_MAX_BODY_BYTES, "a larger request gets 413"),
        ("--max-queue", "N", defaults.DEFAULT_MAX_QUEUE, "articles in a request, and in the queue"),
    ):
        parser.add_argument(
            flag,
            metavar=metavar,
            type=type(default),
            default=default,
            help=f"{meaning} (default {default})",
        )
    parser.add_argument(
        "--allow-host",
        metavar="NAME",
        action="append",
        default=[],
        help="a further name for the server, such as its proxy's; may be repeated",
    )
    shared.add_overrides(parser)


def run(flags: argparse.Namespace) -> None:
    """Runs the verb."""
    cbsum_tf.serve(
        flags.model,
        name=flags.name,
        host=flags.host,
        port=flags.port,
        allowed_hosts=flags.allow_host,
        overrides=flags.overrides,
        max_body_bytes=flags.max_body_bytes,
        max_queue=flags.max_queue,
    )
