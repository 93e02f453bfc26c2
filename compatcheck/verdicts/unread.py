"""Declarations that gave us no wheel, or not the one that was asked for."""

from compatcheck.model.evidence import Problem
from compatcheck.pins.model import Declarations, Pin
from compatcheck.resolver.model import Conflict, MissingKind
from compatcheck.verdicts.lookups import Lookups

# The user of an sdist or a git URL can't mend it, so those are merely unverified.
MENDABLE = (MissingKind.NAME, MissingKind.VERSION, MissingKind.WHEEL, MissingKind.BLOCKED)
CAUSES = {MissingKind.NAME: "an index is missing"}
MOST_NAMED = 8


def pin_problems(declarations: Declarations, lookups: Lookups) -> tuple[Problem, ...]:
    problems = [
        Problem(problem.place, problem.message, problem.help, problem.distribution) for problem in declarations.problems
    ]
    for provider in lookups.imported():
        problems += [
            Problem(
                requirement.decided_by.place, missing.message, missing.help, requirement.name, CAUSES.get(missing.kind)
            )
            for requirement, missing in provider.missing
            if missing.kind in MENDABLE and not requirement.is_from_command
        ]
    for providers in lookups.asked_providers():
        request = providers.base.request
        for conflict in lookups.query_cache.resolved(request).conflicts:
            pins = [each.decided_by for name in conflict.between if (each := request.requirement_of(name))]
            # A subtree's file is installed after its parent's, and pip then only warns.
            if len(pins) == 2 and declarations.scope_of(pins[0].path) is declarations.scope_of(pins[1].path):
                problems.append(_conflict(conflict, pins))
    return tuple(sorted(set(problems), key=lambda problem: (problem.place.path, problem.place.line, problem.message)))


def _conflict(conflict: Conflict, pins: list[Pin]) -> Problem:
    """At the later of the two declarations."""
    earlier, later = sorted(pins, key=lambda pin: (pin.path, pin.line))
    message = f"{later.name}{later.specifier} can't be installed together with {earlier.name}{earlier.specifier}"
    advice = f"change one, so that a version of {conflict.library} fits both; the other is at {earlier.place}"
    return Problem(later.place, f"{message}: {conflict.reason}", advice, conflict.library)


def wheel_notices(lookups: Lookups) -> tuple[str, ...]:
    providers = lookups.imported()
    notices = sorted({view.notice for provider in providers for view in provider.views if view.notice})
    notices += sorted({notice for provider in providers for notice in provider.notices})
    unread = {name for scope in lookups.asked_providers() for name in scope.unread()}
    unmatched = sorted(unread - {requirement.name for provider in providers for requirement, _ in provider.missing})
    # Without a wheel we can't know a distribution's import names, so an "undeclared" library may be one of these.
    if unmatched and any(provider.distribution is None for provider in providers):
        names = ", ".join(unmatched[:MOST_NAMED]) + (", and others" if len(unmatched) > MOST_NAMED else "")
        notices.append(f"no wheel could be read for {names}; if one is imported by another name, set `import-names`")
    return tuple(notices)
