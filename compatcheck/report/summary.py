"""The sentences that end a report: what was found, and what went unchecked."""

from collections import Counter
from collections.abc import Iterator, Sequence

from compatcheck.model.findings import Finding, Result, Severity, Summary, UnverifiedLibrary
from compatcheck.report.changes import change_remarks
from compatcheck.report.plain import counted, printable
from compatcheck.report.view import View

MOST_LIBRARIES = 5


def summary_lines(result: Result, view: View) -> list[str]:
    """The summary as a terminal or a CI log shows it."""
    worst = min((finding.severity for finding in result.findings), key=list(Severity).index, default=Severity.NOTE)
    color = {Severity.ERROR: "red", Severity.WARNING: "yellow"}.get(
        worst, "green" if result.summary.files else "yellow"
    )
    lines = [view.paint(printable(headline(result, view)), color, bold=True)]
    if since := result.summary.since:
        lines += map(printable, change_remarks(since, view))
    lines += map(printable, remarks(result, view))
    return lines + coverage_lines(result.summary, view)


def coverage_lines(summary: Summary, view: View) -> list[str]:
    """What was and was not verified."""
    lines = [verdict_counts(summary), printable(checked_target(summary))]
    libraries, left_out = listed_libraries(summary, view)
    if libraries:
        lines.append("Most-used unverified libraries:")
    for library in libraries:
        lines.append(printable(f"  {library.name} ({counted(library.uses, 'use')}): {library.reason}"))
        if library.remedy:
            lines.append(f"      to check it, set: {view.paint(printable(library.remedy), bold=True)}")
    if left_out:
        lines.append(f"  and {left_out} more (`check --all` lists them)")
    return lines + [f"{view.paint('notice:', 'yellow')} {printable(notice)}" for notice in summary.notices]


def headline(result: Result, view: View) -> str:
    counts = Counter(finding.severity for finding in view.shown(result.findings))
    since = result.summary.since
    new, scope = ("new ", f" since {since.revision}") if since else ("", "")
    found = _listed([counted(counts[severity], new + severity.value) for severity in Severity if counts[severity]])
    narrowed = f" (reporting on {', '.join(map(view.path, view.paths))})" if 0 < len(view.paths) <= 3 else ""
    found = found or f"no {new}errors or warnings"
    return f"Found {found} in {counted(result.summary.files, 'file')}{scope}{narrowed}."


def remarks(result: Result, view: View) -> Iterator[str]:
    """What else there is to see or to do."""
    shown = view.shown(result.findings)
    if not result.summary.files:
        yield f"No source was checked. The root is {view.root}; what git ignores or `exclude` names there is skipped."
    by_rule = Counter(finding.rule for finding in shown)
    if len(by_rule) > 1 and len(shown) > 5:
        yield "By rule: " + ", ".join(f"{count} {rule}" for rule, count in by_rule.items()) + "."
    if set_aside := sum(bool(finding.vendored_folder or finding.sole_model) for finding in shown):
        yield f"Listed last: {counted(set_aside, 'finding')} in vendored code, or on a floor for only one model."
    if fixes := _fixes(shown):
        yield fixes
    if hidden := len(result.findings) - len(shown):
        yield f"{counted(hidden, 'note')} not shown: use `--all`."
    if result.summary.accepted:
        yield f"{counted(result.summary.accepted, 'finding')} accepted by a comment, `ignore-api` or the baseline."
    if view.strict and result.unverified:
        yield f"Under `--strict`, {counted(len(result.unverified), 'unverified use')} will fail the check too."


def verdict_counts(summary: Summary) -> str:
    return f"API uses: {summary.present:,} present, {summary.absent:,} absent, {summary.unknown:,} unknown."


def checked_target(summary: Summary) -> str:
    return f"Checked for Python {_listed(summary.pythons)} on {summary.platform}."


def listed_libraries(summary: Summary, view: View) -> tuple[Sequence[UnverifiedLibrary], int]:
    """The most used, and how many are left out. Those that no setting would help don't crowd out the others."""
    every = summary.unverified_libraries
    fixable = [library for library in every if library.remedy][:MOST_LIBRARIES]
    listed = [each for rank, each in enumerate(every) if view.show_all or rank < MOST_LIBRARIES or each in fixable]
    return listed, len(every) - len(listed)


def _fixes(findings: Sequence[Finding]) -> str:
    safe = sum(bool(finding.handler_fix or (finding.floor_fix and finding.floor_fix.safe)) for finding in findings)
    unsafe = sum(bool(finding.floor_fix and not finding.floor_fix.safe) for finding in findings)
    offers = [
        f"{count} with `{option}`" for count, option in ((safe, "--fix"), (unsafe, "--fix --unsafe-fixes")) if count
    ]
    return f"Edits on offer: {_listed(offers)}; `--diff` shows them." if offers else ""


def _listed(parts: Sequence[str]) -> str:
    return f"{', '.join(parts[:-1])} and {parts[-1]}" if len(parts) > 1 else "".join(parts)
