import dataclasses
from collections.abc import Iterator

from compatcheck import Evidence, FailingUse, FailureKind, Finding, Rule, page_beside

from .._wording import declaration, finding_for, handler_label, release, what_is_lost

NAME = "broken-dependency"
SUMMARY = "The wheel has the API, but importing it fails against another wheel of the set."


def check(evidence: Evidence) -> Iterator[Finding]:
    for use in evidence.failing:
        if use.failure.kind is FailureKind.BROKEN and use.fails_where_it_runs:
            yield _finding(use)


def _finding(use: FailingUse) -> Finding:
    failure = use.failure
    culprit = release(use.culprit) if use.culprit else failure.distribution
    message = (
        f"`{use.api}` can't be imported: {release(use.worst.checked)} needs `{failure.missing}`, which {culprit} lacks"
    )
    if use.catcher and use.catcher.fallback.gate:
        message = f"`{use.catcher.fallback.gate}` can't work, as {message}"
    chain = (f"{link.distribution}: {link.path}:{link.line}: {link.code}" for link in failure.chain)
    pinned = [declaration(use.culprit)] if use.culprit else []
    finding = finding_for(
        use,
        NAME,
        message,
        labels=handler_label(use),
        more_evidence=(*pinned, *chain, *what_is_lost(use)),
        help=_help(use),
    )
    return dataclasses.replace(finding, label=f"fails against {culprit}", cause=f"{culprit} {failure.missing}")


def _help(use: FailingUse) -> list[str]:
    culprit, nearest = use.failure.distribution, use.nearest
    importer = use.failure.chain[-1].distribution if use.failure.chain else use.worst.checked.distribution
    move = f"move {importer} to a release that works with this {culprit}"
    if nearest is None:
        return [move]
    bound, which = (">=", "first") if nearest.newer else ("<=", "last")
    return [f"pin `{culprit}{bound}{nearest.version}`, the {which} release that has it", f"or {move}"]


rule = Rule(NAME, SUMMARY, page_beside(__file__), check)
