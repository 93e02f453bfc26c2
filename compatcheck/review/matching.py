"""Decides which findings, features and unverified uses are the same in two surveys, although lines and files moved."""

import functools
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import NamedTuple

from compatcheck.model.findings import Feature, FeatureState, Finding, Place, Severity, Unverified
from compatcheck.review.survey import Survey
from compatcheck.suppress.fingerprints import subject_of

_RANKS = {severity: rank for rank, severity in enumerate(Severity)}


class _Site(NamedTuple):
    subject: tuple[str, ...]  # such as a rule and an API
    path: str  # after any rename
    scope: str
    line: str  # its text, without white space
    neighbours: tuple[str, str]
    may_have_moved: bool = True  # false for an old line that its file still has


# From the most exact to the loosest. Each key pairs up only the sites that earlier keys left unpaired.
_KEYS: tuple[Callable[[_Site], Hashable | None], ...] = (
    lambda site: (site.subject, site.path, site.scope, site.line, site.neighbours),
    lambda site: (site.subject, site.path, site.scope, site.line),
    lambda site: (site.subject, site.path, site.scope),  # the line was edited
    lambda site: (site.subject, site.path, site.line),  # its function was renamed
    lambda site: (site.subject, site.line) if site.line and site.may_have_moved else None,  # it moved to another file
)


class Differences:
    """What changed from `before` to `after`. `renames` maps old paths to new ones."""

    def __init__(self, before: Survey, after: Survey, renames: Mapping[str, str] | None = None) -> None:
        self._before, self._after, self._renames = before, after, renames or {}
        self._lines_now = functools.cache(lambda path, cell: set(map(_squeezed, after.lines(path, cell))))
        old, new = before.result.findings, after.result.findings
        pairs = _paired([self._old(*_finding_site(f)) for f in old], [self._new(*_finding_site(f)) for f in new])
        kept = {n for n, o in pairs.items() if _RANKS[new[n].severity] >= _RANKS[old[o].severity]}
        # A dead guard's error stands in for any warning about its handler, so that warning is not new when it revives.
        handlers = {
            after.guards[now.place].place
            for was, now in self._feature_pairs
            if was.state is FeatureState.DEAD and was.fallback == now.fallback
        }
        kept |= {n for n, f in enumerate(new) if f.place in handlers and f.severity is not Severity.ERROR}
        self.new_findings = [finding for n, finding in enumerate(new) if n not in kept]
        self.older_findings = [new[n] for n in sorted(kept)]
        self.fixed_findings = [old[o] for o in sorted(set(range(len(old))) - set(pairs.values()))]

    def features(self, was: FeatureState, now: FeatureState) -> tuple[Feature, ...]:
        """The features whose state went from `was` to `now`."""
        return tuple(new for old, new in self._feature_pairs if (old.state, new.state) == (was, now))

    def newly_unverified(self) -> tuple[Unverified, ...]:
        unpaired = Counter((self._renames.get(use.path, use.path), use.api) for use in self._before.result.unverified)
        new = []
        for use in self._after.result.unverified:
            unpaired[use.path, use.api] -= 1
            if unpaired[use.path, use.api] < 0:
                new.append(use)
        return tuple(new)

    @functools.cached_property
    def _feature_pairs(self) -> list[tuple[Feature, Feature]]:
        old, new = self._before.result.features, self._after.result.features
        pairs = _paired(
            [self._old(*_feature_site(feature, self._before)) for feature in old],
            [self._new(*_feature_site(feature, self._after)) for feature in new],
        )
        return [(old[pairs[n]], new[n]) for n in sorted(pairs)]

    def _new(self, subject: tuple[str, ...], place: Place, scope: str) -> _Site:
        return _Site(subject, place.path, scope, *_text_at(place, self._after))

    def _old(self, subject: tuple[str, ...], place: Place, scope: str) -> _Site:
        path, (line, neighbours) = self._renames.get(place.path, place.path), _text_at(place, self._before)
        return _Site(subject, path, scope, line, neighbours, line not in self._lines_now(path, place.cell))


def _paired(old: Sequence[_Site], new: Sequence[_Site]) -> dict[int, int]:
    """For each new site that has a counterpart, the position of that old site."""
    pairs: dict[int, int] = {}
    for key in _KEYS:
        waiting: defaultdict[Hashable, deque[int]] = defaultdict(deque)
        for position in sorted(set(range(len(old))) - set(pairs.values())):
            if (value := key(old[position])) is not None:
                waiting[value].append(position)
        for position, site in enumerate(new):
            if position not in pairs and (candidates := waiting.get(key(site))):
                pairs[position] = candidates.popleft()
    return pairs


def _finding_site(finding: Finding) -> tuple[tuple[str, ...], Place, str]:
    return (finding.rule, subject_of(finding)), finding.place, finding.scope


def _feature_site(feature: Feature, survey: Survey) -> tuple[tuple[str, ...], Place, str]:
    """A dead feature names its absent API and a live one its first, so the guard's first use identifies both."""
    first = survey.guards[feature.place].uses[0]
    return (first.api,), first.place, first.scope


def _text_at(place: Place, survey: Survey) -> tuple[str, tuple[str, str]]:
    lines = survey.lines(place.path, place.cell)
    above, line, below = (
        _squeezed(lines[number - 1]) if 1 <= number <= len(lines) else ""
        for number in range(place.line - 1, place.line + 2)
    )
    return line, (above, below)


def _squeezed(line: str) -> str:
    return "".join(line.split())
