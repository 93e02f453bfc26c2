"""What `check --since` adds to a report: the versions that changed, and the features that died or came alive."""

from collections.abc import Iterator, Sequence

from compatcheck.model.findings import Comparison, Feature, VersionChange
from compatcheck.report.plain import counted
from compatcheck.report.view import View

MOST_LISTED = 12


def feature_name(feature: Feature) -> str:
    return f"`{feature.gate or feature.api}`"


def change_remarks(comparison: Comparison, view: View) -> Iterator[str]:
    """The lines of a summary."""
    if comparison.versions:
        listed, left_out = listed_versions(comparison, view)
        yield f"Versions changed: {', '.join(map(_change, listed))}{f', and {left_out} more' * bool(left_out)}."
    yield from (f"Switched off: {line}." for line in feature_lines(comparison.died, view))
    yield from (f"Comes alive: {line}." for line in feature_lines(comparison.revived, view))
    yield from older_and_fixed(comparison)


def older_and_fixed(comparison: Comparison) -> Iterator[str]:
    if comparison.fixed:
        yield f"{counted(comparison.fixed, 'earlier finding is', 'earlier findings are')} gone."
    if comparison.older:
        older = counted(comparison.older, "older finding is", "older findings are")
        yield f"{older} not shown: run without `--since` to see all."


def listed_versions(comparison: Comparison, view: View) -> tuple[Sequence[VersionChange], int]:
    """The changes to list, and the number left out."""
    listed = comparison.versions if view.show_all else comparison.versions[:MOST_LISTED]
    return listed, len(comparison.versions) - len(listed)


def feature_lines(features: Sequence[Feature], view: View) -> Iterator[str]:
    """One line for each option or API, with the places of its guards."""
    places: dict[str, list[str]] = {}
    for feature in features:
        name = f"{feature_name(feature)} with {feature.library} {feature.version}"
        places.setdefault(name, []).append(view.place(feature.place))
    for name, (first, *others) in places.items():
        yield f"{name}, at {first}" + f" and {counted(len(others), 'other place')}" * bool(others)


def _change(change: VersionChange) -> str:
    if change.old and change.new:
        return f"{change.distribution} {change.old} to {change.new}"
    return f"{change.distribution} {change.new} (added)" if change.new else f"{change.distribution} (removed)"
