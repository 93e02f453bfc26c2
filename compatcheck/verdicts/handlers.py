"""Which handler takes the exception that a failing use raises."""

from bisect import bisect_left
from typing import NamedTuple

from compatcheck.model.evidence import Handling
from compatcheck.model.guards import BROAD_ERRORS, IMPORT_ERRORS, Guard, GuardForm, GuardId, Handler
from compatcheck.model.queries import AT_IMPORT, Failure
from compatcheck.source.facts import Context, FileFacts

ABSENCE_ERRORS = IMPORT_ERRORS | {"AttributeError", "TypeError"}


class Catch(NamedTuple):
    handling: Handling
    guard: Guard | None = None
    handler: Handler | None = None


def guard_at(facts: FileFacts, guard_id: GuardId | None) -> Guard | None:
    position = bisect_left(facts.guards, guard_id or (0, 0), key=lambda guard: guard.site.id)
    return next((guard for guard in facts.guards[position : position + 1] if guard.site.id == guard_id), None)


def is_explicit(guard: Guard) -> bool:
    """Whether it is a guard even where nothing in it is absent."""
    if guard.site.form not in (GuardForm.TRY, GuardForm.SUPPRESS):
        return True
    return guard.site.has_import and absence_handler(guard) is not None


def absence_handler(guard: Guard) -> Handler | None:
    """The handler that is there for a missing API."""
    for errors in (IMPORT_ERRORS, BROAD_ERRORS, ABSENCE_ERRORS):
        for handler in guard.handlers:
            if not errors.isdisjoint(handler.catches):
                return handler
    return None


def catch_of(facts: FileFacts, context: Context, failure: Failure) -> Catch:
    guards = [guard for guard_id in context.guards if (guard := guard_at(facts, guard_id))]
    for guard in guards:
        for handler in guard.handlers:
            if any(name in failure.raises for name in handler.catches):
                return Catch(Handling.CAUGHT, guard, handler)
    for guard in guards:
        if guard.handlers and (is_explicit(guard) or (guard.site.has_import and failure.step == AT_IMPORT)):
            return Catch(Handling.ESCAPES, guard, absence_handler(guard) or guard.handlers[0])
    return Catch(Handling.UNGUARDED)
