"""The last result of each kind of run, so that a run with nothing changed does no analysis."""

import time

from compatcheck.cache.keys import files_key
from compatcheck.cache.store import Store
from compatcheck.index.generation import page_generation
from compatcheck.model.findings import Result
from compatcheck.source.project.modules import modules_in
from compatcheck.support import codec
from compatcheck.support.records import Record

KIND = "result"


class Analysis(Record, frozen=True):
    """A result, and what it rests on besides the inputs."""

    result: Result
    rule_files: tuple[str, ...]
    listings: dict[str, frozenset[str]]  # the modules in each folder that an import was looked for in
    valid_until: float


class _Stamp(Record, frozen=True):
    sources: str
    inputs: str
    rule_files: tuple[str, ...]
    rules: str
    listings: dict[str, frozenset[str]]
    valid_until: float
    generation: str


class LastResult:
    """`slot` tells the kinds of run apart. `sources` is a key of the source files and of our own code."""

    def __init__(self, root: str, store: Store, slot: str, sources: str) -> None:
        self._root, self._store, self._slot, self._sources = root, store, slot, sources
        self._head, _, self._body = (store.get(KIND, slot) or b"").partition(b"\n")
        # Told without decoding, since another version of ours may have written another shape.
        self.has_same_sources = self._head.startswith(codec.dumps([sources])[:-1])

    def recall(self, inputs: str) -> Result | None:
        if not self.has_same_sources:
            return None
        stamp = codec.loads(_Stamp, self._head)
        is_fresh = stamp.valid_until > time.time() and stamp.generation == page_generation(self._store)
        is_same = stamp.inputs == inputs and stamp.rules == files_key(stamp.rule_files)
        is_same = is_same and all(modules_in(self._root, folder) == names for folder, names in stamp.listings.items())
        return codec.loads(Result, self._body) if is_fresh and is_same else None

    def replace(self, inputs: str, analysis: Analysis) -> None:
        files, generation = analysis.rule_files, page_generation(self._store)
        stamp = _Stamp(
            self._sources, inputs, files, files_key(files), analysis.listings, analysis.valid_until, generation
        )
        self._store.put(KIND, self._slot, b"%s\n%s" % (codec.dumps(stamp), codec.dumps(analysis.result)))
