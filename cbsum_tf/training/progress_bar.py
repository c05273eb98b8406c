"""A phase's progress bar."""

import sys
from typing import Any

import keras
from tqdm import tqdm

from cbsum_tf.config.settings import PhaseConfig
from cbsum_tf.storage.checkpoints import Progress
from cbsum_tf.training.budget import share_spent


class ProgressBar(keras.callbacks.Callback):
    """Shows steps, speed and time left. Under a time budget, the total is an estimate."""

    def __init__(self, phase: PhaseConfig, progress: Progress) -> None:
        super().__init__()
        self._phase = phase
        self._progress = progress
        self.bar = tqdm(
            desc=progress.phase,
            total=phase.steps,
            initial=progress.phase_step,
            unit=" steps",
            smoothing=0.05,
            mininterval=0.5 if sys.stderr.isatty() else 30,
            maxinterval=60,
            dynamic_ncols=True,
        )

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        """Moves the bar on."""
        step = self._progress.phase_step
        if spent := share_spent(self._phase, self._progress):
            self.bar.total = max(round(step / spent), step)
        self.bar.set_postfix_str(f"loss {float(logs['loss']):.3f}", refresh=False)
        self.bar.update(step - self.bar.n)
