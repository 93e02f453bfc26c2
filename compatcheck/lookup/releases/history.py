"""An API's verdicts across the releases of its distribution."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from packaging.version import Version

from compatcheck.lookup.engine import QueryEngine
from compatcheck.lookup.installs import wheel_key
from compatcheck.lookup.releases.search import Known, nearest_present, next_for_history
from compatcheck.lookup.requests import InstallRequest, Search, SingleRelease
from compatcheck.lookup.result_store import ResultStore
from compatcheck.lookup.tables import Nearest, Table
from compatcheck.model.findings import ReleaseSpan
from compatcheck.model.queries import Answer, Query, Verdict
from compatcheck.model.wheel import Release
from compatcheck.pins.model import EffectiveRequirement
from compatcheck.support.errors import CompatcheckError

# Apart from the answers of a check, so that a snapshot holds a search's result and not its steps.
PROBES = Table("probes", Answer)
VETTED = Table("vetted probes", Answer)
SAMPLES = 17


class Releases:
    """The releases of one distribution, each read by itself."""

    def __init__(
        self, engine: QueryEngine, results: ResultStore, request: InstallRequest, requirement: EffectiveRequirement
    ) -> None:
        self._engine, self._results, self._request, self._requirement = engine, results, request, requirement

    def nearest(self, search: Search, texts: Sequence[str], notify: Callable[[str], None]) -> dict[str, Nearest]:
        """The searches for all `texts` advance together, so that each release is read once."""
        found: dict[str, Nearest] = {}
        try:
            releases, start = self._around(search)
            known: dict[str, dict[int, Verdict]] = {text: {} for text in texts}
            while len(found) < len(texts):
                wanted = defaultdict(list)
                for text in (text for text in texts if text not in found):
                    position, done = nearest_present(known[text], start, len(releases))
                    release = None if position is None else releases[position]
                    if done:
                        found[text] = Nearest(release.version) if release else _none_found(known[text], releases, start)
                    elif position is not None:
                        wanted[position].append(text)
                for position, asked in sorted(wanted.items()):
                    for text, answer in self._answers(releases[position], asked).items():
                        known[text][position] = answer.verdict
        except CompatcheckError as error:
            # The absence is proven already; only the advice is lost.
            notify(f"could not search the other releases of {self._requirement.name}: {error}")
        return found

    def spans(self, specifier: str, dotted_name: str) -> tuple[ReleaseSpan, ...]:
        releases = self._engine.installs.candidates(self._request, self._requirement, specifier)
        if not releases:
            raise CompatcheckError(f"no release of {self._requirement.name}{specifier} has a wheel that we can read")
        answers: dict[int, Answer] = {}
        verdicts: dict[int, Verdict] = {}
        while (position := next_for_history(verdicts, len(releases), SAMPLES)) is not None:
            answers[position] = self._resolve_name(releases[position], dotted_name)
            verdicts[position] = answers[position].verdict
        runs = (list(run) for _, run in itertools.groupby(sorted(answers), key=verdicts.__getitem__))
        return tuple(
            ReleaseSpan(releases[run[0]].version, releases[run[-1]].version, verdicts[run[0]], answers[run[0]].reason)
            for run in runs
        )

    def _resolve_name(self, release: Release, dotted_name: str) -> Answer:
        """A dotted name doesn't say where its module ends, so the longest one that imports is taken."""
        parts = dotted_name.split(".")
        modules = [".".join(parts[:length]) for length in range(1, len(parts) + 1)]
        imports = self._answers(release, modules)
        length = max(
            (n for n, module in enumerate(modules, 1) if imports[module].verdict is Verdict.PRESENT), default=1
        )
        name, *steps = parts[length:] or [""]
        text = Query(modules[length - 1], name or None, tuple(f".{step}" for step in steps)).text
        answer = self._vetted(release, text)
        deeper = imports[modules[min(length, len(modules) - 1)]]
        return deeper if answer.verdict is Verdict.ABSENT and deeper.verdict is Verdict.UNKNOWN else answer

    def _around(self, search: Search) -> tuple[list[Release | None], int]:
        """The releases to search, with a gap for the start, which may be yanked or from elsewhere."""
        start = Version(search.start)
        others = [
            (Version(r.version), r) for r in self._engine.installs.candidates(self._request, self._requirement, "")
        ]
        newer = [r for version, r in others if start < version and (not search.end or version <= Version(search.end))]
        older = [r for version, r in others if version < start and not search.end]
        return [*older, None, *newer], len(older)

    def _vetted(self, release: Release, text: str) -> Answer:
        wheels = SingleRelease(wheel_key(release, self._request), self._request, self._requirement, release.version)

        def compute(_: list[str]) -> dict[str, Answer]:
            answers = self._engine.vetted(wheels, dict(self._answers(release, [text])))
            self._engine.forget(wheels)
            return answers

        return self._results.get_or_compute(VETTED, wheels.key, [text], compute)[text]

    def _answers(self, release: Release | None, texts: Sequence[str]) -> Mapping[str, Answer]:
        assert release is not None
        wheels = SingleRelease(wheel_key(release, self._request), self._request, self._requirement, release.version)

        def compute(unknown: list[str]) -> dict[str, Answer]:
            answers = self._engine.probes(wheels, dict.fromkeys(unknown, release.name))
            self._engine.forget(wheels)
            return answers

        return self._results.get_or_compute(PROBES, wheels.key, texts, compute)


def _none_found(known: Known, releases: Sequence[Release | None], start: int) -> Nearest:
    unverified = [position for position, verdict in known.items() if verdict is Verdict.UNKNOWN]
    if unverified and (release := releases[min(unverified, key=lambda position: (abs(position - start), position))]):
        return Nearest(unverified=release.version)
    return Nearest(is_exhaustive=len(known) == len(releases) - 1)
