"""Names that the project, or something that it imports, adds to a library at run time."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import dropwhile

from compatcheck.lookup.import_names import prefixes
from compatcheck.model.queries import RESULT, Answer, Failure, FailureKind, Query, Step, unknown
from compatcheck.source.facts import TemporaryPatch, Use
from compatcheck.source.objects.model import UseKind
from compatcheck.source.project.codebase import Codebase
from compatcheck.source.project.suppliers import is_class_name, library_of
from compatcheck.source.project.temporary_patches import PatchExtents

_DECIDE_A_CALL = ("__init__", "__new__", "__call__", "__code__", "__defaults__", "__kwdefaults__")
_REJECTING_METHOD = re.compile(r"(\w+\.\w+)\(\)")  # as CPython's message starts


class LastingPatches:
    """Whether a patch runs before a use can't be told, so it turns absent into unknown."""

    def __init__(self) -> None:
        self._patchers: dict[str, str] = {}
        self._assigned: set[str] = set()  # by the project
        self._replaced: set[str] = set()
        self._class_members: dict[str, str] = {}  # what the project assigns on any class, by its last name
        self._linked: Callable[[str], Iterable[str]] = lambda _: ()

    def add_from_project(self, codebase: Codebase) -> None:
        names, replaced = codebase.patches, codebase.replacements
        self._class_members |= {name.rpartition(".")[2]: name for name in sorted(names) if _is_class_member(name)}
        self._assigned.update(spelling for name in names for spelling in _spellings(name.replace(RESULT, "")))
        self._replaced.update(spelling for name in replaced for spelling in _spellings(name))
        self._linked = codebase.suppliers.patches_of

    def _is_assigned(self, name: str) -> bool:
        """Owners that only linking can name are looked up by need, since few names are ever asked for."""
        if name in self._assigned or name in self._replaced:
            return name in self._assigned
        return any(name in _spellings(each) for each in self._linked(name.rpartition(".")[2]))

    def add_from_import(self, module: str, names: Iterable[str]) -> None:
        for name in names:
            self._patchers.setdefault(name, f"importing `{module}`")

    def applied_to(self, answer: Answer, query: Query) -> Answer:
        failure = answer.failure
        if failure is None:
            return answer
        for name in _cures(failure, query):
            is_missing = failure.kind is not FailureKind.CALL and _is_same(name, query.up_to(failure.step))
            is_assigned = self._is_assigned(name) and not (is_missing and failure.kind is FailureKind.PATCH)
            if is_assigned or (name in self._replaced and not is_missing):
                return unknown(f"the project {_change(name)} at run time")
            if name in self._patchers:
                return unknown(f"{self._patchers[name]} {_change(name)} at run time")
        if failure.kind is FailureKind.ATTRIBUTE and is_class_name(failure.owner):
            # Which classes derive from the patched one isn't known here.
            inherited = self._class_members.get(failure.missing.rpartition(".")[2])
            return unknown(f"the project sets `{inherited}` at run time") if inherited else answer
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
    elif failure.kind is FailureKind.CALL:
        names += [f"{names[-1]}.{method}" for method in _DECIDE_A_CALL]
        if method := _REJECTING_METHOD.match(failure.message):  # which may be inherited
            names.append(f"{library_of(failure.owner)}.{method[1]}")
    yield from failure.reads
    for name in names:
        yield from _spellings(name)
        yield from prefixes(name)[1:-1]
        if failure.kind is not FailureKind.CALL:
            yield from _spellings(f"{name.rpartition('.')[0]}.*")


def _is_class_member(name: str) -> bool:
    return is_class_name(name.rpartition(".")[0])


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
