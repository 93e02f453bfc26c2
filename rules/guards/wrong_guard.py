from collections.abc import Iterator

from compatcheck import Evidence, Finding, Label, Rule, page_beside

from .._wording import finding_for, ways_to_get_it, what_is_missing

NAME = "wrong-guard"
SUMMARY = "An API is absent, and the handler around it does not catch what that raises."


def check(evidence: Evidence) -> Iterator[Finding]:
    for use in evidence.failing:
        if not use.escapes_guard or use.catcher is None:
            continue
        raised = use.failure.raises[0]
        yield finding_for(
            use,
            NAME,
            f"{what_is_missing(use)}, and the handler lets the {raised} through",
            labels=(Label(use.catcher.place, f"catches only {', '.join(use.catcher.catches)}"),),
            help=[*ways_to_get_it(use), f"to fall back here, catch {raised} too"],
        )


rule = Rule(NAME, SUMMARY, page_beside(__file__), check)
