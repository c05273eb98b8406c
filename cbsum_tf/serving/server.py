"""`serve`: starts the server, watches for new versions, and shuts down gracefully."""

from __future__ import annotations

import asyncio
import contextlib
import logging
import os
import re
import signal
import tempfile
import threading
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from aiohttp import web

from cbsum_tf.config.defaults import (
    BUNDLED,
    DEFAULT_HOST,
    DEFAULT_MAX_BODY_BYTES,
    DEFAULT_MAX_QUEUE,
    DEFAULT_NAME,
    DEFAULT_PORT,
)
from cbsum_tf.serving.hosts import HostPolicy
from cbsum_tf.serving.routes import Routes
from cbsum_tf.serving.versions import Versions
from cbsum_tf.storage import export_folder
from data_pipeline import InputError

if TYPE_CHECKING:
    from cbsum_tf.config.loading import Overrides
    from cbsum_tf.storage.stored_model import ModelPath

_POLL_SECONDS = 1.0
_DRAIN_SECONDS = 120.0  # for the requests that are under way at shutdown
_IDLE_SECONDS = 75.0  # then a connection without a complete request header is closed

_log = logging.getLogger(__name__)


def serve(
    model: ModelPath = BUNDLED,
    *,
    name: str = DEFAULT_NAME,
    host: str = DEFAULT_HOST,
    port: int = DEFAULT_PORT,
    allowed_hosts: Iterable[str] = (),
    overrides: Overrides = (),
    max_body_bytes: int = DEFAULT_MAX_BODY_BYTES,
    max_queue: int = DEFAULT_MAX_QUEUE,
) -> None:
    """Serves a model until SIGTERM or Ctrl-C, and then finishes the requests that it has.

    Args:
        model: an export, whose folder is watched for new versions. Any other model, or one
            with `overrides`, is exported to a temporary folder first.
        name: the model's name in the routes.
        host: the address to listen on.
        port: the port; 0 takes a free one.
        allowed_hosts: the names, such as a proxy's, that a request's `Host` and `Origin` may have
            besides the server's own.
        overrides: `decode.*` settings.
        max_body_bytes: a larger request gets the status 413.
        max_queue: the most articles in a request (more get the status 413), and the most that wait
            beside the largest request (more get 503).
    """
    if not re.fullmatch(r"\w[\w.-]*", name, re.ASCII):
        raise InputError(f"--name must be made of letters, digits, '_', '.' and '-', not {name!r}")
    if not 0 <= port <= 65535:
        raise InputError(f"--port must be from 0 to 65535, not {port}")
    if not host:
        raise InputError("--host is empty; 0.0.0.0 listens on every interface")
    for flag, value in (("--max-body-bytes", max_body_bytes), ("--max-queue", max_queue)):
        if value < 1:
            raise InputError(f"{flag} must be at least 1, not {value}")
    hosts = HostPolicy(host, allowed_hosts)
    with contextlib.ExitStack() as stack:
        path = None if overrides else _export_path(model)
        if path is None:
            from cbsum_tf.inference.exporter import export  # it imports TensorFlow

            temporary = stack.enter_context(tempfile.TemporaryDirectory(prefix="cbsum-"))
            path = export(model, Path(temporary), overrides=overrides)
        versions = Versions(path)
        routes = Routes(name, versions, hosts, max_body_bytes, max_queue)
        asyncio.run(_run(routes, versions, host, port))


def _export_path(model: ModelPath) -> Path | None:
    """Returns the folder of the export that `model` names, or None for any other model."""
    if not isinstance(model, str | os.PathLike):
        return None
    path = export_folder.model_path(model)
    return path if export_folder.versions(path) or export_folder.find_version(path) else None


async def _run(routes: Routes, versions: Versions, host: str, port: int) -> None:
    stop = asyncio.Event()
    if threading.current_thread() is threading.main_thread():
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
    # A handler is cancelled when its client leaves, which takes its rows out of the queue.
    runner = web.AppRunner(
        routes.application(),
        access_log=None,
        handler_cancellation=True,
        keepalive_timeout=_IDLE_SECONDS,
        shutdown_timeout=10,
    )
    await runner.setup()
    try:
        site = web.TCPSite(runner, host, port)
        try:
            await site.start()
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
            raise InputError(f"cannot listen on {host}, port {port}: {cause}") from error
        shown = f"[{host}]" if ":" in host else host
        _log.info(
            "Serving version %d at http://%s:%d/",
            versions.current.number,
            shown,
            runner.addresses[0][1],
        )
        watch = asyncio.create_task(_watch(versions))
        await stop.wait()
        watch.cancel()
        await site.stop()
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(routes.drain(), _DRAIN_SECONDS)
    finally:
        await runner.cleanup()


async def _watch(versions: Versions) -> None:
    while True:
        await asyncio.sleep(_POLL_SECONDS)
        with contextlib.suppress(OSError):  # the folder may be back at the next poll
            await asyncio.to_thread(versions.refresh)
