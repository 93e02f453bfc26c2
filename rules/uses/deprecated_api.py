from collections.abc import Iterator

from compatcheck import Evidence, Finding, Rule, Severity, page_beside

from .._wording import declaration, release

NAME = "deprecated-api"


def check(evidence: Evidence) -> Iterator[Finding]:
    for use in evidence.deprecated:
        subject = f"this call of `{use.api}`" if use.is_call else f"`{use.api}`"
        yield Finding(
            NAME,
            Severity.NOTE,
            use.place,
            f"{subject} gives a {use.category} in {release(use.checked)}",
            evidence=(declaration(use.checked),),
            help=(f"{use.checked.distribution} says: {use.advice}",) if use.advice else (),
            api=use.api,
            distribution=use.checked.distribution,
            version=use.checked.version,
            declared_at=use.checked.declared_at,
            scope=use.scope,
        )


rule = Rule(NAME, "The version that runs warns that this use is deprecated.", page_beside(__file__), check)
