"""Imports of standard-library modules that the target Python lacks, and that no wheel supplies."""

import dataclasses
from collections.abc import Iterator

from compatcheck.model.evidence import CheckedVersion, FailingUse, NearestRelease, Outcome, Role
from compatcheck.model.queries import AT_IMPORT, Failure, FailureKind, Verdict
from compatcheck.source.project.codebase import Codebase
from compatcheck.source.project.own_imports import OwnImport
from compatcheck.source.project.standard_library import PYTHON, nearest_python_with
from compatcheck.verdicts.entries import entries_to
from compatcheck.verdicts.handlers import catch_of
from compatcheck.verdicts.lookups import Lookups
from compatcheck.verdicts.reachability import Reachability, Reached
from compatcheck.verdicts.uses import UseChecker

_RAISES = ("ModuleNotFoundError", "ImportError", "Exception", "BaseException")
# Packages that install such a module through a `.pth` file, and not under its own name.
_SHIMS = {"distutils": "_distutils_hack"}


def dropped_modules(
    codebase: Codebase, lookups: Lookups, reachability: Reachability, checker: UseChecker
) -> Iterator[FailingUse]:
    for path in codebase.facts:
        for module, site in codebase.missing_standard_imports(path):
            if reachability.of(path, site, None) is not Reached.YES or _may_be_supplied(module, path, lookups):
                continue
            failure = Failure(FailureKind.MODULE, AT_IMPORT, module, _RAISES, PYTHON)
            context = reachability.context(path, site)
            entries = entries_to(path, failure if context.import_time else None, None, codebase, reachability)
            if entries.reached is Reached.YES:
                catch = catch_of(codebase.facts[path], context, failure)
                yield checker.handled(_failing(site, failure, codebase), path, catch, None)


def _may_be_supplied(module: str, path: str, lookups: Lookups) -> bool:
    providers = lookups.providers(path)
    if module in _SHIMS and path.rpartition("/")[2] == "setup.py":
        return True  # by the build environment
    if any(module in name.replace("-", "_") for name in providers.unread()):
        return True
    names = (module, *filter(None, [_SHIMS.get(module)]))
    return any(lookups.query_cache.claims(providers.base, name).packages for name in names)


def _failing(site: OwnImport, failure: Failure, codebase: Codebase) -> FailingUse:
    target, nearest = codebase.python, nearest_python_with(failure.missing, codebase.python)
    checked = CheckedVersion(PYTHON, _spelled(target))
    outcomes = [Outcome(checked, Verdict.ABSENT, failure)]
    if nearest > target:  # a guard around it will start to work, which one around a removed module never does
        newer = dataclasses.replace(checked, version=_spelled(nearest), role=Role.NEWEST)
        outcomes.append(Outcome(newer, Verdict.PRESENT))
    context = codebase.facts[site.path].contexts[site.context]
    return FailingUse(
        api=failure.missing,
        place=codebase.place(site.path, site.line, site.column, site.end_column),
        scope=context.scope,
        import_time=context.import_time,
        outcomes=tuple(outcomes),
        nearest=NearestRelease(_spelled(nearest), newer=nearest > target),
    )


def _spelled(python: tuple[int, int]) -> str:
    return f"{python[0]}.{python[1]}"
