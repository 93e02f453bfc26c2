"""Environment markers, judged for the target."""

import functools
import re

from packaging.markers import Marker

from compatcheck.model.target import Target

NEVER = 'python_version < "0"'

_SELECTION = re.compile(r"\b(?:extras?|dependency_groups)\b")
_QUOTED = re.compile(r"""["']([^"']*)["']""")
_EXTRA_TEST = re.compile(r"""\bextra\s*==\s*["']([^"']+)["']""")


@functools.lru_cache(maxsize=1024)
def holds(marker: str | None, target: Target) -> bool:
    """Whether `marker` is true on `target` for some choice of extras and groups. In doubt, it is."""
    words = _QUOTED.findall(marker) if marker and depends_on_options(marker) else []
    return any(holds_with(marker, target, word) for word in ("", *words))


@functools.lru_cache(maxsize=4096)
def holds_with(marker: str | None, target: Target, option: str) -> bool:
    """Whether `marker` is true with just this extra or group, or with none if it is empty."""
    choice: dict[str, str | set[str]] = {"extra": option, "extras": {option}, "dependency_groups": {option}}
    try:
        return not marker or Marker(marker).evaluate(target.marker_environment() | choice, "lock_file")
    except (ValueError, KeyError, RecursionError):
        return True


def depends_on_options(marker: str | None) -> bool:
    """Whether `marker` tests for an extra or a group."""
    return bool(marker and _SELECTION.search(marker))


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
