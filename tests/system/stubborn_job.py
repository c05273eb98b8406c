"""Jobs that are hard to end, for `test_child_process.py`."""

import signal
import threading
import time
from pathlib import Path

from cbsum_tf.training import child_process


class SlowFinalizer:
    def __init__(self, ready):
        self.ready = ready

    def __del__(self):
        Path(self.ready).touch()
        time.sleep(60)


def work(kind, ready):
    if kind == "leaves a thread":
        threading.Thread(target=time.sleep, args=(60,)).start()
        return "done"
    if kind == "ignores the signal":
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        child_process.STOP_SECONDS = 0.1
    SlowFinalizer(ready)
    time.sleep(60)


if __name__ == "__main__":
    child_process.serve(work)
