"""Frozen dataclasses to JSON values and back, so that the cache never needs pickle."""

import dataclasses
import enum
import functools
import hashlib
import json
import types
import typing
from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")
Decoder = Callable[[Any], Any]


def dumps(value: object) -> bytes:
    """`value` as compact JSON, in which a dataclass is the list of its fields."""
    return json.dumps(value, separators=(",", ":"), default=_fields_of).encode()


def loads(kind: type[T], data: bytes) -> T:
    """The inverse of `dumps`, guided by the annotations of `kind`."""
    return typing.cast(T, _decoder(typing.cast(Any, kind))(json.loads(data)))


def digest(*values: object) -> str:
    """A cache key for anything that `dumps` takes."""
    return hashlib.sha256(dumps(values)).hexdigest()[:40]


def _fields_of(value: Any) -> list[Any]:
    if isinstance(value, frozenset):
        return sorted(value)
    return [getattr(value, name) for name in _field_names(value.__class__)]


@functools.cache
def _field_names(kind: Any) -> tuple[str, ...]:
    return tuple(field.name for field in dataclasses.fields(kind))


def _unchanged(value: Any) -> Any:
    return value


@functools.cache
def _decoder(kind: Any) -> Decoder:
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):
        (present,) = (argument for argument in arguments if argument is not types.NoneType)
        return _decoder(present)  # only a field may be None, and its record sees to that
    if origin is dict:
        entry = _decoder(arguments[1])
        return entry if entry is _unchanged else lambda value: {key: entry(item) for key, item in value.items()}
    if origin is tuple and arguments[-1] is not ...:
        return _record_decoder(tuple, arguments)
    if origin in (tuple, frozenset):
        element = _decoder(arguments[0])
        return origin if element is _unchanged else lambda value: origin(map(element, value) if value else ())
    if isinstance(kind, type) and issubclass(kind, enum.Enum):
        return {member.value: member for member in kind}.__getitem__
    if dataclasses.is_dataclass(kind) or hasattr(kind, "_fields"):
        hints = typing.get_type_hints(kind)
        names = getattr(kind, "_fields", None) or _field_names(kind)
        return _record_decoder(_builder(kind, names), tuple(hints[name] for name in names))
    return _unchanged


def _builder(kind: Any, names: tuple[str, ...]) -> Decoder:
    """Goes round the class's own constructor, which is written in Python, as a run decodes tens of thousands."""
    if issubclass(kind, tuple):
        return functools.partial(tuple.__new__, kind)

    def build(items: list[Any]) -> Any:
        made = object.__new__(kind)
        made.__dict__.update(zip(names, items, strict=True))
        return made

    return build


def _record_decoder(build: Decoder, kinds: tuple[Any, ...]) -> Decoder:
    nested = [(position, _decoder(kind)) for position, kind in enumerate(kinds) if _decoder(kind) is not _unchanged]

    def decode(items: list[Any]) -> Any:
        for position, decoder in nested:
            if (item := items[position]) is not None:
                items[position] = decoder(item)
        return build(items)

    return decode if nested else build
