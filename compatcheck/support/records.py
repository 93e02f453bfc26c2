"""Frozen dataclasses that are quick to define.

`dataclass` compiles each method anew for each class, which for our many classes was a tenth of a run after one edit.
"""

import dataclasses
import functools
from operator import attrgetter
from typing import Any, NoReturn, TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True, field_specifiers=(dataclasses.field,))
def record(cls: type[T]) -> type[T]:
    """As `dataclass(frozen=True)`, but all records share their methods."""
    made: Any = cls
    made.__doc__ = made.__doc__ or made.__name__  # or `dataclass` works one out from the signature
    dataclasses.dataclass(made, init=False, eq=False, repr=False)
    made._values = attrgetter(*made.__dataclass_fields__)
    made.__init__, made.__eq__, made.__hash__, made.__repr__ = _initialise, _equals, _hash, _show
    made.__setattr__ = made.__delattr__ = _refuse
    return cls


def _initialise(self: Any, /, *values: Any, **named: Any) -> None:
    defaults, factories = _plan(self.__class__, len(values), *named)
    state = self.__dict__
    state.update(defaults)
    state.update(zip(defaults, values, strict=False), **named)
    for name, factory in factories:
        state[name] = factory()


@functools.cache
def _plan(cls: Any, count: int, *names: str) -> tuple[dict[str, Any], list[tuple[str, Any]]]:
    """For one shape of call: every field in order with its default, and the defaults that must be made anew."""
    fields = dataclasses.fields(cls)
    if count > len(fields):
        raise TypeError(f"{cls.__name__}() takes at most {len(fields)} arguments")
    rest = {field.name: field for field in fields[count:]}
    for name in names:
        if rest.pop(name, None) is None:
            raise TypeError(f"{cls.__name__}() got an unexpected or repeated argument '{name}'")
    factories = [(name, field.default_factory) for name, field in rest.items() if field.default is dataclasses.MISSING]
    for name, factory in factories:
        if factory is dataclasses.MISSING:
            raise TypeError(f"{cls.__name__}() is missing the argument '{name}'")
    return {field.name: field.default for field in fields}, factories


def _refuse(self: Any, name: str, *_: Any) -> NoReturn:
    raise dataclasses.FrozenInstanceError(f"cannot change the field '{name}' of a {type(self).__name__}")


def _equals(self: Any, other: Any) -> Any:
    return self._values(self) == self._values(other) if type(other) is type(self) else NotImplemented


def _hash(self: Any) -> int:
    return hash(self._values(self))


def _show(self: Any) -> str:
    shown = (f"{field.name}={getattr(self, field.name)!r}" for field in dataclasses.fields(self) if field.repr)
    return f"{type(self).__qualname__}({', '.join(shown)})"
