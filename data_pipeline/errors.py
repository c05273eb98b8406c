"""The one exception for a user's mistake."""


class InputError(ValueError):
    """A file, flag or setting cannot be used. The message names the place and the cause."""
