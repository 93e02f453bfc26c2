"""Names that the project, or something that it imports, adds to a library at run time."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import dropwhile

from compatcheck.lookup.import_names import prefixes
from compatcheck.model.queries import RESULT, Answer, Failure, FailureKind, Query, Step, unknown
from compatcheck.source.facts import TemporaryPatch, Use
from compatcheck.source.objects.model import UseKind
from compatcheck.source.project.codebase import Codebase
from compatcheck.source.project.temporary_patches import PatchExtents


class LastingPatches:
    """Whether a patch runs before a use can't be told, so it turns absent into unknown."""

    def __init__(self) -> None:
        self._patchers: dict[str, str] = {}
        self._assigned: set[str] = set()  # by the project
        self._replaced: set[str] = set()

    def add_from_project(self, names: Iterable[str], replaced: Iterable[str]) -> None:
        self._assigned.update(spelling for name in names for spelling in _spellings(name.replace(RESULT, "")))
        self._replaced.update(spelling for name in replaced for spelling in _spellings(name))

    def add_from_import(self, module: str, names: Iterable[str]) -> None:
        for name in names:
            self._patchers.setdefault(name, f"importing `{module}`")

    def applied_to(self, answer: Answer, query: Query) -> Answer:
        failure = answer.failure
        if failure is None:
            return answer
        for name in _cures(failure, query):
            is_missing = failure.kind is not FailureKind.CALL and _is_same(name, query.up_to(failure.step))
            is_assigned = name in self._assigned and not (is_missing and failure.kind is FailureKind.PATCH)
            if is_assigned or (name in self._replaced and not is_missing):
                return unknown(f"the project {_change(name)} at run time")
            if name in self._patchers:
                return unknown(f"{self._patchers[name]} {_change(name)} at run time")
        return answer


class TemporaryPatches:
    """Such a patch turns absent into unknown only where it may be on."""

    def __init__(self, codebase: Codebase) -> None:
        self._codebase = codebase
        self._extents = PatchExtents(codebase)
        self._by_name: dict[str, list[tuple[str, TemporaryPatch]]] = defaultdict(list)
        for path, patch in codebase.temporary_patches():
            names = [spelling for name in patch.names for spelling in _spellings(name)]
            for name in (*names, *(f".{attribute}" for attribute in patch.attributes)):
                self._by_name[name].append((path, patch))

    def applied_to(self, answer: Answer, query: Query, path: str, use: Use) -> Answer:
        if answer.failure is None or not self._by_name:
            return answer
        inference = self._codebase.inference(path, use)
        is_target = inference is not None and inference.kind is UseKind.MOCK_TARGET
        members = [*dropwhile(lambda step: step[0] == "." or step == Step.INFERRED, query.steps)]
        members += ("." + name.rpartition(".")[2] for name in inference.holders) if inference else ()
        for name in (*_cures(answer.failure, query), *members):
            for home, patch in self._by_name.get(name, ()):
                if is_target and not patch.creates and _is_same(name, query):
                    continue  # it fails for the same reason
                if self._extents.covers(home, patch, path, use):
                    return unknown(f"{home} patches `{name.lstrip('.')}`, and that may be in effect here")
        return answer


def _cures(failure: Failure, query: Query) -> Iterator[str]:
    """The patches that could make the query work: of the missing name, or of anything on the way to it."""
    if failure.kind is FailureKind.BROKEN:
        names = [failure.missing]
    else:
        names = [failure.missing, query.up_to(failure.step).api.replace(RESULT, "")]
    if failure.owner and failure.kind is not FailureKind.CALL:
        names.append(f"{failure.owner}.{failure.missing.rpartition('.')[2]}")
    yield from failure.reads
    for name in names:
        yield from _spellings(name)
        yield from prefixes(name)[1:-1]
        if failure.kind is not FailureKind.CALL:
            yield from _spellings(f"{name.rpartition('.')[0]}.*")


def _is_same(patched: str, query: Query) -> bool:
    return patched.rpartition(".")[2] == query.api.rpartition(".")[2]


def _change(name: str) -> str:
    return f"adds to `{name.removesuffix('[]')}`" if name.endswith("[]") else f"sets `{name}`"


def _spellings(name: str) -> list[str]:
    """A class has many import paths, so its member is also known by the library and the class's own name."""
    parts = name.split(".")
    if len(parts) > 3 and parts[-2].lstrip("_")[:1].isupper():
        return [name, ".".join([parts[0], *parts[-2:]])]
    return [name]
