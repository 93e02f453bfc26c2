"""What `surface` needs to know about the wheels that are installed together."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from compatcheck.model.wheel import Wheel


class WheelSet(Protocol):
    def wheels_with(self, top_level: str) -> Sequence[Wheel]:
        """The wheels that hold this top-level module: several for a namespace package, none where it is unknown."""

    def version_of(self, distribution: str) -> str | None:
        """The version of this distribution, by its normalised name, if it is in the set."""


def prefetch_modules(wheels: WheelSet, modules: Iterable[str]) -> None:
    """Start to fetch the sources of those of these modules that exist."""
    members: dict[str, list[str]] = {}
    for module in modules:
        stem = module.replace(".", "/")
        members.setdefault(module.partition(".")[0], []).extend((f"{stem}.py", f"{stem}/__init__.py"))
    for top_level, paths in members.items():
        for wheel in wheels.wheels_with(top_level):
            wheel.prefetch(paths)
