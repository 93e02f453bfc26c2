"""Makes a guard of each call of the project's own helpers for optional imports."""

import functools

from msgspec.structs import replace

from compatcheck.model.guards import Guard, GuardForm, GuardSite, StandIn
from compatcheck.model.queries import AT_IMPORT
from compatcheck.source.facts import Use
from compatcheck.source.project.codebase import Codebase, ImportOrigin
from compatcheck.source.summaries.calls import CallGraph, OwnFunction
from compatcheck.source.summaries.model import HelperCall, ImportHelper
from compatcheck.support import codec

_MOST_HOPS = 3  # through helpers that pass the name on


def add_helper_guards(codebase: Codebase) -> None:
    """Extends the facts of each calling file with the guard, and with a use of the module that it names."""
    calls = CallGraph(codebase)
    find = functools.cache(calls.at_module_level)
    for path, facts in codebase.facts.items():
        uses, contexts, guards = list[Use](), list(facts.contexts), list[Guard]()
        for call in codec.loads(list[HelperCall], facts.helper_calls.encode()) if facts.helper_calls != "[]" else ():
            function = find(path, call.callee)
            helper = _helper_of(function, calls) if function else None
            if function and helper and codebase.origin(path, call.module) is ImportOrigin.LIBRARY:
                position, name = helper.member or (0, "")
                member = call.strings.get(name) or call.strings.get(str(position), "")
                query = f"{call.module}:{member}" if member.isidentifier() else call.module
                context = contexts[call.context]
                guards.append(_guard(call, query.replace(":", "."), context.scope, helper, calls.speaks(function)))
                uses.append(Use(query, AT_IMPORT, len(contexts), call.mark[0], ":".join(map(str, call.mark))))
                contexts.append(context._replace(guards=(guards[-1].site.id, *context.guards)))
        if guards:
            codebase.facts[path] = replace(
                facts,
                uses=tuple(sorted([*facts.uses, *uses], key=lambda use: use.line)),
                contexts=tuple(contexts),
                guards=tuple(sorted([*facts.guards, *guards], key=lambda guard: guard.site.id)),
            )


def _helper_of(function: OwnFunction, calls: CallGraph, hops: int = 0) -> ImportHelper | None:
    helper = function.summary.import_helper
    if helper is None or not helper.forwards_to:
        return helper
    callee = calls.resolve(function, helper.forwards_to) if hops < _MOST_HOPS else None
    inner = _helper_of(callee, calls, hops + 1) if callee else None
    return helper._replace(runs=inner.runs) if inner else None


def _guard(call: HelperCall, api: str, scope: str, helper: ImportHelper, speaks: bool) -> Guard:
    answer = helper.answer if call.unpacks or not helper.gives_pair else StandIn.DUMMY
    summary = call.summaries[answer]
    site = GuardSite(
        (call.handler.line, call.handler.column), GuardForm.HELPER if helper.runs else GuardForm.FIND_SPEC, scope, True
    )
    return Guard(site, (call.handler,), "", (api,), summary._replace(loud=summary.loud or speaks))
