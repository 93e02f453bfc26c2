"""The last result of each kind of run, so that a run with nothing changed does no analysis."""

import time
from dataclasses import dataclass

from compatcheck import codec
from compatcheck.cache.store import Store
from compatcheck.code_keys import files_key
from compatcheck.findings import Result
from compatcheck.wheels.generation import page_generation

KIND = "result"


@dataclass(frozen=True)
class _Stamp:
    inputs: str
    rule_files: tuple[str, ...]
    rules: str
    valid_until: float
    generation: str


def recall_result(store: Store, slot: str, inputs: str) -> Result | None:
    head, _, body = (store.get(KIND, slot) or b"").partition(b"\n")
    # Another version of ours may have written another shape, and its key of inputs tells so.
    if not head.startswith(codec.dumps([inputs])[:-1]):
        return None
    stamp = codec.loads(_Stamp, head)
    fresh = stamp.valid_until > time.time() and stamp.generation == page_generation(store)
    return codec.loads(Result, body) if fresh and stamp.rules == files_key(stamp.rule_files) else None


def keep_result(
    store: Store, slot: str, inputs: str, result: Result, rule_files: tuple[str, ...], valid_until: float
) -> None:
    stamp = _Stamp(inputs, rule_files, files_key(rule_files), valid_until, page_generation(store))
    store.put(KIND, slot, b"%s\n%s" % (codec.dumps(stamp), codec.dumps(result)))
