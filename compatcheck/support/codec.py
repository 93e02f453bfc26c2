"""Records and dataclasses to JSON and back, so that the cache never needs pickle.

The text goes through `json`, since msgspec's own JSON refuses the lone surrogates that file names and source may hold.
"""

import hashlib
import json
from typing import TypeVar

import msgspec

T = TypeVar("T")


def dumps(value: object) -> bytes:
    return _compact(msgspec.to_builtins(value))


def loads(kind: type[T], data: bytes) -> T:
    try:
        return msgspec.json.decode(data, type=kind)  # several times faster
    except msgspec.DecodeError:  # a lone surrogate, or `Infinity`
        return msgspec.convert(json.loads(data), kind)


def digest(*values: object) -> str:
    """A cache key. Fingerprints and snapshots hold digests of strings, numbers and lists, so those must not change."""
    return hashlib.sha256(_compact(msgspec.to_builtins(values, order="deterministic"))).hexdigest()[:40]


def _compact(plain: object) -> bytes:
    return json.dumps(plain, separators=(",", ":")).encode()
