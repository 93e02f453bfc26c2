"""What the rules about fallbacks share."""

from compatcheck import CheckedGuard, Finding, LibraryUse, Severity


def subject(checked: CheckedGuard) -> LibraryUse | None:
    """The import that is likeliest to fail: the first of an optional library, else the first."""
    imports = [use for use in checked.uses if use.is_import] or checked.uses
    return min(imports, key=lambda use: use.outright, default=None)


def api_of(checked: CheckedGuard) -> str:
    use = subject(checked)
    return use.api if use else next(iter(checked.guard.imports), "the import").lstrip(".")


def takes_import_errors(checked: CheckedGuard) -> bool:
    """Whether this is a `try` or `suppress` around something that may be absent, and absorbs its failure."""
    guard, position = checked.guard, checked.fallback.handler
    if guard.is_probe or position is None or not guard.imports:
        return False
    return guard.handlers[position].takes("ModuleNotFoundError", "ImportError")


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
        scope=checked.guard.site.scope,
    )
