from collections.abc import Iterator

from compatcheck import Evidence, Finding, Rule, Severity, page_beside

from .._wording import declaration

NAME = "obsolete-fallback"


def check(evidence: Evidence) -> Iterator[Finding]:
    for guard in evidence.guards:
        use = guard.uses[0] if guard.always_works else None
        if use is None or use.checked is None:
            continue
        yield Finding(
            NAME,
            Severity.NOTE,
            guard.place,
            f"this fallback never runs: every allowed version of {use.distribution} has `{use.api}`",
            evidence=(declaration(use.checked),),
            help=("remove the guard and its old branch",),
            api=use.api,
            distribution=use.distribution,
            version=use.checked.version,
            declared_at=use.declared_at,
            scope=use.scope,
        )


rule = Rule(NAME, "Every allowed version has the API, so an old branch never runs.", page_beside(__file__), check)
