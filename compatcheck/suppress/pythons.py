"""Merges the checks of several Pythons into one, before findings are fingerprinted and accepted."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from compatcheck.model.findings import Feature, FeatureState, Finding, Place, Severity, Summary, Unverified

_STATES = (FeatureState.DEAD, FeatureState.UNVERIFIED, FeatureState.LIVE)


def merged_findings(by_python: Mapping[str, Sequence[Finding]]) -> list[Finding]:
    """Each finding once, at its worst severity. One that only some Pythons have names them."""
    groups: dict[object, dict[str, Finding]] = {}
    for python, findings in by_python.items():
        seen: Counter[object] = Counter()
        for finding in findings:
            key = (finding.rule, finding.place, finding.api or finding.distribution)
            seen[key] += 1
            groups.setdefault((key, seen[key]), {})[python] = finding
    merged = []
    for group in groups.values():
        finding = min(group.values(), key=lambda each: list(Severity).index(each.severity))
        if len(group) < len(by_python):
            pythons = ", ".join(group)
            cause = finding.cause and f"{finding.cause} on {pythons}"
            finding = replace(
                finding, message=f"{finding.message} (Python {pythons})", pythons=tuple(group), cause=cause
            )
        merged.append(finding)
    return merged


def merged_unverified(lists: Sequence[Sequence[Unverified]]) -> tuple[Unverified, ...]:
    """The uses that are unverified on any Python, each with the first reason."""
    merged = list(lists[0])
    for uses in lists[1:]:
        known = {use[:-1] for use in merged}
        merged += [use for use in uses if use[:-1] not in known]
        merged.sort(key=lambda use: (use.path, use.cell or 0, use.line))
    return tuple(merged)


def merged_features(lists: Sequence[Sequence[Feature]], guards: Mapping[Place, Place]) -> tuple[Feature, ...]:
    """Each guard in its worst state. `guards` maps the place of a guarded use to that of its guard."""
    if len(lists) == 1:
        return tuple(lists[0])
    worst: dict[Place, Feature] = {}
    for feature in (feature for features in lists for feature in features):
        guard = guards.get(feature.place, feature.place)
        worst[guard] = min(worst.get(guard, feature), feature, key=lambda each: _STATES.index(each.state))
    return tuple(worst.values())


def merged_summary(summaries: Sequence[Summary], failing: Sequence[set[Place]], unknown: int) -> Summary:
    """A use counts once, by its worst verdict. `failing` has the places of each Python's absent uses."""
    if len(summaries) == 1:
        return summaries[0]
    total = max(summary.present + summary.absent + summary.unknown for summary in summaries)
    absent = summaries[0].absent + len(set().union(*failing) - failing[0])
    libraries = {library.name: library for summary in summaries for library in summary.unverified_libraries}
    return replace(
        summaries[0],
        present=max(total - absent - unknown, 0),
        absent=absent,
        unknown=unknown,
        unverified_libraries=tuple(sorted(libraries.values(), key=lambda each: (not each.remedy, -each.uses))),
        notices=tuple(dict.fromkeys(notice for summary in summaries for notice in summary.notices)),
        pythons=tuple(python for summary in summaries for python in summary.pythons),
    )
