"""Answers a query from summaries, as `Surface.ask` would. None means that they don't suffice."""

import re
from collections.abc import Mapping
from dataclasses import replace
from fnmatch import fnmatchcase

from compatcheck.model.queries import (
    AT_IMPORT,
    NO_SIGNATURE,
    PRESENT,
    RESULT,
    Answer,
    CallShape,
    Deprecation,
    Failure,
    FailureKind,
    Query,
    Step,
    Verdict,
    unknown,
)
from compatcheck.surface.calls.arguments import Rejection, Signature, bind, bound_parameters
from compatcheck.surface.modules.children import Children, absent_child
from compatcheck.surface.spelling import closest
from compatcheck.surface.summaries.model import CallSummary, ClosedNames, MemberSummary, ModuleSummary
from compatcheck.surface.summaries.signature_text import parse_signature

UNTYPED_RESULT = unknown("the type of this value is not declared")
_BASES = ("Exception", "BaseException")
_HAS_OWN_RULES = re.compile(r"_|.*_C_?API$")  # Python or compiled code may supply such a name


def answer_from(summaries: Mapping[str, ModuleSummary], query: Query) -> Answer | None:
    """An absence still has to pass the veto."""
    summary = summaries.get(query.module)
    if summary is None:
        return _absent_submodule(summaries, query)
    if summary.imported.verdict is not Verdict.PRESENT:
        return summary.imported if summary.imported.failure else None
    if query.name in (None, "*") and not query.steps:
        return summary.imported
    deprecations: list[Deprecation] = []
    found = _follow(summaries, query, deprecations)
    return replace(found, deprecations=(*deprecations, *found.deprecations)) if found and deprecations else found


def steps_of(query: Query) -> list[tuple[int, str]]:
    """The steps from the module, the imported name among them, each after its position."""
    imported = [(AT_IMPORT, f".{query.name}")] if query.name not in (None, "*") else []
    return [*imported, *((position, step) for position, step in enumerate(query.steps) if step != Step.INFERRED)]


def _absent_submodule(summaries: Mapping[str, ModuleSummary], query: Query) -> Answer | None:
    package = query.module
    while package := package.rpartition(".")[0]:
        if summary := summaries.get(package):
            if summary.submodules is None:
                return None
            children = Children(package, summary.distribution, summary.submodules, summary.other_submodules)
            return absent_child(children, query)
    return None


def _follow(summaries: Mapping[str, ModuleSummary], query: Query, deprecations: list[Deprecation]) -> Answer | None:
    summary, path, steps = summaries[query.module], "", steps_of(query)
    member: MemberSummary | None = None
    for index, (position, step) in enumerate(steps):
        owner, later = summary.objects.get(path), [step for _, step in steps[index + 1 :]]
        if step[0] == "(" and step != RESULT:
            call = member.call if member else owner.call if owner else None
            return answer_to_call(call, query, summary.distribution) if call else None
        if step[0] != ".":
            if step == RESULT and member and member.is_untyped and later and later[0][0] == ".":
                return UNTYPED_RESULT
            member = None
        elif owner is None:
            return None
        elif (member := owner.members.get(step[1:])) is None:
            return absent_name(owner.closed, query, position) if owner.closed else None
        else:
            deprecations += [replace(member.deprecation, step=position)] if member.deprecation else []
            if member.reason and later:
                # Calling what an instance only may have can be a provisional failure.
                return None if path and len(later) == 1 and query.call else unknown(member.reason)
            if member.unfollowed and later:
                return _on_unfollowed(member.unfollowed, later, query)
            if member.module and later and member.module in summaries:
                summary, path, member = summaries[member.module], "", None
                continue
        path = f"{path} {step}".lstrip()
        path = summary.aliases.get(path, path)
    if member is None:
        return None
    patches = summaries[query.module].imported.patches if member.patches is None else member.patches
    found = unknown(member.reason) if member.reason else PRESENT
    return found if query.steps else replace(found, patches=patches)


def _on_unfollowed(reason: str, steps: list[str], query: Query) -> Answer | None:
    if len(steps) == 1 and query.call:
        return unknown(f"{NO_SIGNATURE}: {reason}")
    return unknown(reason) if next((step for step in steps if step != RESULT), "").startswith(".") else None


def absent_name(closed: ClosedNames, query: Query, position: int) -> Answer | None:
    missing = query.up_to(position).api
    name = missing.rpartition(".")[2]
    if _HAS_OWN_RULES.match(name) or name in closed.undecided:
        return None
    if any(fnmatchcase(name, pattern) for pattern in closed.undecided if "*" in pattern):
        return None
    kind, error = (
        (FailureKind.NAME, "ImportError") if position == AT_IMPORT else (FailureKind.ATTRIBUTE, "AttributeError")
    )
    offers = closest(name, closed.offers)
    failure = Failure(kind, position, missing, (error, *_BASES), closed.distribution, closed.owner, offers=offers)
    return Answer(Verdict.ABSENT, failure=replace(failure, reads=closed.reads))


def answer_to_call(call: CallSummary, query: Query, distribution: str) -> Answer | None:
    """For a query that ends in a call. `distribution` is that of the module."""
    position, shape = len(query.steps) - 1, CallShape.parse(query.steps[-1])
    if any(keyword.startswith("_") and "__" in keyword for keyword in shape.keywords):
        return None
    found, warnings = unknown(call.reason) if call.reason else PRESENT, [call.deprecation]
    reached: list[tuple[Signature, CallShape]] = []
    rest = shape
    for depth, layer in enumerate(call.layers):
        signature = parse_signature(layer.signature)
        rest = CallShape(0, rest.keywords, True, True) if layer.only_keywords else rest
        given = rest._replace(positional=rest.positional + layer.added)
        if rejection := bind(signature, given):
            outer = [keyword for one, _ in reached for keyword in one.keywords]
            return _rejected(call, query, rejection, outer, distribution) if call.owner else None
        named = (*given.keywords, *signature.positional[: given.positional])
        if not set(layer.warns_for).isdisjoint(named):
            return None
        warnings.append(layer.deprecation)
        reached += [] if layer.is_implicit else [(signature, given)]
        extra = tuple(keyword for keyword in given.keywords if keyword not in signature.keywords)
        rest = given._replace(positional=max(given.positional - len(signature.positional), 0), keywords=extra)
        if not (extra or signature.has_more_positional) or not set(layer.handled).isdisjoint(extra):
            break
        if call.is_cut and depth == len(call.layers) - 1:
            return None
    bound, parameters = bound_parameters(reached, shape)
    deprecations = tuple(replace(warning, step=position) for warning in warnings if warning)
    return replace(found, bound=bound, parameters=parameters, deprecations=deprecations[:1])


def _rejected(call: CallSummary, query: Query, rejection: Rejection, outer: list[str], distribution: str) -> Answer:
    accepted = (keyword for keyword in (*outer, *rejection.accepted) if keyword not in ("self", "cls"))
    failure = Failure(
        FailureKind.CALL,
        len(query.steps) - 1,
        query.api,
        ("TypeError", *_BASES),
        call.distribution or distribution,
        call.owner,
        rejection.message,
        closest(rejection.keyword, accepted) if rejection.keyword else (),
        rejection.keyword,
    )
    return Answer(Verdict.ABSENT, failure=failure)
