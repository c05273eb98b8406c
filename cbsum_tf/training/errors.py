"""The exceptions that stop a run early. After either, the same call resumes it."""


class TrainingError(RuntimeError):
    """The run cannot go on: it has diverged, cannot be saved, or has lost a worker."""


class TrainingInterrupted(KeyboardInterrupt):
    """Ctrl-C or SIGTERM stopped the run, and its state is saved."""

    def __init__(self, message: str, signal_number: int) -> None:
        super().__init__(message)
        self.signal_number = signal_number
