"""Poetry's version constraints, respelt as PEP 440."""

import re

from packaging.specifiers import Specifier
from packaging.version import Version

from compatcheck.pins.versions import bumped, ceiling_of, floor_of

_CLAUSE = re.compile(r"[\s,]*(\^|~=|~|===?|!=|<>|<=|>=|<|>|=)?\s*([\w*][\w.*+!-]*)[\s,]*")


def alternatives_of(constraint: str) -> list[str]:
    """One specifier for each side of a `||`. Raises `ValueError`."""
    return [_conjunction(part.strip()) for part in re.split(r"\|\|?", constraint)]


def to_specifier(constraint: str) -> str:
    """PEP 440 has no `||`, so a union becomes the range from its lowest to its highest. Raises `ValueError`."""
    parts = alternatives_of(constraint)
    if len(parts) == 1:
        return parts[0]
    lowest, highest = min(parts, key=floor_of), max(parts, key=ceiling_of)
    bounds = []
    if floor_of(lowest) != floor_of(""):
        bounds.append(f">={floor_of(lowest)}")
    if (ceiling := ceiling_of(highest)) != ceiling_of(""):
        included = all(Specifier(clause).contains(ceiling, prereleases=True) for clause in highest.split(","))
        bounds.append(f"<={ceiling}" if included else f"<{ceiling}")
    return ",".join(bounds)


def _conjunction(text: str) -> str:
    if _CLAUSE.sub("", text):
        raise ValueError(text)
    return ",".join(filter(None, (_clause(operator, version) for operator, version in _CLAUSE.findall(text))))


def _clause(operator: str, written: str) -> str:
    written = re.sub(r"(\.[*xX])+$", ".*", written)
    if written in ("*", "*.*"):
        return ""
    if operator == "~=" and written.isdecimal():
        operator = "~"
    if "+" in written and operator in ("<", "<=", ">", ">=", "~="):
        # PEP 440 allows no build in a bound, and a build sorts just after its release.
        operator, written = {"<": "<=", ">": ">="}.get(operator, operator), written.partition("+")[0]
    if operator in ("^", "~"):
        version = Version(written.removesuffix(".*"))
        last = len(version.release) - 1
        first_nonzero = next((position for position, number in enumerate(version.release) if number), last)
        return f">={version.public},<{bumped(version, first_nonzero if operator == '^' else min(last, 1))}"
    operator = {"": "==", "=": "==", "<>": "!="}.get(operator, operator)
    return str(Specifier(operator + (written if operator in ("==", "!=") else written.removesuffix(".*"))))
