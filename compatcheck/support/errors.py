"""The one error that ends a run with exit code 2, and the switch that lets our own bugs through."""

import os


class CompatcheckError(Exception):
    """The check could not be done. The message names the cause and never holds a credential."""


def is_debugging() -> bool:
    """Whether an internal error is raised, where it would otherwise leave a verdict unknown."""
    return os.environ.get("COMPATCHECK_DEBUG", "") not in ("", "0")
