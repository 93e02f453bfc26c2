"""Takes summaries from the live surface. What it records is first compared with the surface's own answer."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from compatcheck.evaluate import Class, Either, Module, Unknown, Value, import_module, may_be_missing
from compatcheck.model.queries import (
    INTERNAL_ERROR,
    NO_SIGNATURE,
    RESULT,
    Answer,
    CallShape,
    Query,
    Step,
    Verdict,
    parse_check,
)
from compatcheck.surface.objects import access, protocols, results, variables
from compatcheck.surface.steps import related
from compatcheck.surface.subjects import UNTYPED, Callee, ClassOf, SuperOf, Typed
from compatcheck.surface.summaries.answers import absent_name, answer_to_call, steps_of
from compatcheck.surface.summaries.calls import UNUSED_NAME, layers_of
from compatcheck.surface.summaries.model import CallSummary, ClosedNames, MemberSummary, ModuleSummary, ObjectSummary
from compatcheck.surface.summaries.names import ObjectNames, names_of
from compatcheck.surface.surface import Surface

_Steps = tuple[str, ...]


class _Found(NamedTuple):
    subject: Value
    is_exact: bool  # no value on the way may be of a subclass, or have been replaced


_NOT_FOUND = _Found(UNTYPED, False)


class Summariser(Surface):
    """A surface that can also be summarised."""

    def summaries(self, queries: Iterable[Query]) -> dict[str, ModuleSummary]:
        """Those of the modules that the queries go through, each with the objects that they reach from it."""
        wanted: dict[str, set[_Steps]] = defaultdict(set)
        for query in queries:
            steps = tuple(step for _, step in steps_of(query))
            wanted[query.module].add((*steps[:-1], CallShape(0).step) if query.call else steps)
            package = query.module
            while package := package.rpartition(".")[0]:
                wanted[package].add(())
        summaries = {}
        while wanted:
            module = min(wanted)  # a package comes first, as it hands paths on to its submodules
            if summary := self._of_module(module, wanted.pop(module), wanted):
                summaries[module] = summary
        return summaries

    def _of_module(self, module: str, paths: set[_Steps], wanted: dict[str, set[_Steps]]) -> ModuleSummary | None:
        imported = self.ask(Query(module))
        if imported.verdict is not Verdict.PRESENT:
            return None if imported == INTERNAL_ERROR else ModuleSummary(imported=imported)
        live, children = self._library.machine.modules.get(module), self.children(module)
        summary = ModuleSummary(
            self._library.site.owner_of(live.path) if live else "",
            imported,
            submodules=children.files if children else None,
            other_submodules=children.others if children else (),
        )
        keys: dict[object, str] = {}
        self._add(summary, Query(module), keys, {path[0][1:] for path in paths if path and path[0][0] == "."})
        for path in sorted(paths):
            key, query = "", Query(module)
            for position, step in enumerate(path):
                if (step[0] == "(" and step != RESULT) or parse_check(step):
                    break
                owner = summary.objects.get(key)
                member = owner.members.get(step[1:]) if owner else None
                if step[0] == "." and (member is None or member.reason):
                    break
                if member and member.module:
                    wanted[member.module].add(path[position + 1 :])
                    break
                query = query._replace(steps=(*key.split(), step))
                key = self._add(summary, query, keys, set())
        return summary

    def _add(self, summary: ModuleSummary, query: Query, keys: dict[object, str], used: set[str]) -> str:
        """Summarise what a query leads to, if that has names, and return its key."""
        key = " ".join(query.steps)
        if key in summary.objects or key in summary.aliases:
            return summary.aliases.get(key, key)
        found: _Found | None = self._isolated(lambda: self._find(query))
        if found is None or not isinstance(found.subject, (Module, Class, Typed, ClassOf, SuperOf)):
            return key
        if query.steps and type(found.subject) is Module:
            return key  # such as another library, which this one has imported
        if keys.setdefault(found, key) != key:
            return summary.aliases.setdefault(key, keys[found])
        names: ObjectNames | None = self._isolated(lambda: names_of(self._library, found.subject))
        if names is None:
            return key
        members = {
            name: member
            for name in sorted(filter(str.isidentifier, names.described | names.listed | used))
            if (member := self._member(summary, query, name, name in names.described or name in used))
        }
        closed = self._closed(query, names, members) if found.is_exact else None
        call = self._call(summary, query)[0] if isinstance(found.subject, ClassOf) else None
        summary.objects[key] = ObjectSummary(members, closed, call)
        if type(found.subject) is Class:
            self._add(summary, query._replace(steps=(*query.steps, RESULT)), keys, set())
        return key

    def _find(self, query: Query) -> _Found | None:
        library, is_exact = self._library, True
        subject = access.subject_of(library, import_module(library.machine, query.module))
        for step in query.steps:
            if step[0] == ".":
                value = access.attribute_of(library, subject, step[1:])
                is_exact &= may_be_missing(value) or not variables.may_be_replaced(library, subject, step[1:], value)
            elif step == RESULT:
                value = results.result_of(library, subject)
            elif step in (Step.INSTANCE, Step.SUBCLASS, Step.MIXED, Step.SUPER):
                value = related(library, subject, Step(step))
            else:
                value = protocols.taken_from(library, subject, step)
            if may_be_missing(value) or type(subject := access.subject_of(library, value)) is Either:
                return None
            if isinstance(subject, Typed):
                is_exact &= bool(subject.is_exact or subject.derived) and not subject.is_inferred
        return _Found(subject, is_exact)

    def _member(self, summary: ModuleSummary, owner: Query, name: str, is_described: bool) -> MemberSummary | None:
        query = owner._replace(steps=(*owner.steps, f".{name}"))
        answer, patches = self.ask(query), summary.imported.patches
        if answer.failure or answer == INTERNAL_ERROR:
            return None
        own = [replace(one, step=0) for one in answer.deprecations if one.step == len(owner.steps)]
        if not owner.steps:
            imported = self.ask(Query(owner.module, name))
            warned = [replace(one, step=0) for one in imported.deprecations]
            if (imported.verdict, imported.reason, warned) != (answer.verdict, answer.reason, own):
                return None
            patches = imported.patches
        member = MemberSummary(
            reason=answer.reason,
            deprecation=next(iter(own), None),
            patches=None if patches == summary.imported.patches else patches,
        )
        if answer.reason or not is_described:
            return member
        call, subject = self._call(summary, query)
        if type(subject) is Module:
            is_below = subject.name.startswith(f"{owner.module}.") and bool(subject.path) and not owner.steps
            return replace(member, module=subject.name if is_below and self._is_same(query, subject.name) else "")
        if type(subject) is Unknown:
            probes = (query._replace(steps=(*query.steps, step)) for step in (f".{UNUSED_NAME}", CallShape(0).step))
            reasons = [self.ask(probe).reason for probe in probes]
            is_constant = reasons == [subject.reason, f"{NO_SIGNATURE}: {subject.reason}"]
            return replace(member, unfollowed=subject.reason if is_constant else "")
        is_untyped = isinstance(subject, Callee) and self._isolated(
            lambda: results.result_of(self._library, subject) is UNTYPED
        )
        return replace(member, call=call, is_untyped=bool(is_untyped))

    def _is_same(self, query: Query, module: str) -> bool:
        """Whether an absence from the module rests on the same data, if it is reached by this query or imported."""
        probes = (one._replace(steps=(*one.steps, f".{UNUSED_NAME}")) for one in (query, Query(module)))
        return len({failure and failure.reads for failure in (self.ask(probe).failure for probe in probes)}) == 1

    def _call(self, summary: ModuleSummary, query: Query) -> tuple[CallSummary | None, Value]:
        """What calling the end of a query does, and what is called."""

        def describe() -> tuple[_Found, CallSummary | None]:
            found = self._find(query) or _NOT_FOUND
            return found, layers_of(self._library, found.subject)

        found, call = self._isolated(describe) or (_NOT_FOUND, None)
        if call is None or (call.reason and not isinstance(found.subject, (Callee, Class, ClassOf))):
            return None, found.subject

        def live(shape: CallShape) -> tuple[Query, Answer]:
            answer = self.ask(called := query._replace(steps=(*query.steps, shape.step)))
            own = tuple(one for one in answer.deprecations if one.step == len(query.steps))
            return called, replace(answer, deprecations=own)

        tried = [live(CallShape(0, (), True, True))]
        if (warned := tried[0][1].deprecations) and warned != (
            answer_to_call(call, tried[0][0], "") or tried[0][1]
        ).deprecations:
            call = replace(call, deprecation=replace(warned[0], step=0))
        if found.is_exact and call.layers:
            tried += map(live, (CallShape(0, (UNUSED_NAME,)), CallShape(1), CallShape(99)))
        if failure := next((answer.failure for _, answer in tried if answer.failure), None):
            distribution = "" if failure.distribution == summary.distribution else failure.distribution
            call = replace(call, owner=failure.owner, distribution=distribution)
        agrees = all(answer_to_call(call, asked, summary.distribution) in (None, answer) for asked, answer in tried)
        return call if agrees else None, found.subject

    def _closed(self, owner: Query, names: ObjectNames, members: dict[str, MemberSummary]) -> ClosedNames | None:
        probes = [owner._replace(steps=(*owner.steps, f".{UNUSED_NAME}"))]
        probes += [] if owner.steps else [Query(owner.module, UNUSED_NAME)]
        answers = [] if names.undecided is None else [replace(self.ask(probe), deprecations=()) for probe in probes]
        if not answers or (failure := answers[0].failure) is None:
            return None
        undecided = (names.undecided or set()) | names.described
        closed = ClosedNames(
            failure.owner,
            failure.distribution,
            tuple(name for name in dict.fromkeys(names.offers) if name[0] != "_"),
            tuple(sorted(name for name in undecided - members.keys() if not name.startswith("_"))),
            failure.reads,
        )
        expected = [absent_name(closed, probe, len(probe.steps) - 1) for probe in probes]
        return closed if expected == answers else None
