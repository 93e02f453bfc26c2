"""From all that the rules found to what is reported."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from compatcheck.model.findings import Finding, Place, Severity, Unverified
from compatcheck.settings.model import Settings
from compatcheck.settings.names import BASELINE_FILE
from compatcheck.suppress.baseline import entry_filter
from compatcheck.suppress.fingerprints import fingerprinted, stable_order
from compatcheck.suppress.model import Baseline, BaselineEntry, InlineIgnore
from compatcheck.suppress.selection import concerns_paths, is_ignored_api, rule_filter

UNUSED_IGNORE = "unused-ignore"


def accept(
    findings: Sequence[Finding],
    unverified: Sequence[Unverified],
    settings: Settings,
    comments: Sequence[InlineIgnore],
    baseline: Baseline | None,
) -> tuple[tuple[Finding, ...], int]:
    """The findings to report, in their stable order, and how many more a comment, a setting or the baseline accepts."""
    is_on = rule_filter(settings)
    recorded = {entry.fingerprint for entry in (baseline.entries if baseline else ())}
    named = fingerprinted(findings, recorded)
    by_comment, used = _covered(named, comments)
    accepted = by_comment | recorded
    accepted |= {finding.fingerprint for finding in named if is_ignored_api(settings.ignore_api, finding.api)}
    wanted = [f for f in named if is_on(f.rule, f.place.path) and concerns_paths(settings.paths, f)]
    reported = [finding for finding in wanted if finding.fingerprint not in accepted]

    # What this run could not verify may well be reported by another.
    judged = _off_unverified_lines(comments, unverified)
    notes = [note for note in _unused_comments(judged, used, is_on) if concerns_paths(settings.paths, note)]
    if baseline:
        notes += _unused_entries(
            baseline, {finding.fingerprint for finding in named}, entry_filter(settings, unverified)
        )
    notes = fingerprinted(note for note in notes if is_on(UNUSED_IGNORE, note.place.path))
    return tuple(sorted(reported + notes, key=stable_order)), len(wanted) - len(reported)


def _covered(findings: Sequence[Finding], comments: Sequence[InlineIgnore]) -> tuple[set[str], set[tuple[Place, str]]]:
    """The fingerprints that comments cover, and each comment's place with a rule for which it was needed."""
    by_line = defaultdict(list)
    for comment in comments:
        for line in comment.lines():
            by_line[line].append(comment)
    covered, used = set(), set[tuple[Place, str]]()
    for finding in findings:
        places = (finding.place, finding.declared_at, *(label.place for label in finding.labels))
        for line in {(place.path, place.cell, place.line) for place in places if place}:
            for comment in by_line.get(line, ()):
                if comment.covers(finding):
                    covered.add(finding.fingerprint)
                    used.update((comment.place, rule) for rule in (finding.rule, finding.former_rule) if rule)
    return covered, used


def _off_unverified_lines(comments: Sequence[InlineIgnore], unverified: Sequence[Unverified]) -> list[InlineIgnore]:
    lines = {(use.path, use.cell, use.line) for use in unverified} if comments else set()
    return [comment for comment in comments if not comment.rules or lines.isdisjoint(comment.lines())]


def _unused_comments(
    comments: Sequence[InlineIgnore], used: set[tuple[Place, str]], is_on: Callable[[str, str], bool]
) -> Iterator[Finding]:
    # One line may declare several pins, each of which brings the same comment.
    for place, rules in dict.fromkeys((comment.place, comment.rules) for comment in comments):
        if UNUSED_IGNORE in rules:
            continue
        if not rules:
            message = "this comment names no rule, so it accepts nothing"
            yield _note(place, message, "name the rule: `# compatcheck: ignore[rule] reason`")
        elif unused := [rule for rule in rules if (place, rule) not in used and is_on(rule, place.path)]:
            names = ", ".join(f"`{rule}`" for rule in unused)
            advice = "remove the comment" if len(unused) == len(rules) else f"remove {names} from the comment"
            yield _note(place, f"nothing here is reported as {names}", advice)


def _unused_entries(
    baseline: Baseline, found: set[str], looked_at: Callable[[BaselineEntry], bool]
) -> Iterator[Finding]:
    for entry in filter(looked_at, baseline.entries):
        if entry.fingerprint not in found:
            about = f" on `{entry.api}`" if entry.api else ""
            yield _note(
                Place(BASELINE_FILE, baseline.lines.get(entry.fingerprint, 1)),
                f"the baseline's `{entry.rule}`{about} in {entry.path} is no longer found",
                "run `compatcheck check --write-baseline` to drop it",
                scope=entry.fingerprint,
            )


def _note(place: Place, message: str, advice: str, scope: str = "") -> Finding:
    return Finding(UNUSED_IGNORE, Severity.NOTE, place, message, help=(advice,), scope=scope)
