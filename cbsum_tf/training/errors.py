"""The ways in which a run stops early. The same call resumes it after either."""


class TrainingError(RuntimeError):
    """The run cannot go on: it has diverged, or a checkpoint cannot be written."""


class TrainingInterrupted(KeyboardInterrupt):
    """Ctrl-C or SIGTERM stopped the run, and its state is saved."""

    def __init__(self, message: str, signal_number: int) -> None:
        super().__init__(message)
        self.signal_number = signal_number
