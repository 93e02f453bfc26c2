"""Records and dataclasses to JSON and back, so that the cache never needs pickle.

msgspec's own JSON is several times faster than `json`, but refuses the lone surrogates that names and source may hold.
"""

import hashlib
import json
from typing import TypeVar

import msgspec

T = TypeVar("T")


def dumps(value: object) -> bytes:
    return _compact(msgspec.to_builtins(value))


def dumps_quickly(value: object) -> bytes:
    """For a large value. It must hold no infinite float, which would come back as None."""
    try:
        return msgspec.json.encode(value)
    except UnicodeEncodeError:
        return dumps(value)


def loads(kind: type[T], data: bytes) -> T:
    try:
        return msgspec.json.decode(data, type=kind)
    except msgspec.DecodeError:  # a lone surrogate, or `Infinity`
        return msgspec.convert(json.loads(data), kind)


def digest(*values: object) -> str:
    """A cache key. Fingerprints and snapshots hold digests of strings, numbers and lists, so those must not change."""
    return hashlib.sha256(_compact(msgspec.to_builtins(values, order="deterministic"))).hexdigest()[:40]


def _compact(plain: object) -> bytes:
    return json.dumps(plain, separators=(",", ":")).encode()
