"""An ignore comment or a baseline entry that matches nothing."""

from compatcheck import Rule, page_beside

rule = Rule(
    name="unused-ignore",
    summary="An ignore comment or a baseline entry matches nothing.",
    page=page_beside(__file__),
    # It judges the other rules' findings and not the evidence, so its notes are made where those are accepted.
    check=lambda evidence: (),
)
