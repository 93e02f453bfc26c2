"""Frozen dataclasses that are quick to define.

`dataclass` compiles each method anew for each class, which for our many classes was a tenth of a run after one edit.
"""

import dataclasses
from operator import attrgetter
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True, field_specifiers=(dataclasses.field,))
def record(cls: type[T]) -> type[T]:
    """As `dataclass(frozen=True)`, but all records share one `__eq__`, `__hash__` and `__repr__`."""
    made: Any = cls
    made.__doc__ = made.__doc__ or made.__name__  # or `dataclass` works one out from the signature
    dataclasses.dataclass(made, frozen=True, eq=False, repr=False)
    made._values = attrgetter(*(field.name for field in dataclasses.fields(made)))
    made.__eq__, made.__hash__, made.__repr__ = _equals, _hash, _show
    return cls


def _equals(self: Any, other: Any) -> Any:
    return self._values(self) == self._values(other) if type(other) is type(self) else NotImplemented


def _hash(self: Any) -> int:
    return hash(self._values(self))


def _show(self: Any) -> str:
    shown = (f"{field.name}={getattr(self, field.name)!r}" for field in dataclasses.fields(self) if field.repr)
    return f"{type(self).__qualname__}({', '.join(shown)})"
