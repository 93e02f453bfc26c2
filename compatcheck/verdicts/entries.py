"""How the project gets to one of its own modules, where every way in has a guard or a condition."""

from compatcheck.lookup.providers import VersionView
from compatcheck.model.evidence import Handling
from compatcheck.model.queries import Failure
from compatcheck.source.project.codebase import Codebase
from compatcheck.source.project.own_imports import OwnImport
from compatcheck.support.records import Record
from compatcheck.verdicts.handlers import Catch, catch_of
from compatcheck.verdicts.reachability import Reachability, Reached


class Entries(Record, frozen=True):
    """`reached` is about the ways in that have no guard; `guarded` lists the others."""

    reached: Reached
    guarded: tuple[tuple[OwnImport, Catch], ...] = ()


def entries_to(
    path: str, failure: Failure | None, view: VersionView | None, codebase: Codebase, reachability: Reachability
) -> Entries:
    """Follow the imports of `path` outwards. `failure` is what importing it raises, if anything."""
    guarded, best, closed = [], Reached.NO, False
    pending, seen = [path], {path}
    while pending:
        importers = _outside_importers(pending.pop(), codebase)
        if not importers:
            return Entries(Reached.YES)
        for importer in importers:
            context, reached = (
                reachability.context(importer.path, importer),
                reachability.of(importer.path, importer, view),
            )
            catch = catch_of(codebase.facts[importer.path], context, failure) if failure else Catch(Handling.UNGUARDED)
            if reached is not Reached.YES:
                best, closed = max(best, reached), True
            elif catch.handling is not Handling.UNGUARDED:
                guarded.append((importer, catch))
            elif not context.import_time:
                return Entries(Reached.YES)
            elif importer.path not in seen:
                seen.add(importer.path)
                pending.append(importer.path)
    # With no way in but a cycle, the modules are imported from outside the project.
    return Entries(best, tuple(guarded)) if guarded or closed else Entries(Reached.YES)


def _outside_importers(path: str, codebase: Codebase) -> list[OwnImport]:
    """A package's own modules run only after its `__init__.py`, so they are no way in to it."""
    folder = path.removesuffix("__init__.py")
    return [i for i in codebase.importers_of(path) if folder == path or not i.path.startswith(folder)]
