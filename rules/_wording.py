"""The sentences that the rules about absent APIs share."""

import re

from compatcheck import (
    CheckedVersion,
    FailingUse,
    FailureKind,
    FallbackKind,
    Finding,
    Handling,
    Label,
    Place,
    Role,
    Severity,
)

LONGEST_QUOTE = 300
MOST_HOMES = 3
PYTHON = "Python"  # the distribution of a module of the standard library

_ABOUT_SUBCLASSES = (FailureKind.OVERRIDE, FailureKind.ABSTRACT)
_NAMES_A_REPLACEMENT = re.compile(r"(?i)\b(?:use|instead|moved to|renamed|replaced (?:by|with))\b")


def release(checked: CheckedVersion) -> str:
    return f"{checked.distribution} {checked.version}"


def declarer(place: Place) -> str:
    """The command line has no line number."""
    return f"`{place.path}`" if place.path == "--with" else str(place)


def declaration(checked: CheckedVersion) -> str:
    """Which line led to this version."""
    if checked.distribution == PYTHON:
        return f"the target is Python {checked.version}"
    if checked.declared_at is None:
        return f"nothing pins {checked.distribution}, and a fresh install gets {checked.version}"
    who, declared = declarer(checked.declared_at), f"{checked.distribution}{checked.specifier}"
    alternative = f" ({checked.alternative})" if checked.alternative not in (None, checked.declared_at.path) else ""
    if checked.chosen:
        return f"{who} allows {declared}{alternative}, and a fresh install gets {checked.version}"
    verb = "pins" if checked.role is Role.RUNS else "allows"
    return f"{who} {verb} {declared}{alternative}"


def what_is_missing(use: FailingUse) -> str:
    failure, where = use.failure, release(use.worst.checked)
    if failure.kind is FailureKind.CALL:
        rejected = f"the keyword `{failure.keyword}`" if failure.keyword else "these arguments"
        return f"`{use.api}` does not take {rejected} in {where}"
    if failure.kind is FailureKind.OVERRIDE:
        passed = f"the keyword `{failure.keyword}`" if failure.keyword else "arguments"
        return f"this override rejects {passed} that `{use.api}` is called with in {where}"
    if failure.kind is FailureKind.ABSTRACT:
        lacking = ", ".join(f"`{name}`" for name in failure.offers)
        return f"this class can't be instantiated: it lacks {lacking}, which `{use.api}` makes abstract in {where}"
    if failure.kind is FailureKind.MODULE:
        return f"the module `{failure.missing}` can't be imported from {where}"
    return f"`{use.api}` is not in {where}"


def what_the_wheel_says(use: FailingUse) -> list[str]:
    failure, lines = use.failure, []
    if use.inner is not None:
        lines.append(f"it runs {use.inner}, which needs `{use.api}`")
    if failure.message and failure.raises:
        lines.append(f"{failure.raises[0]}: {' '.join(failure.message.split())[:LONGEST_QUOTE]}")
    if failure.kind is FailureKind.OVERRIDE:
        lines += [f"the call is at {link.path}:{link.line}: {link.code}" for link in failure.chain[:1]]
    if failure.offers and failure.kind not in _ABOUT_SUBCLASSES:
        owner = {
            FailureKind.MODULE: f"`{failure.missing.rpartition('.')[0] or failure.distribution}` holds",
            FailureKind.NAME: "that module defines",
            FailureKind.CALL: "it takes",
        }.get(failure.kind, f"`{failure.owner}` has")
        lines.append(f"{owner}: {', '.join(failure.offers)}")
    return lines


def has_it(use: FailingUse) -> str:
    """What a release that works does. The failing one has the callable too."""
    if use.failure.kind in _ABOUT_SUBCLASSES:
        return "works with this class"
    return "takes this call" if use.failure.kind is FailureKind.CALL else "has it"


