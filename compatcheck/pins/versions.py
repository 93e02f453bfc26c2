"""What version specifiers allow, without asking which releases exist."""

import functools

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from compatcheck.pins.model import Pin

_LOWEST = "0.dev0"
_HIGHEST = "999999!0"


@functools.lru_cache(maxsize=4096)
def _parsed(specifier: str) -> SpecifierSet:
    return SpecifierSet(specifier, prereleases=True)


@functools.lru_cache(maxsize=4096)
def _version(text: str) -> Version:
    return Version(text)


def joined(*specifiers: str) -> str:
    """One specifier that allows what all of these do."""
    return ",".join(dict.fromkeys(clause for specifier in specifiers for clause in specifier.split(",") if clause))


def exact_version(specifier: str) -> str | None:
    """The one version that `specifier` names with `==`, if it does."""
    exact = (clause.version for clause in _parsed(specifier) if clause.operator in ("==", "==="))
    return next((version for version in exact if not version.endswith(".*")), None)


def is_exact(pin: Pin) -> bool:
    """Whether `pin` leaves no choice of version."""
    return pin.url is not None or exact_version(pin.specifier) is not None


def agree(*specifiers: str) -> bool:
    """Whether some version could satisfy them all."""
    distinct = set(specifiers) - {""}
    return len(distinct) < 2 or not _parsed(joined(*specifiers)).is_unsatisfiable()


def floor_of(specifier: str) -> Version:
    """The lower bound, or a version below all others."""
    bounds = (clause.version for clause in _parsed(specifier) if clause.operator in (">=", ">", "~=", "=="))
    return max((_version(bound.removesuffix(".*")) for bound in bounds), default=_version(_LOWEST))


def ceiling_of(specifier: str) -> Version:
    """The upper bound, or a version above all others."""
    bounds = [_version(_HIGHEST)]
    for clause in _parsed(specifier):
        if clause.operator == "~=":
            bounds.append(bumped(_version(clause.version), -2))
        elif clause.operator == "==" and clause.version.endswith(".*"):
            bounds.append(bumped(_version(clause.version[:-2]), -1))
        elif clause.operator in ("<", "<=", "=="):
            bounds.append(_version(clause.version))
    return min(bounds)


def oldest_python(requires_python: str) -> str | None:
    """The lower bound of a range of Pythons, if it has one that can be read."""
    try:
        return str(floor) if (floor := floor_of(requires_python)) != _version(_LOWEST) else None
    except ValueError:
        return None


def bumped(version: Version, position: int) -> Version:
    """The first version that differs from `version` in the number at `position`."""
    *kept, last = version.release[: position % len(version.release) + 1]
    return _version(f"{version.epoch}!" + ".".join(map(str, (*kept, last + 1))))


def narrows(inner: str, outer: str) -> bool:
    """Whether `inner` lies within the bounds of `outer`."""
    if not agree(inner, outer):
        return False
    if exact_version(inner) is not None:
        return True
    return floor_of(inner) >= floor_of(outer) and ceiling_of(inner) <= ceiling_of(outer)
