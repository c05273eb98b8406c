"""For `--import`: the process sends itself a signal at a known point.

ACCIDENT is "<signal> step <N>", before step N runs, or "<signal> write <N>", half-way through
writing the checkpoint of step N.
"""

import io
import json
import os
import signal

import numpy as np

from cbsum_tf.training.supervisor import Supervisor

name, where, number = os.environ["ACCIDENT"].split()
begin, savez = Supervisor.on_train_batch_begin, np.savez


def begin_step(self, *arguments, **options):
    if where == "step" and self._progress.step + 1 == int(number):
        os.kill(os.getpid(), signal.Signals[name])
    begin(self, *arguments, **options)


def write(file, *unnamed, **arrays):
    is_checkpoint = where == "write" and "state" in arrays
    if is_checkpoint and json.loads(arrays["state"].item())["progress"]["step"] == int(number):
        whole = io.BytesIO()
        savez(whole, **arrays)
        file.write(whole.getvalue()[: whole.tell() // 2])
        file.flush()
        os.kill(os.getpid(), signal.Signals[name])
    savez(file, *unnamed, **arrays)


Supervisor.on_train_batch_begin, np.savez = begin_step, write
