import re
from collections.abc import Iterator
from dataclasses import replace

from compatcheck import CheckedGuard, Evidence, FallbackKind, Finding, HandlerFix, Label, Rule, Severity, page_beside

from ._guards import api_of, guard_finding, subject
from ._wording import declarer

NAME = "silent-fallback"
TEST_FILE = re.compile(r"(^|/)(tests?/|test_[^/]*$|conftest\.py$)")  # tests often run against several versions


def check(evidence: Evidence) -> Iterator[Finding]:
    for checked in evidence.guards:
        fallback = checked.fallback
        if fallback.kind is not FallbackKind.SILENT or fallback.crashes or checked.covered:
            continue
        if checked.takes_import_errors:
            yield _handler_finding(checked)
        elif checked.is_probe and fallback.asked:
            yield _finding(checked, Severity.NOTE, "where this test fails with the option on, warn or raise")


def _handler_finding(checked: CheckedGuard) -> Finding:
    fallback, use = checked.fallback, subject(checked)
    if not _matters(checked):
        return _finding(checked, Severity.NOTE, "if that matters, warn in the handler")
    if fallback.only_when_asked:
        way = "raise in the handler (`--fix --unsafe-fixes`), or warn there (`--fix`)"
    elif fallback.asked:
        way = f"raise where `{fallback.gate}` is on and the import has failed, or warn in the handler (`--fix`)"
    else:
        way = "warn in the handler (`--fix`), or drop the guard"
    library = (use.distribution or use.library) if use else ""
    fix = HandlerFix(api_of(checked), library, fallback.gate if fallback.asked else None, fallback.only_when_asked)
    return replace(_finding(checked, Severity.WARNING, way), handler_fix=fix)


def _matters(checked: CheckedGuard) -> bool:
    fallback = checked.fallback
    if fallback.cosmetic:
        return False
    nothing_to_patch = checked.is_needed and fallback.only_patches
    is_expected = fallback.expected or nothing_to_patch or TEST_FILE.search(checked.path) is not None
    return fallback.asked or fallback.loses_other_work or (_is_required(checked) and not is_expected)


def _is_required(checked: CheckedGuard) -> bool:
    use = subject(checked)
    return use is not None and use.outright


def _finding(checked: CheckedGuard, severity: Severity, way: str) -> Finding:
    fallback, use, evidence = checked.fallback, subject(checked), []
    if fallback.asked:
        message = f"`{fallback.gate}` is silently ignored when `{api_of(checked)}` is missing"
        evidence.append(f"at {fallback.felt_at}, {fallback.loss}" if fallback.felt_at else fallback.loss)
    else:
        message = f"{fallback.loss} without a trace when `{api_of(checked)}` is missing"
        evidence += [f"that happens at {fallback.felt_at}"] if fallback.felt_at else []
    if fallback.loses_other_work:
        evidence.append("that work doesn't need the import, and could stand outside the guard")
    elif use and use.outright and use.declared_at:
        evidence.append(f"{declarer(use.declared_at)} requires {use.distribution}, so a failure here is a fault")
    finding = guard_finding(checked, NAME, severity, message)
    label = "" if checked.is_probe else "hides the failure"
    gate_at = fallback.gate_at if fallback.asked else None
    labels = (Label(gate_at, "asks for it"),) if gate_at and gate_at.path == checked.path else ()
    return replace(finding, label=label, labels=labels, evidence=tuple(evidence), help=(way,))


rule = Rule(NAME, "A fallback skips work or overrules an option, and leaves no trace.", page_beside(__file__), check)
