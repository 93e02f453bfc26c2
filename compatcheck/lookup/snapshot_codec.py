"""Dataclasses to JSON with named keys and back, for files that people commit and later releases must open."""

import dataclasses
import enum
import functools
import types
import typing
from typing import Any


def to_plain(value: Any) -> Any:
    """A field at its default is left out, and a record with only its first field is that field's text."""
    if dataclasses.is_dataclass(value):
        fields = dataclasses.fields(value)
        named = {f.name: to_plain(getattr(value, f.name)) for f in fields if getattr(value, f.name) != _default(f)}
        first = named.get(fields[0].name)
        return first if len(named) == 1 and isinstance(first, str) else named
    if isinstance(value, dict):
        return {key: to_plain(value[key]) for key in sorted(value)}
    return [to_plain(item) for item in value] if isinstance(value, tuple) else value


def from_plain(kind: Any, plain: Any) -> Any:
    """The inverse of `to_plain`. Raises ValueError where `plain` doesn't fit `kind`."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin is types.UnionType:
        return None if plain is None else from_plain(arguments[0], plain)
    if origin is dict:
        return {key: from_plain(arguments[1], item) for key, item in _expect(dict, plain).items()}
    if origin is tuple:
        return tuple(from_plain(arguments[0], item) for item in _expect(list, plain))
    if dataclasses.is_dataclass(kind):
        return _record(kind, plain)
    return kind(_expect(str, plain)) if issubclass(kind, enum.Enum) else _expect(kind, plain)


def _record(kind: Any, plain: Any) -> Any:
    hints = _hints(kind)
    named = {next(iter(hints)): plain} if isinstance(plain, str) else _expect(dict, plain)
    try:
        return kind(**{name: from_plain(hints[name], item) for name, item in named.items()})
    except (KeyError, TypeError) as error:
        raise ValueError(f"its keys are {sorted(named)}, and the valid ones are {list(hints)}") from error


@functools.cache
def _hints(kind: Any) -> dict[str, Any]:
    return typing.get_type_hints(kind)


def _default(field: dataclasses.Field[Any]) -> Any:
    return field.default if field.default_factory is dataclasses.MISSING else field.default_factory()


def _expect(kind: type, plain: Any) -> Any:
    if not isinstance(plain, kind):
        raise ValueError(f"expected {kind.__name__}, found {type(plain).__name__}")
    return plain
