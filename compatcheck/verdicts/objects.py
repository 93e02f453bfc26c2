"""An object's member is absent only if each class that it may have lacks it, and the project doesn't supply it."""

from collections.abc import Iterator, Sequence

from compatcheck.lookup.providers import VersionView, undeclared_requirement
from compatcheck.lookup.requests import Search
from compatcheck.model.evidence import Role
from compatcheck.model.queries import (
    PRESENT,
    RESULT,
    Answer,
    Failure,
    FailureKind,
    Query,
    Step,
    Verdict,
    unknown,
)
from compatcheck.source.facts import Use
from compatcheck.source.objects.model import ANY_MEMBER, UseKind
from compatcheck.source.project.codebase import Codebase
from compatcheck.source.project.object_uses import Inference
from compatcheck.source.project.suppliers import is_class_name, library_of
from compatcheck.verdicts.lookups import Lookup, Lookups

_BUILT_IN_MEMBERS = frozenset(name for kind in (dict, list, set, str, bytes, type) for name in dir(kind))
_DERIVING = (Step.SUBCLASS, Step.MIXED)


class ObjectVerdicts:
    def __init__(self, codebase: Codebase, lookups: Lookups) -> None:
        self._codebase, self._lookups, self._suppliers = codebase, lookups, codebase.suppliers

    def answer(self, path: str, use: Use, lookup: Lookup, view: VersionView | None) -> Answer:
        answer = self._lookups.answer(lookup, view)
        failure, inference = answer.failure or answer.provisional, self._codebase.inference(path, use)
        if failure is None or (inference is None and failure.step < use.first_step):
            return answer
        if reason := next(filter(None, self._supplied(path, lookup.query, failure, view)), ""):
            return unknown(reason)
        if inference and (doubt := self._doubt(path, use, lookup.query, failure, inference, view)):
            return doubt
        if inference and inference.confirmation:
            return self._ask(path, inference.confirmation, view)
        if _suggests_another_type(failure):
            answer = unknown("a built-in type has this member, so the annotation may be wrong")
        elif _is_of_any_subclass(failure) and self._suppliers.defines(failure.missing.rpartition(".")[2]):
            answer = unknown("a class of the project has this member, and its objects may be passed for the library's")
        return answer if answer.failure else self._confirmed(answer, failure, lookup, view)

    def _supplied(self, path: str, query: Query, failure: Failure, view: VersionView | None) -> Iterator[str]:
        """The reasons for which the project may have changed a member on the way to the failure."""
        suppliers, library, steps = self._suppliers, library_of(query.module), query.steps
        if failure.kind is FailureKind.PATCH and suppliers.reads(query.api.rpartition(".")[2]):
            yield "the project reads it"
        yield suppliers.setter_call(failure.setters, failure.missing.rpartition(".")[2])
        first, libraries = _first_object(query, failure), (library, library_of(failure.owner))
        made_by = steps[first] if 0 <= first < len(steps) else ""
        for position in range(first + 1, failure.step + 1):
            if steps[position][0] != ".":
                continue
            name, is_missing = steps[position][1:], position == failure.step
            yield suppliers.assignment(name, library) if is_missing else suppliers.replacement(name, path, libraries)
            if is_missing and (made_by != RESULT or any(step[0] in "<[" for step in steps)):
                yield suppliers.test(name)
            classes = suppliers.subclasses(name)
            is_derived = made_by in _DERIVING and all(
                step in (RESULT, Step.SUPER) for step in steps[first + 1 : position]
            )
            if is_derived:
                classes = {bases: own for bases, own in classes.items() if not bases}  # linking searched the others
            elif position == first + 1 and made_by == RESULT and is_class_name(query.up_to(first - 1).api):
                continue
            elif is_missing:
                classes = classes | suppliers.open_subclasses(library, "__getattr__")
            else:
                classes = {bases: own for bases, own in classes.items() if library in map(library_of, bases)}
            shared = [each for each in failure.offers if each.isidentifier()][-2:] if is_missing else [name]
            for bases, own in classes.items():
                if not bases or not all(self._lacks_any(path, base, shared, view) for base in bases):
                    yield f"the object may be of the project's class `{own}`, which has `{name}`"
            for bases, own in (
                suppliers.open_subclasses(library, ANY_MEMBER).items() if is_missing and not is_derived else ()
            ):
                if any(self._has_all(path, base, shared, view) for base in bases):
                    yield f"the object may be of the project's class `{own}`, which sets attributes by computed names"

    def _has_all(self, path: str, base: str, names: Sequence[str], view: VersionView | None) -> bool:
        return all(self._ask(path, f"{base} {Step.SUBCLASS} {RESULT} .{name}", view).exists for name in names)

    def _lacks_any(self, path: str, base: str, names: Sequence[str], view: VersionView | None) -> bool:
        """If so, it doesn't derive from the class that has them all."""
        answers = (self._ask(path, f"{base} {Step.SUBCLASS} {RESULT} .{name}", view) for name in names)
        return any(answer.failure and answer.failure.kind is FailureKind.ATTRIBUTE for answer in answers)

    def _doubt(
        self, path: str, use: Use, query: Query, failure: Failure, inference: Inference, view: VersionView | None
    ) -> Answer | None:
        if inference.kind is UseKind.IMPORT_PATH:
            return None if failure.kind is FailureKind.NAME else unknown("it may be no import path")
        if failure.step < use.first_step or failure.kind is FailureKind.BROKEN:
            return unknown(f"its value comes from `{failure.missing}`, which fails or exists only for type checkers")
        if reason := next(filter(None, (self._suppliers.replacement(name, path) for name in inference.holders)), ""):
            return unknown(reason)
        if failure.kind is FailureKind.ATTRIBUTE and query.steps[failure.step - 1] == Step.SUPER:
            name, scope = query.steps[failure.step], self._codebase.facts[path].contexts[use.context].scope
            if scope.endswith(name) and self._suppliers.is_uncalled(name[1:]):
                return unknown("it is absent, but nothing calls the override that uses it")
        if any(self._ask(path, text, view).verdict is not Verdict.ABSENT for text in inference.descriptors):
            return unknown("a class body assigns its value, which may be a descriptor")
        for text, first_step in inference.alternatives:
            other, steps = self._ask(path, text, view), Query.parse(text).steps
            if other.verdict is Verdict.PRESENT:
                return PRESENT
            remaining = len(query.steps) - failure.step
            if other.failure is None or not first_step <= other.failure.step <= len(steps) - remaining:
                return unknown(other.reason or "it may be of several classes, which fail in different ways")
            if reason := self._suppliers.setter_call(other.failure.setters, other.failure.missing.rpartition(".")[2]):
                return unknown(reason)
        return None

    def _ask(self, path: str, text: str, view: VersionView | None) -> Answer:
        return self._lookups.answer(self._lookups.extra(path, text), view)

    def _confirmed(self, answer: Answer, failure: Failure, lookup: Lookup, view: VersionView | None) -> Answer:
        """A provisional failure is proven if another release has the member."""
        view = view if view and lookup.provider.offers(view) else lookup.provider.views[0]
        proven = self._lookups.patched(Answer(Verdict.ABSENT, failure=failure), lookup.query)
        if view.checked.role is not Role.RUNS or proven.failure is None:
            return answer
        requirement = view.requirement or undeclared_requirement(view.checked.distribution)
        text = lookup.query.up_to(failure.step).text if failure.kind is FailureKind.PATCH else lookup.text
        search = Search(view.wheels.request, requirement, view.checked.version, None)
        nearest = self._lookups.query_cache.nearest(search, [text]).get(text)
        return proven if nearest and nearest.version else answer


def _suggests_another_type(failure: Failure) -> bool:
    """Working code often annotates a dict, a list or a class with what it holds or makes."""
    return _is_of_any_subclass(failure) and failure.missing.rpartition(".")[2] in _BUILT_IN_MEMBERS


def _is_of_any_subclass(failure: Failure) -> bool:
    return failure.kind is FailureKind.ATTRIBUTE and bool(failure.overridable)


def _first_object(query: Query, failure: Failure) -> int:
    """The position of the first step that gives an instance, and not a module, a class or a function."""
    for position, step in enumerate(query.steps[: failure.step + 1]):
        if step == RESULT or (step[0] in "<[" and step != Step.INFERRED and position < failure.step):
            return position
    # A module may hold an instance too. Then the class that lacks the member has another name than the code uses.
    holder = query.up_to(failure.step - 1).api if failure.step >= 0 else ""
    is_instance = failure.kind is FailureKind.ATTRIBUTE and is_class_name(failure.owner) and not is_class_name(holder)
    return failure.step - 1 if is_instance else len(query.steps)
