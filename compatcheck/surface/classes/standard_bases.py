"""The bases from the standard library whose members are known, though their source is not read."""

import collections
import datetime
import sys

from compatcheck.evaluate import External, Machine, Value

_Tuple = collections.namedtuple("_Tuple", ())
# None of these gives its instances an attribute that the class itself lacks, except by a private name.
_TYPES: dict[str, type] = {
    **{f"datetime.{name}": getattr(datetime, name) for name in ("date", "datetime", "time", "timedelta", "tzinfo")},
    "collections.deque": collections.deque,
    "typing.NamedTuple": _Tuple,
}


def stand_in_for(base: Value) -> type | None:
    return _TYPES.get(base.name) if type(base) is External else None


def may_have(machine: Machine, base: Value, name: str) -> bool:
    """A Python that is newer than the one we run on may have added members."""
    known = stand_in_for(base)
    is_newer = machine.host.target.python[:2] > sys.version_info[:2]
    return known is None or is_newer or name.startswith("_") or hasattr(known, name)
