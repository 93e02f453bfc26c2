"""The reasons and notices for a library whose version is stated somewhere, and can't be checked as it is stated."""

from collections.abc import Iterator, Sequence

from compatcheck.lookup.requests import InstallRequest
from compatcheck.model.queries import Answer, FailureKind, unknown
from compatcheck.pins.model import EffectiveRequirement, Pin, PinKind, UnusedPin
from compatcheck.pins.versions import agree, is_exact
from compatcheck.resolver.model import Missing, MissingKind

_MOST_LISTED = 6

MissingPins = Sequence[tuple[EffectiveRequirement, Missing]]


def unused_reason(unused: UnusedPin) -> str:
    pin = unused.pin
    return f"{pin.place} {'installs' if pin.kind is PinKind.COMMAND else 'declares'} {pin.name}, but {unused.reason}"


def missing_reason(missing: MissingPins) -> str:
    """Where no finding points at the declaration, the reason names its place."""
    (requirement, first), pin = missing[0], missing[0][0].decided_by
    if pin.kind is not PinKind.COMMAND and first.kind is not MissingKind.DIRECT:
        return first.message
    return f"{first.message} (stated at {requirement.decided_by.place}{_others(len(missing) - 1)})"


def if_stated_together(answer: Answer, request: InstallRequest) -> Answer:
    """A command's version and one from another file don't break each other: they may never meet."""
    failure = answer.failure
    if failure is None or failure.kind is not FailureKind.BROKEN:
        return answer
    involved = map(request.requirement_of, (failure.distribution, *(link.distribution for link in failure.chain)))
    stated = {each.decided_by.path: each for each in involved if each}
    if len(stated) < 2 or not any(each.is_from_command for each in stated.values()):
        return answer
    places = " and ".join(f"{each.name} in {path}" for path, each in stated.items())
    return unknown(f"it fails with {places}, but those may never be installed together")


def remedy_for(distribution: str, missing: Missing) -> str:
    if missing.kind is MissingKind.NAME:
        return 'extra-index-url = ["URL"]'
    return f'with = ["{distribution}==VERSION"]' if missing.kind is MissingKind.VERSION else 'python = "ENVIRONMENT"'


def command_notices(
    requirement: EffectiveRequirement, checked: Sequence[str], overruled: Sequence[Pin], missing: MissingPins
) -> Iterator[str]:
    """For a library that is checked at the versions `checked`, while commands install others."""
    subject = f"{requirement.name} was checked at {', '.join(checked)}"
    if missing:
        yield f"{subject}, and not at every version that is installed: {missing_reason(missing)}"
    # Beside an exact pin or a lock, such a command is a job that tries another version on purpose.
    differing = [pin for pin in overruled if pin.url or not any(agree(pin.specifier, f"=={v}") for v in checked)]
    if differing and not (requirement.outright and is_exact(requirement.decided_by)):
        places = {pin.specifier if not pin.url else "a URL": pin.place for pin in reversed(differing)}
        listed = [f"{version} ({place})" for version, place in sorted(places.items(), key=_exact_first)]
        more = f" and {len(listed) - _MOST_LISTED} more" if len(listed) > _MOST_LISTED else ""
        yield (
            f"{subject}, since {requirement.decided_by.place} declares it. Install commands have "
            f"{', '.join(listed[:_MOST_LISTED])}{more}: to check one of those, set `with`"
        )


def _exact_first(entry: tuple[str, object]) -> tuple[bool, str]:
    return not entry[0].startswith("=="), entry[0]


def _others(count: int) -> str:
    return f" and in {count} more {'place' if count == 1 else 'places'}" if count else ""
