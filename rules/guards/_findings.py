"""What the rules about fallbacks share."""

from compatcheck import CheckedGuard, Finding, LibraryUse, Severity

# Which of the two a handler gets depends on how far its uses can be followed, and that differs between releases.
_SAME_FAULT = {"silent-fallback": "unbound-fallback", "unbound-fallback": "silent-fallback"}


def subject(checked: CheckedGuard) -> LibraryUse | None:
    """The import that is likeliest to fail: the first of an optional library, else the first."""
    imports = [use for use in checked.uses if use.is_import] or checked.uses
    return min(imports, key=lambda use: use.outright, default=None)


def api_of(checked: CheckedGuard) -> str:
    use = subject(checked)
    return use.api if use else next(iter(checked.imports), "the import").lstrip(".")


def guard_finding(checked: CheckedGuard, rule: str, severity: Severity, message: str) -> Finding:
    """A finding at the handler, which says what it guards."""
    use = subject(checked)
    return Finding(
        rule,
        severity,
        checked.place,
        message,
        gate=checked.fallback.gate,
        api=api_of(checked),
        distribution=use.distribution if use else None,
        version=use.checked.version if use and use.checked else None,
        declared_at=use.declared_at if use else None,
        scope=checked.scope,
        former_rule=_SAME_FAULT.get(rule),
    )
