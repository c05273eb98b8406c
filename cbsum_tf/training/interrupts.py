"""Turns Ctrl-C and SIGTERM into a request to stop after the current step."""

import logging
import signal
import threading
from types import FrameType
from typing import Any, Self

_log = logging.getLogger(__name__)


class StopRequest:
    """While it is entered, the first signal only sets `signal_number`. A second acts as usual."""

    def __init__(self) -> None:
        self.signal_number = 0
        self._usual: dict[int, Any] = {}

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                self._usual[number] = signal.signal(number, self._note)
        return self

    def __exit__(self, *_: object) -> None:
        while self._usual:
            signal.signal(*self._usual.popitem())

    def _note(self, number: int, _: FrameType | None) -> None:
        self.signal_number = number
        self.__exit__()
        _log.info("Saving after this step. Interrupt again to stop at once.")
