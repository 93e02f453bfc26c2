"""The snapshot's entries as JSON with named keys, kept short since people commit the file and read its diffs."""

import dataclasses
from typing import Any

import msgspec


def to_plain(value: Any) -> Any:
    """A field at its default is left out, and an entry with only its first field is that field's text."""
    named = _named(value)
    first = named.get(dataclasses.fields(value)[0].name)
    return first if len(named) == 1 and isinstance(first, str) else named


def from_plain(kind: Any, plain: Any) -> Any:
    """The inverse of `to_plain`. Raises ValueError where `plain` doesn't fit `kind`."""
    names = [field.name for field in dataclasses.fields(kind)]
    if isinstance(plain, dict) and plain.keys() - names:
        raise ValueError(f"its keys are {sorted(plain)}, and the valid ones are {names}")
    try:
        return msgspec.convert({names[0]: plain} if isinstance(plain, str) else plain, kind)
    except msgspec.ValidationError as error:
        raise ValueError(str(error)) from error


def _named(value: Any) -> Any:
    """msgspec can leave out the defaults of its own structs, but not those of dataclasses."""
    if dataclasses.is_dataclass(value):
        given = (field.name for field in dataclasses.fields(value) if getattr(value, field.name) != _default(field))
        return {name: _named(getattr(value, name)) for name in given}
    if isinstance(value, dict):
        return {key: _named(value[key]) for key in sorted(value)}
    return list(map(_named, value)) if isinstance(value, tuple) else value


def _default(field: dataclasses.Field[Any]) -> Any:
    return field.default if field.default_factory is dataclasses.MISSING else field.default_factory()
