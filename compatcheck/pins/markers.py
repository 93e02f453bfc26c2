"""Environment markers, judged for the target."""

import functools
import re

from packaging.markers import Marker

from compatcheck.model.target import Target

_SELECTION = re.compile(r"\b(?:extras?|dependency_groups)\b")
_QUOTED = re.compile(r"""["']([^"']*)["']""")
_EXTRA_TEST = re.compile(r"""\bextra\s*==\s*["']([^"']+)["']""")


@functools.lru_cache(maxsize=1024)
def holds(marker: str | None, target: Target) -> bool:
    """Whether `marker` is true on `target` for some choice of extras and groups. In doubt, it is."""
    if not marker:
        return True
    words = _QUOTED.findall(marker) if _SELECTION.search(marker) else []
    choices = [{"extra": word, "extras": {word}, "dependency_groups": {word}} for word in ("", *words)]
    try:
        requirement = Marker(marker)
        return any(requirement.evaluate(target.marker_environment() | choice, "lock_file") for choice in choices)
    except (ValueError, KeyError, RecursionError):
        return True


def extras_named(marker: str | None) -> list[str]:
    """The extras that `marker` asks for with `extra == "name"`."""
    return _EXTRA_TEST.findall(marker) if marker else []


def all_of(*markers: str | None) -> str | None:
    present = [marker for marker in markers if marker]
    if len(present) < 2:
        return next(iter(present), None)
    return " and ".join(f"({marker})" if " or " in marker else marker for marker in present)


def any_of(*markers: str | None) -> str | None:
    return " or ".join(dict.fromkeys(filter(None, markers))) if markers and all(markers) else None
