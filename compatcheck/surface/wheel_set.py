"""What `surface` needs to know about the wheels that are installed together."""

from collections.abc import Sequence
from typing import Protocol

from compatcheck.wheels.model import Wheel


class WheelSet(Protocol):
    def wheels_with(self, top_level: str) -> Sequence[Wheel]:
        """The wheels that hold this top-level module: several for a namespace package, none where it is unknown."""

    def version_of(self, distribution: str) -> str | None:
        """The version of this distribution, by its normalised name, if it is in the set."""
