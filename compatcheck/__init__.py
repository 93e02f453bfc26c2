"""Find features that are silently switched off.

The names in `__all__` are the whole public API: `check` runs a check, and the rest serve to write a rule.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from compatcheck.api import check
    from compatcheck.model.evidence import (
        Catcher,
        CheckedGuard,
        CheckedVersion,
        DeprecatedUse,
        Evidence,
        FailingUse,
        Handling,
        LibraryUse,
        NearestRelease,
        Outcome,
        Problem,
        Role,
        UndeclaredLibrary,
    )
    from compatcheck.model.findings import (
        FeatureState,
        Finding,
        FloorFix,
        HandlerFix,
        Label,
        Place,
        Result,
        Severity,
        WarningSite,
    )
    from compatcheck.model.guards import Fallback, FallbackKind
    from compatcheck.model.queries import Failure, FailureKind, Link, Verdict
    from compatcheck.model.rule import Rule, page_beside
    from compatcheck.support.errors import CompatcheckError

__all__ = [
    "Catcher",
    "CheckedGuard",
    "CheckedVersion",
    "CompatcheckError",
    "DeprecatedUse",
    "Evidence",
    "FailingUse",
    "Failure",
    "FailureKind",
    "Fallback",
    "FallbackKind",
    "FeatureState",
    "Finding",
    "FloorFix",
    "HandlerFix",
    "Handling",
    "Label",
    "LibraryUse",
    "Link",
    "NearestRelease",
    "Outcome",
    "Place",
    "Problem",
    "Result",
    "Role",
    "Rule",
    "Severity",
    "UndeclaredLibrary",
    "Verdict",
    "WarningSite",
    "check",
    "page_beside",
]

_HOMES = ("support.errors", "model.findings", "model.queries", "model.guards", "model.evidence", "model.rule", "api")


def __getattr__(name: str) -> object:
    """Load on first use, since the command line imports this package on every commit."""
    if name in __all__:
        for home in _HOMES:
            namespace = vars(importlib.import_module(f"{__name__}.{home}"))
            if name in namespace:
                return namespace[name]
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
