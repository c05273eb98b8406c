"""Jobs in processes of their own, which stop when their parent does.

The child reads one line of JSON from standard input, and takes that stream's end as SIGTERM.
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import IO, Any

from cbsum_tf.config.speed_settings import apply_speed_settings
from cbsum_tf.training.errors import TrainingError, TrainingInterrupted
from data_pipeline import InputError


class Child:
    """A job, started at once.

    Args:
        name: for messages.
        module: one that calls `serve`.
        order: the arguments of the function that it serves.
        log: the file that its messages are added to.
        environment: variables to add to those of this process.
    """

    def __init__(
        self,
        name: str,
        module: str,
        order: Mapping[str, Any],
        log: Path,
        environment: Mapping[str, str] | None = None,
    ) -> None:
        self._name, self._log = name, log
        self._reply = tempfile.TemporaryFile()  # noqa: SIM115
        log.parent.mkdir(parents=True, exist_ok=True)
        with log.open("ab") as messages:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", module],
                stdin=subprocess.PIPE,
                stdout=self._reply,
                stderr=messages,
                env={**os.environ, **(environment or {})},
                start_new_session=True,  # or Ctrl-C would count twice, and so not save
            )
        assert self._process.stdin is not None
        self._order = self._process.stdin
        self._order.write(json.dumps(order).encode() + b"\n")
        self._order.flush()

    def has_ended(self) -> bool:
        """Would `result` return at once?"""
        return self._process.poll() is not None

    def ask_to_stop(self) -> None:
        """Asks the job to save what it can, and end."""
        self._order.close()

    def stop(self) -> None:
        """Asks that, and waits."""
        self.ask_to_stop()
        self._process.wait()
        self._reply.close()

    def result(self) -> Any:
        """Waits for what the function returns, or raises its error."""
        try:
            status = self._process.wait()
            self._reply.seek(0)
            text = self._reply.read()
        finally:
            self.stop()
        if status:
            lines = self._log.read_text(encoding="utf-8", errors="replace").strip().splitlines()
            cause = "".join(lines[-1:])
            cause = "it was killed, perhaps for lack of memory" if status == -9 else cause
            raise TrainingError(f"the job {self._name} failed: {cause}")
        reply = json.loads(text)
        if "error" in reply:
            raise InputError(reply["error"])
        return reply["result"]


def serve(function: Callable[..., Any]) -> None:
    """The child's part. The function must import TensorFlow itself, after the speed settings."""
    apply_speed_settings()
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit("it was stopped"))
    orders, replies = os.fdopen(os.dup(0), "rb", buffering=0), os.fdopen(os.dup(1), "w")
    # Whatever the job reads or prints stays off the two streams.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    order = json.loads(orders.readline())
    threading.Thread(target=_stop_at_end, args=(orders,), daemon=True).start()
    try:
        reply = {"result": function(**order)}
    except InputError as error:
        reply = {"error": str(error)}
    except (TrainingError, TrainingInterrupted) as error:
        sys.exit(str(error))
    with replies:
        json.dump(reply, replies)


def _stop_at_end(stream: IO[bytes]) -> None:
    stream.read()
    os.kill(os.getpid(), signal.SIGTERM)
