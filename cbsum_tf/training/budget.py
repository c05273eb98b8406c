"""A phase's step and time budgets, and the learning rate schedule that follows them."""

from cbsum_tf.config.settings import PhaseConfig
from cbsum_tf.storage.checkpoints import Progress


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
    """Returns the learning rate of the next step."""
    left = max(1 - share_spent(phase, progress), 0.0) if phase.decay == "linear" else 1.0
    return phase.learning_rate * left
