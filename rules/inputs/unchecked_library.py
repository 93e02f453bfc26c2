from collections.abc import Iterator

from compatcheck import Evidence, Finding, Rule, Severity, page_beside

NAME = "unchecked-library"
SUMMARY = "Ten or more files import a library unguarded, and nothing declares or supplies it."
LEAST_FILES = 10


def check(evidence: Evidence) -> Iterator[Finding]:
    for library in evidence.undeclared:
        unguarded = [use for use in library.imports if not use.guarded and not use.conditional]
        files = {use.place.path for use in unguarded}
        if len(files) >= LEAST_FILES:
            yield Finding(
                NAME,
                Severity.WARNING,
                unguarded[0].place,
                f"{len(files)} files import `{library.name}`, and nothing declares it, so none of its APIs is checked",
                help=(
                    f"declare it, or name its distribution and version in the settings: {library.remedy}",
                    f'to leave it unverified: unchecked = ["{library.name}"]',
                ),
                api=library.name,
            )


rule = Rule(NAME, SUMMARY, page_beside(__file__), check)
