"""A positional argument that binds to another parameter than it did with the earlier version."""

from compatcheck import Rule, page_beside

rule = Rule(
    name="shifted-argument",
    summary="A positional argument binds to another parameter than it did with the earlier version.",
    page=page_beside(__file__),
    # It needs two checks, so `check --since` and `upgrade` make its findings when they compare them.
    check=lambda evidence: (),
)
