"""When one guard's warning or error stands for another guard's failure too."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from compatcheck.model.guards import EffectKind, Guard
from compatcheck.source.guards.flag_links import Effects, GuardKey, of_kind


class Complaints:
    """The guards that say, for some option, that a library is missing."""

    def __init__(self, guards: Mapping[GuardKey, Guard], effects: Mapping[GuardKey, Effects]) -> None:
        # Each with the function in which alone it is sure to be heard, or None if it is there for all.
        self._found: dict[tuple[str, str], set[tuple[tuple[str, ...], tuple[str, str] | None]]] = defaultdict(set)
        for key, guard in guards.items():
            summary = guard.summary
            for library in guard.libraries:
                for gate in filter(None, (effect.gate for _, effect in of_kind(effects[key], EffectKind.LOUD))):
                    self._found[library, gate].add((guard.imports, None))
                if summary.loud and summary.gate:
                    place = None if summary.raises else (key[0], guard.site.scope)
                    self._found[library, summary.gate].add((guard.imports, place))

    def cover(self, path: str, guard: Guard, gate: str | None) -> bool:
        """Whether one of them is sure to speak when this guard fails with the option on."""
        found = (each for library in guard.libraries for each in self._found.get((library, gate or ""), ()))
        return any(
            _fails_too(imports, guard.imports, is_general_check=place is None)
            for imports, place in found
            if place in (None, (path, guard.site.scope))
        )


def _fails_too(imports: Sequence[str], failing: Sequence[str], *, is_general_check: bool) -> bool:
    """A check of a whole library stands for its parts, which are rarely missing on their own."""
    libraries = {name for name in imports if "." not in name} if is_general_check else set()
    return all(
        name.partition(".")[0] in libraries or any(f"{each}.".startswith(f"{name}.") for each in imports)
        for name in failing
    )
