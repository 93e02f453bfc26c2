"""Who asks for what a fallback loses, beyond the guard's own function: its callers, or the users of its class."""

import itertools
import re
from bisect import bisect_left
from collections.abc import Iterable
from typing import NamedTuple

from compatcheck.model.guards import Guard, HandlerSummary, LossLevel, Reply, Span
from compatcheck.source.guards.gates import is_about
from compatcheck.source.summaries.calls import CallGraph, CallSite, OwnFunction
from compatcheck.source.summaries.model import BodyKind, ReferenceKind

_MOST_HOPS = 3  # through functions that only pass a call on
_MOST_TESTERS = 20  # functions that are looked at for one option
_GENERAL_JOBS = 2  # elsewhere, from which on an option is a general one
_TELLING_LETTERS = 8  # of a library's name, which a class may spell without its suffix


class CallerGate(NamedTuple):
    gate: str
    path: str
    gate_at: Span | None
    partly: bool  # it switches on more than the call
    is_only_way: bool  # every caller has this gate


def reply_is_read(function: OwnFunction, summary: HandlerSummary, calls: CallGraph) -> bool:
    """Whether a caller learns from the result that the function fell back."""
    if sites := calls.callers(function):
        return any(site.reference.kind is ReferenceKind.CALL for site in sites)
    # One that is only listed somewhere is run for its effect, and so is one that patches.
    is_for_effect = bool(function.summary.mentioned_at) or summary.work.level is LossLevel.PATCH
    return not (summary.reply is Reply.VERDICT and is_for_effect)


def gate_of_caller(function: OwnFunction, names: Iterable[str], calls: CallGraph, hops: int = 0) -> CallerGate | None:
    """An option that asks for a call of the function, and for nothing else. `names` say what the function is about."""
    sites, names = calls.callers(function), [*names]
    gates = [_gate_at(site, names, calls, hops) for site in sites]
    found = next(filter(None, gates), None)
    is_only_way = all(each and found and each.gate == found.gate and each.is_only_way for each in gates)
    return found._replace(is_only_way=is_only_way) if found else None


def _gate_at(site: CallSite, names: list[str], calls: CallGraph, hops: int) -> CallerGate | None:
    caller, reference = site
    if reference.kind is ReferenceKind.CALL and caller.summary.speaks:
        return None  # it may look at the result, and complain
    for depth, gated in enumerate(caller.summary.gates_at(reference.at)):
        is_for_call = gated.is_single and depth == 0 and not is_general(gated.gate, caller, reference.at[0])
        if is_about(gated.gate, names) or (is_for_call and not is_main_job_elsewhere(gated.gate, caller, calls)):
            return CallerGate(gated.gate, caller.path, gated.gate_at, not is_for_call, True)
    is_relay = caller.summary.is_single and caller.summary.kind is BodyKind.FUNCTION and hops < _MOST_HOPS
    return gate_of_caller(caller, names, calls, hops + 1) if is_relay else None


def is_general(gate: str, function: OwnFunction, line: int, tested_at: Span | None = None) -> bool:
    """Whether a function tests an option for other work than that on `line`, with no further condition."""
    others = (gated for gated in function.summary.gates if gated.gate_at != tested_at)
    ranges = [gated for gated in others if gated.gate == gate and not gated.is_joined]
    is_function = function.summary.kind is BodyKind.FUNCTION
    return is_function and any(not gated.first[0] <= line <= gated.last[0] for gated in ranges)


def other_jobs(gate: str, function: OwnFunction, calls: CallGraph) -> int:
    """In how many other functions an option switches on work that needs no guard, up to `_GENERAL_JOBS`."""
    others = (
        each
        for each in calls.testers(gate)[:_MOST_TESTERS]
        if (each.path, each.summary.first) != (function.path, function.summary.first)
    )
    jobs = (other for other in others if _has_job(gate, other, calls))
    return len(list(itertools.islice(jobs, _GENERAL_JOBS)))


def _has_job(gate: str, function: OwnFunction, calls: CallGraph) -> bool:
    ranges = [each for each in function.summary.gates if each.gate == gate and not each.is_joined]
    if not ranges or (function.summary.speaks and all(each.is_single for each in ranges)):
        return False  # it may only validate the option
    guards = calls.codebase.facts[function.path].guards
    places = (bisect_left(guards, each.first, key=lambda guard: guard.site.id) for each in ranges)
    return any(at == len(guards) or guards[at].site.id > each.last for at, each in zip(places, ranges, strict=True))


def is_main_job_elsewhere(gate: str, function: OwnFunction, calls: CallGraph) -> bool:
    """An environment variable is made for one purpose, wherever it is tested."""
    return not gate.isupper() and other_jobs(gate, function, calls) == _GENERAL_JOBS


def requester(guard: Guard, home: OwnFunction, felt: OwnFunction | None, calls: CallGraph) -> str | None:
    """The public class or function that is named after the library, and can't do its job without it.

    `home` holds the guard, and `felt` the code that its flag skips.
    """
    *outer, name = (felt or home).summary.name.split(".")
    summary = guard.summary
    if not outer:
        if felt or not summary.is_whole or summary.work.level < LossLevel.WORK or not _is_named_for(name, guard):
            return None
        # The project's own calls may be there only in case the library is installed.
        return None if home.summary.mentioned_at or home.summary.is_decorated or calls.callers(home) else name
    if not _is_named_for(outer[-1], guard):
        return None
    if home.summary.name == ".".join([*outer, "__init__"]) and (felt or summary.work.level >= LossLevel.WORK):
        return outer[-1]
    # Elsewhere, the code may only be there in case the library is. Not so where the file refuses to load without it.
    insisting = (each for each in calls.codebase.facts[home.path].guards if each.summary.loud and not each.site.scope)
    is_present = any(set(each.libraries) >= set(guard.libraries) for each in insisting)
    return outer[-1] if is_present and not name.startswith("_") and (felt or summary.ends_early) else None


def class_in_need(guard: Guard, idle: OwnFunction, calls: CallGraph) -> str | None:
    """The public class that is named after the library, if `idle` is its method, or a helper of only such classes."""
    users = [idle] if "." in idle.summary.name else [site.caller for site in calls.callers(idle)]
    # A class of static methods and class methods only groups functions, and nobody chooses it.
    classes = ["" if user.summary.is_decorated else user.summary.name.rpartition(".")[0] for user in users]
    return classes[0] if classes and all(name and _is_named_for(name, guard) for name in classes) else None


def _is_named_for(name: str, guard: Guard) -> bool:
    letters = [re.sub(r"[\W_]", "", each).lower() for each in (name, *guard.libraries)]
    return not name.startswith("_") and any(
        len(each) > 2 and each[:_TELLING_LETTERS] in letters[0] for each in letters[1:]
    )
