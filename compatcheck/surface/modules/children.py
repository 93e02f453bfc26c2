"""A package's submodules, from which a missing one is told without loading the evaluator."""

from compatcheck.model.queries import AT_IMPORT, Answer, Failure, FailureKind, Query, Verdict
from compatcheck.support.records import Record
from compatcheck.surface.spelling import closest

NO_MODULE = ("ModuleNotFoundError", "ImportError", "Exception", "BaseException")


class Children(Record, frozen=True):
    """Every child that a package may have. Importing any other is proven to fail."""

    package: str
    distribution: str
    files: tuple[str, ...]
    others: tuple[str, ...] = ()  # those without a file that code may make importable


def absent_child(children: Children, query: Query) -> Answer | None:
    """What `Surface.ask` says, if the query's module lies under a child that the package lacks."""
    child = query.module.removeprefix(f"{children.package}.").partition(".")[0]
    if not query.module.startswith(f"{children.package}.") or child in (*children.files, *children.others, "__init__"):
        return None
    missing, offers = f"{children.package}.{child}", closest(child, children.files)
    failure = Failure(
        FailureKind.MODULE, AT_IMPORT, missing, NO_MODULE, children.distribution, children.package, offers=offers
    )
    return Answer(Verdict.ABSENT, failure=failure)
