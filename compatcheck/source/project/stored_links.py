"""Keeps each file's linked uses of objects, so that an edit links only the files that it can affect."""

import logging
from collections.abc import Mapping

from compatcheck.cache.keys import code_key
from compatcheck.source.facts import FileFacts
from compatcheck.source.project.interfaces import changed_names
from compatcheck.source.project.modules import OwnModules
from compatcheck.source.project.object_uses import FileLinks
from compatcheck.source.reading import Reading
from compatcheck.support import codec
from compatcheck.support.records import Record

MOST_CHANGED = 20  # files; with more, all are linked and stored anew
_KIND = "links"

log = logging.getLogger(__name__)


class _Entry(Record, frozen=True):
    layout: str
    listings: dict[str, frozenset[str]]
    digests: dict[str, str]
    names: frozenset[str]  # every module-level name and member that linking looked up


class StoredLinks:
    """One entry for each project, from the last run that linked all its files."""

    def __init__(self, root: str, reading: Reading) -> None:
        self._store, self._key, self._facts_of = reading.store, codec.digest(root, code_key()), reading.facts_of

    def load(
        self, facts: Mapping[str, FileFacts], digests: Mapping[str, str], modules: OwnModules
    ) -> dict[str, FileLinks] | None:
        """The links that still hold, by path. None where all files must be linked."""
        head, _, body = (self._store.get(_KIND, self._key) or b"").partition(b"\n")
        entry = codec.loads(_Entry, head) if head else None
        if entry is None or entry.layout != modules.layout(facts):
            return None
        changed = {path for path in facts if digests[path] != entry.digests[path]}
        if len(changed) > MOST_CHANGED or any(modules.listing(f) != names for f, names in entry.listings.items()):
            return None
        for path in changed:
            old = self._facts_of(entry.digests[path])
            names = changed_names(old, facts[path]) if old else None
            # Linking looks up special methods by itself.
            if names is None or any(name in entry.names or name.endswith("__") for name in names):
                return None
        stored = codec.loads(dict[str, FileLinks], body)
        # A link may hold the number of a context in another file, and an edit renumbers those.
        kept = {path: each for path, each in stored.items() if path not in changed and changed.isdisjoint(each.homes)}
        log.debug("cache: linked files: %d hit, %d missed", len(kept), len(facts) - len(kept))
        return kept

    def save(
        self, links: Mapping[str, FileLinks], digests: dict[str, str], modules: OwnModules, names: set[str]
    ) -> None:
        entry = _Entry(modules.layout(links), modules.listings, digests, frozenset(names))
        self._store.put(_KIND, self._key, b"%s\n%s" % (codec.dumps(entry), codec.dumps_quickly(links)))
