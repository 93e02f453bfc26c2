import re
from collections.abc import Iterator
from dataclasses import replace

from compatcheck import (
    CheckedGuard,
    Evidence,
    FallbackKind,
    Finding,
    HandlerFix,
    Label,
    LibraryUse,
    Rule,
    Severity,
    page_beside,
)

from .._wording import declarer
from ._findings import api_of, guard_finding, subject

NAME = "silent-fallback"
TEST_FILE = re.compile(r"(^|/)(tests?/|test_[^/]*$|conftest\.py$)")  # tests often run against several versions


def check(evidence: Evidence) -> Iterator[Finding]:
    for checked in evidence.guards:
        fallback = checked.fallback
        if fallback.kind is not FallbackKind.SILENT or fallback.crashes or checked.covered:
            continue
        if fallback.through_helper and _matters(checked):
            yield _helper_finding(checked)
        elif checked.takes_import_errors:
            yield _handler_finding(checked)
        elif checked.is_probe and fallback.asked:
            yield _finding(checked, Severity.NOTE, "where this test fails with the option on, warn or raise")


def _handler_finding(checked: CheckedGuard) -> Finding:
    fallback = checked.fallback
    if not _matters(checked):
        return _finding(checked, Severity.NOTE, "if that matters, warn in the handler")
    if fallback.only_when_asked:
        way = "raise in the handler (`--fix --unsafe-fixes`), or warn there (`--fix`)"
    elif not fallback.asked:
        way = "warn in the handler (`--fix`), or drop the guard"
    else:
        offer = "" if fallback.warning_sites == () else " (`--fix`)"
        way = f"raise where `{fallback.gate}` is on and the import has failed, or warn there{offer}"
    return replace(_finding(checked, Severity.WARNING, way), handler_fix=_fix(checked))


def _helper_finding(checked: CheckedGuard) -> Finding:
    """The helper's handler serves other imports too, so only the test of an option can be fixed."""
    finding = _finding(checked, Severity.WARNING, "where the import has failed and the work is wanted, warn or raise")
    return replace(finding, handler_fix=_fix(checked)) if checked.fallback.warning_sites else finding


def _fix(checked: CheckedGuard) -> HandlerFix:
    fallback, use = checked.fallback, subject(checked)
    library = (use.distribution or use.library) if use else ""
    gate = fallback.gate if fallback.asked or fallback.only_when_asked else None
    partly = fallback.partly or not fallback.asked
    return HandlerFix(api_of(checked), library, gate, fallback.only_when_asked, partly, fallback.warning_sites)


def _matters(checked: CheckedGuard) -> bool:
    fallback = checked.fallback
    if fallback.cosmetic:
        return False
    nothing_to_patch = checked.is_needed and fallback.only_patches
    is_expected = fallback.expected or nothing_to_patch or TEST_FILE.search(checked.path) is not None
    # A catch-all around the project's own modules handles ordinary errors, and the import just happens to be there.
    is_about_import = any(use.is_import for use in checked.uses) or not fallback.catches_all
    if fallback.asked or fallback.requested_by or (fallback.loses_other_work and is_about_import):
        return True
    return _required_import(checked) is not None and not is_expected


def _required_import(checked: CheckedGuard) -> LibraryUse | None:
    """The import that the work is done with, if the project requires all such outright."""
    imports = [use for use in checked.uses if use.is_import]
    needed = [use for use in imports if use.distribution or use.library not in checked.fallback.helpers]
    # A patch is written for where its library runs. Other work may be guarded just because of the platform.
    is_hidden_patch = checked.fallback.only_patches and checked.fallback.catches_all
    is_required = all(use.outright or (use.required_elsewhere and is_hidden_patch) for use in needed)
    return needed[0] if needed and is_required else None


def _finding(checked: CheckedGuard, severity: Severity, way: str) -> Finding:
    fallback, use, evidence = checked.fallback, _required_import(checked), []
    if fallback.asked:
        outcome = "silently loses part of its effect" if fallback.partly else "is silently ignored"
        message = f"`{fallback.gate}` {outcome} when `{api_of(checked)}` is missing"
        evidence.append(f"at {fallback.felt_at}, {fallback.loss}" if fallback.felt_at else fallback.loss)
        if fallback.gate_at and fallback.gate_at.path != checked.path:
            evidence.append(f"`{fallback.gate}` is tested at {fallback.gate_at}")
    else:
        message = f"{fallback.loss} without a trace when `{api_of(checked)}` is missing"
        evidence += [f"that happens at {fallback.felt_at}"] if fallback.felt_at else []
    if fallback.requested_by:
        evidence.append(f"`{fallback.requested_by}` exists for this library, so whoever uses it expects that work")
    elif fallback.loses_other_work:
        evidence.append("that work doesn't need the import, and could stand outside the guard")
    elif use and not use.outright:
        evidence.append(f"the project requires {use.distribution} on another platform, so a failure there is a fault")
    elif use and use.declared_at:
        evidence.append(f"{declarer(use.declared_at)} requires {use.distribution}, so a failure here is a fault")
    finding = guard_finding(checked, NAME, severity, message)
    label = "" if checked.is_probe else "hides the failure"
    gate_at = fallback.gate_at if fallback.asked else None
    labels = (Label(gate_at, "asks for it"),) if gate_at and gate_at.path == checked.path else ()
    return replace(finding, label=label, labels=labels, evidence=tuple(evidence), help=(way,))


rule = Rule(NAME, "A fallback skips work or overrules an option, and leaves no trace.", page_beside(__file__), check)
