"""One side of a comparison: a check's result, with the extra facts that comparing needs."""

import functools
import gc
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from compatcheck import pipeline
from compatcheck.analysis import ResolvedUses
from compatcheck.inputs import Inputs
from compatcheck.model.evidence import CheckedGuard, Role
from compatcheck.model.findings import Finding, Place, Result
from compatcheck.review.arguments import PositionalCall, positional_calls, shifted_arguments
from compatcheck.runner import OpenProject
from compatcheck.source.text import source_lines
from compatcheck.support.progress import Progress


@dataclass
class Survey:
    """No baseline is applied to its result."""

    lines: Callable[[str, int | None], Sequence[str]]  # of a path and a cell
    result: Result = field(init=False)
    # By distribution: the versions of everything that is installed, and the scopes that import it.
    versions: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    imported: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    guards: dict[Place, CheckedGuard] = field(default_factory=dict)  # by the place of each guarded use
    calls: dict[str, list[PositionalCall]] = field(default_factory=dict)  # by Python version

    def record(self, inputs: Inputs, resolved: ResolvedUses) -> None:
        lookups = resolved.lookups
        for providers in lookups.asked_providers():
            for name, version in lookups.query_cache.resolved(providers.base.request).versions.items():
                self.versions[name].add(version)
        for path in resolved.codebase.facts:
            table = lookups.table(path)
            for provider in {table[use.query].provider for use in resolved.codebase.library_uses(path)}:
                for checked in (view.checked for view in provider.views if view.checked.role is Role.RUNS):
                    self.versions[checked.distribution].add(checked.version)
                    self.imported[checked.distribution].add(lookups.scope_of(path).path)
        for guard in resolved.resolution.evidence.guards:
            self.guards.update((use.place, guard) for use in guard.uses)
        self.calls[inputs.target.python_version] = list(positional_calls(resolved.codebase, lookups))


def survey(
    project: OpenProject,
    targets: Sequence[Inputs],
    progress: Progress,
    earlier: Survey | None = None,
    renames: Mapping[str, str] | None = None,
) -> Survey:
    """Check the project. With an `earlier` survey, the result also has the arguments that shifted since then."""
    surveyed = Survey(functools.cache(functools.partial(source_lines, project.root)))

    def compare(inputs: Inputs, resolved: ResolvedUses) -> list[Finding]:
        surveyed.record(inputs, resolved)
        if earlier is None:
            return []
        python = inputs.target.python_version
        old_calls = earlier.calls.get(python, next(iter(earlier.calls.values())))
        return shifted_arguments(old_calls, earlier.lines, surveyed.calls[python], surveyed.lines, renames or {})

    reading = project.start_reading()
    analysis = pipeline.analyse(targets, reading, project.store, progress, baseline=False, extra_rule=compare)
    surveyed.result = analysis.result
    gc.collect()  # the libraries' surfaces are large, and another check follows
    return surveyed
