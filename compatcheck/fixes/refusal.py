"""The way out of a fix that wouldn't be safe."""


class NoSafeFixError(Exception):
    """The message tells the user why the code was left alone."""
