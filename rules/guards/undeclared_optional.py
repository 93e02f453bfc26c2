from collections.abc import Iterator

from compatcheck import Evidence, Finding, Rule, Severity, page_beside

NAME = "undeclared-optional"


def check(evidence: Evidence) -> Iterator[Finding]:
    for library in evidence.undeclared:
        first_by_file = {use.place.path: use for use in reversed(library.imports) if use.guarded}
        for use in first_by_file.values():
            yield Finding(
                NAME,
                Severity.NOTE,
                use.place,
                f"nothing declares `{library.name}`, so its guard can't be verified",
                help=(f"declare it in an extra, or name it in the settings: {library.remedy}",),
                api=use.api,
                scope=use.scope,
                cause=library.name,
            )


rule = Rule(NAME, "Nothing declares a guarded library.", page_beside(__file__), check)
