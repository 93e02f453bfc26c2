"""The surfaces that stay in memory between questions. One of a big framework takes a few hundred MiB."""

import gc
from collections.abc import Callable
from typing import TYPE_CHECKING

from compatcheck.lookup.requests import Environment, SingleRelease, Wheels

if TYPE_CHECKING:
    from compatcheck.surface.summaries.summariser import Summariser

MOST_KEPT = {Environment: 2, SingleRelease: 10}


class OpenSurfaces:
    """A surface has many cycles, so only the collector frees it. Long-lived ones are frozen, to keep that quick."""

    def __init__(self) -> None:
        self._kept: dict[type[Wheels], dict[str, Summariser]] = {Environment: {}, SingleRelease: {}}

    def get(self, wheels: Wheels, make: Callable[[], "Summariser"]) -> "Summariser":
        kept = self._kept[type(wheels)]
        surface = kept.pop(wheels.key, None)
        if surface is None and len(kept) == MOST_KEPT[type(wheels)]:
            del kept[next(iter(kept))]
            if isinstance(wheels, Environment):
                gc.unfreeze()
            gc.collect()
        if surface is None and isinstance(wheels, SingleRelease) and not kept:
            gc.freeze()
        kept[wheels.key] = surface or make()
        return kept[wheels.key]

    def drop(self, wheels: SingleRelease) -> None:
        if self._kept[SingleRelease].pop(wheels.key, None) is not None:
            gc.collect()
            gc.freeze()

    def close(self) -> None:
        gc.unfreeze()