def ways_to_get_it(use: FailingUse) -> list[str]:
    checked, nearest = use.worst.checked, use.nearest
    ways = [*_the_librarys_advice(use), *_new_homes(use)]
    if nearest is None:
        ways += [_what_the_search_found(use)] if use.unverified_release or not ways else []
        return ways + ([other_version_hint(checked)] if checked.chosen else [])
    if checked.distribution == PYTHON:
        which = "first" if nearest.newer else "last"
        return [
            f"Python {nearest.version} is the {which} to have it: replace it, or declare a package that supplies it"
        ]
    if nearest.newer:
        return [*ways, f"raise the pin to {nearest.version}, the first release that {has_it(use)}"]
    verb = "cap it with" if checked.chosen else "go back with"
    return [*ways, f"{verb} `{checked.distribution}<={nearest.version}`, the last release that {has_it(use)}"]


def _the_librarys_advice(use: FailingUse) -> list[str]:
    sentences = re.split(r"(?<=[.!])\s+", " ".join(use.failure.message.split()))
    advice = next(filter(_NAMES_A_REPLACEMENT.search, sentences), None)
    if advice is None or use.failure.kind is FailureKind.CALL:
        return []
    return [f"{use.failure.distribution} says: {advice[:LONGEST_QUOTE]}"]


def _new_homes(use: FailingUse) -> list[str]:
    homes = sorted(use.homes, key=lambda home: "." not in home or home not in use.failure.message)
    more = f" and {len(homes) - MOST_HOMES} more" if len(homes) > MOST_HOMES else ""
    return [f"it now lives in {', '.join(f'`{home}`' for home in homes[:MOST_HOMES])}{more}"] if homes else []


def _what_the_search_found(use: FailingUse) -> str:
    distribution = use.worst.checked.distribution
    if use.unverified_release:
        return f"try {distribution} {use.unverified_release}: whether it {has_it(use)} could not be determined"
    caveat = "" if use.no_release_has_it else ", though not all were searched"
    return (
        f"no release of {distribution} was found that {has_it(use)}{caveat}: pin a build that does, or change the code"
    )


def other_version_hint(checked: CheckedVersion) -> str:
    return f'if another version runs, say so in the settings: with = ["{checked.distribution}==VERSION"]'


def finding_for(
    use: FailingUse,
    rule: str,
    message: str,
    *,
    severity: Severity = Severity.ERROR,
    labels: tuple[Label, ...] = (),
    more_evidence: tuple[str, ...] = (),
    help: list[str] | None = None,
) -> Finding:
    """A finding that tells what is pinned, what the wheel offers, and which release would work."""
    checked, failure = use.worst.checked, use.failure
    pinned = checked.role is Role.RUNS and not checked.chosen and checked.distribution != PYTHON
    absent = (
        "fails with"
        if failure.kind in _ABOUT_SUBCLASSES
        else "rejected by"
        if failure.kind is FailureKind.CALL
        else "not in"
    )
    return Finding(
        rule,
        severity,
        use.place,
        message,
        label=f"{absent} {'the pinned wheel' if pinned else release(checked)}",
        labels=labels,
        evidence=(declaration(checked), *what_the_wheel_says(use), *more_evidence),
        help=tuple(ways_to_get_it(use) if help is None else help),
        gate=use.catcher.fallback.gate if use.catcher else use.gate,
        api=use.api,
        distribution=checked.distribution,
        version=checked.version,
        declared_at=checked.declared_at,
        scope=use.scope,
        cause=f"{release(checked)} {failure.missing} {failure.keyword or ''}",
    )


def handler_label(use: FailingUse) -> tuple[Label, ...]:
    """Points at what the handler does with the failure."""
    catcher = use.catcher
    if catcher is None or use.handling is not Handling.CAUGHT or catcher.place.line == use.place.line:
        return ()
    text = "always taken" if catcher.fallback.kind is FallbackKind.LOUD else "hides the failure"
    gate = [Label(catcher.fallback.gate_at, "")] if catcher.fallback.gate_at else []
    handler = [Label(catcher.place, ""), Label(catcher.body, text)] if catcher.body else [Label(catcher.place, text)]
    return (*gate, *handler)


def what_is_lost(use: FailingUse) -> tuple[str, ...]:
    loss = use.catcher.fallback.loss if use.catcher and use.handling is Handling.CAUGHT else ""
    return (f"as a result, {loss}",) if loss else ()
