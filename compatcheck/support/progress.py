"""How a stage tells the user what it is at."""

from collections.abc import Callable

Progress = Callable[[str], None]
