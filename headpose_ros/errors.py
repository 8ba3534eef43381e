"""The one exception that users are meant to read."""


class HeadPoseError(ValueError):
    """Bad input or set-up. The message names the cause and the cure, on one line."""
