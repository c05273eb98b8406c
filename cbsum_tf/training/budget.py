"""A phase's step and time budgets, and the learning rate schedule that follows them."""

import math

from cbsum_tf.config.settings import Config, PhaseConfig
from cbsum_tf.storage.checkpoints import Progress


def in_steps(config: Config, name: str, epoch_size: int) -> PhaseConfig:
    """Returns a phase's settings, with `epochs` turned into `steps`."""
    phase = config.phase(name)
    if phase.epochs is None:
        return phase
    steps = math.ceil(phase.epochs * math.ceil(epoch_size / config.train.batch_size))
    return phase.replace(steps=min(steps, phase.steps or steps), epochs=None)


def share_spent(phase: PhaseConfig, progress: Progress) -> float:
    """Returns the larger of the spent shares of the step and time budgets; 0 with neither."""
    return max(
        progress.phase_step / phase.steps if phase.steps else 0.0,
        progress.phase_seconds / (60 * phase.minutes) if phase.minutes else 0.0,
    )


def has_ended(phase: PhaseConfig, progress: Progress) -> bool:
    """Returns whether a budget is spent, or early stopping has run out of patience."""
    is_stale = phase.patience is not None and progress.stale_validations >= phase.patience
    return is_stale or share_spent(phase, progress) >= 1


def learning_rate(phase: PhaseConfig, progress: Progress) -> float:
    """Returns the learning rate of the next step. Warm-up and decay are both factors of it."""
    spent = min(share_spent(phase, progress), 1.0)
    decay = {"none": 1.0, "linear": 1 - spent, "cosine": (1 + math.cos(math.pi * spent)) / 2}
    warm_up = min((progress.phase_step + 1) / max(phase.warmup_steps, 1), 1.0)
    return phase.learning_rate * decay[phase.decay] * warm_up
