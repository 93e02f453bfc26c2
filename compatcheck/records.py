"""Frozen dataclasses that are quick to define.

`dataclass` compiles each method anew for each class, which for our many classes was a tenth of a run after one edit.
"""

import dataclasses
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
    fields, state = self.__dataclass_fields__, self.__dict__
    state.update(zip(fields, values, strict=False))
    for name in self.__match_args__[len(values) :]:
        state[name] = named.pop(name) if name in named else _default(self, fields[name])
    if named:
        raise TypeError(f"{type(self).__name__}() got an unexpected or repeated argument '{next(iter(named))}'")
    if len(values) > len(fields):
        raise TypeError(f"{type(self).__name__}() takes at most {len(fields)} arguments")


def _default(self: Any, field: dataclasses.Field[Any]) -> Any:
    if field.default is not dataclasses.MISSING:
        return field.default
    if field.default_factory is dataclasses.MISSING:
        raise TypeError(f"{type(self).__name__}() is missing the argument '{field.name}'")
    return field.default_factory()


def _refuse(self: Any, name: str, *_: Any) -> NoReturn:
    raise dataclasses.FrozenInstanceError(f"cannot change the field '{name}' of a {type(self).__name__}")


def _equals(self: Any, other: Any) -> Any:
    return self._values(self) == self._values(other) if type(other) is type(self) else NotImplemented


def _hash(self: Any) -> int:
    return hash(self._values(self))


def _show(self: Any) -> str:
    shown = (f"{field.name}={getattr(self, field.name)!r}" for field in dataclasses.fields(self) if field.repr)
    return f"{type(self).__qualname__}({', '.join(shown)})"
