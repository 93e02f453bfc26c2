"""Keeps each file's linked uses of objects, so that an edit links only the files that it can affect."""

import logging
from collections.abc import Mapping
from pathlib import PurePosixPath

from compatcheck.cache.keys import code_key
from compatcheck.source.facts import FileFacts
from compatcheck.source.project.hierarchy import OwnHierarchy
from compatcheck.source.project.interfaces import changed_names
from compatcheck.source.project.linked_values import ClassId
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
    modules: frozenset[str]  # the name of every module that it looked for


class StoredLinks:
    """One entry for each project, from the last run that linked all its files."""

    def __init__(self, root: str, reading: Reading) -> None:
        self._store, self._key, self._facts_of = reading.store, codec.digest(root, code_key()), reading.facts_of

    def load(
        self, facts: Mapping[str, FileFacts], digests: Mapping[str, str], modules: OwnModules, classes: OwnHierarchy
    ) -> dict[str, FileLinks] | None:
        """The links that still hold, by path. None where all files must be linked."""
        head, _, body = (self._store.get(_KIND, self._key) or b"").partition(b"\n")
        entry = codec.loads(_Entry, head) if head else None
        if entry is None or not entry.digests.keys() <= facts.keys() or entry.layout != modules.layout(entry.digests):
            return None
        changed = {path for path in facts if digests[path] != entry.digests.get(path)}
        added = changed - entry.digests.keys()
        listed = {name for folder, names in entry.listings.items() for name in names ^ modules.listing(folder)}
        if len(changed) > MOST_CHANGED or any(_may_be_imported(name, entry) for name in listed | added):
            return None
        if any(_reaches_out(path, facts[path], classes) for path in added):
            return None
        for path in changed - added:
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
        self,
        links: Mapping[str, FileLinks],
        facts: Mapping[str, FileFacts],
        digests: dict[str, str],
        modules: OwnModules,
        names: set[str],
    ) -> None:
        imported = {each.module.partition(".")[0] for file in facts.values() for each in file.imports}
        sought = frozenset(modules.sought | imported)
        entry = _Entry(modules.layout(links), modules.listings, digests, frozenset(names), sought)
        self._store.put(_KIND, self._key, b"%s\n%s" % (codec.dumps(entry), codec.dumps_quickly(links)))


def _may_be_imported(path: str, entry: _Entry) -> bool:
    name = PurePosixPath(path).stem
    return name in entry.modules or name == "__init__"


def _reaches_out(path: str, file: FileFacts, classes: OwnHierarchy) -> bool:
    """Fixtures and subclasses matter to files that don't import them."""
    own = (ClassId(path, number) for number in range(len(file.objects.classes)))
    bases = (base for each in own for base in classes.order(each) if isinstance(base, ClassId))
    return bool(file.objects.fixtures) or any(base.path != path for base in bases)
