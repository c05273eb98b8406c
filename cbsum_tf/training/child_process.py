"""Jobs in processes of their own, which stop when their parent does.

The child reads its arguments as one line of JSON from standard input, and takes the end of that
stream as SIGTERM. It writes its result as JSON to standard output.
"""

import faulthandler
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import IO, Any, NoReturn

from cbsum_tf.config.speed_settings import apply_speed_settings
from cbsum_tf.training.errors import TrainingError, TrainingInterrupted
from data_pipeline import InputError

STOP_SECONDS = 120.0  # for a job to finish its step and save, once it has been asked to stop
_SIGNAL_CAUSES: dict[int, str] = {
    signal.SIGKILL: "it was killed, perhaps for lack of memory",
    signal.SIGTERM: "it was stopped",
}


class Child:
    """Starts a job in a new process.

    Args:
        name: for messages.
        module: the module to run, which must call `serve`.
        order: the keyword arguments of the function that it serves.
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
        """Returns whether the process has exited."""
        return self._process.poll() is not None

    def ask_to_stop(self) -> None:
        """Asks the job to save what it can, and end."""
        self._order.close()

    def stop(self) -> None:
        """Asks the job to stop and waits for it. Kills it if it outlasts its own time limit."""
        self.ask_to_stop()
        try:
            self._process.wait(STOP_SECONDS + 10)
        except subprocess.TimeoutExpired:
            self._process.kill()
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
            cause = _SIGNAL_CAUSES.get(-status, cause)
            raise TrainingError(f"the job {self._name} failed: {cause}")
        reply = json.loads(text)
        if "error" in reply:
            raise InputError(reply["error"])
        return reply["result"]


def serve(function: Callable[..., Any]) -> NoReturn:
    """Runs `function` as the child's job, and exits. It must import TensorFlow itself."""
    apply_speed_settings()
    # A handler that raises is no safe way to stop: Python drops the exception inside a finaliser,
    # of which TensorFlow runs many, and runs no handler during a long op. Training sets its own.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    orders, replies = os.fdopen(os.dup(0), "rb", buffering=0), os.fdopen(os.dup(1), "w")
    # Whatever the job reads or prints stays off the two streams.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    status = 1
    try:
        order = json.loads(orders.readline())
        threading.Thread(target=_stop_at_end, args=(orders,), daemon=True).start()
        try:
            reply = {"result": function(**order)}
        except InputError as error:
            reply = {"error": str(error)}
        with replies:
            json.dump(reply, replies)
        status = 0
    except (TrainingError, TrainingInterrupted) as error:
        sys.stderr.write(f"{error}\n")
    except BaseException:
        traceback.print_exc()
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
        # A normal exit would wait for every thread that the job has left, perhaps for ever.
        os._exit(status)


def _stop_at_end(stream: IO[bytes]) -> None:
    """Sends SIGTERM when the parent closes the stream or dies, and limits the time to stop."""
    stream.read()
    faulthandler.dump_traceback_later(STOP_SECONDS, exit=True)
    os.kill(os.getpid(), signal.SIGTERM)
