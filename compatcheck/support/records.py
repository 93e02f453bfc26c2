"""The base of our internal records. The public types in `model` are dataclasses."""

import msgspec


class Record(msgspec.Struct, frozen=True, array_like=True):
    """A subclass must repeat `frozen=True`, for type checkers."""
