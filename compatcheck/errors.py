"""The one error that ends a run with exit code 2."""


class CompatcheckError(Exception):
    """The check could not be done. The message names the cause and never holds a credential."""
