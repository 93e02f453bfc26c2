"""What the answers about one library rest on, so that they outlive a change to any other wheel."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from typing import Self

from compatcheck.support.records import Record


class Dependencies(Record, frozen=True):
    """All that was asked of a `WheelSet`. Any set that replies the same to these gives the same answers."""

    top_levels: tuple[str, ...] = ()  # those that no wheel holds count too, as a new wheel may hold them
    versions: tuple[str, ...] = ()  # the distributions whose version was read

    def union(self, other: Self) -> "Dependencies":
        return Dependencies(
            tuple(sorted({*self.top_levels, *other.top_levels})), tuple(sorted({*self.versions, *other.versions}))
        )


class DependencyGraph:
    """Who has looked at which top-level package.

    A module is evaluated once, for whichever question needs it first. So what it looks at is charged to its own
    package, and a question depends on all that it reaches through the packages that it looks at.
    """

    def __init__(self) -> None:
        self.running_module: Callable[[], str | None] = lambda: None  # None while no library's import is under way
        self._subject: Hashable = None
        self._uses: dict[Hashable, set[Hashable]] = defaultdict(set)  # a `str` is a package, and a tuple is a subject
        self._versions: dict[Hashable, set[str]] = defaultdict(set)

    @contextmanager
    def working_on(self, subject: Hashable) -> Iterator[None]:
        """Charge `subject` with what is looked at outside of any import."""
        outer, self._subject = self._subject, (subject,)
        try:
            yield
        finally:
            self._subject = outer

    def note_package(self, top_level: str) -> None:
        self._uses[self._user()].add(top_level)

    def note_version(self, distribution: str) -> None:
        self._versions[self._user()].add(distribution)

    def note_reuse(self, subject: Hashable) -> None:
        """The result of the work on `subject` is used here."""
        if (node := (subject,)) in self._uses or node in self._versions:
            self._uses[self._user()].add(node)

    def of(self, subjects: Iterable[Hashable]) -> Dependencies:
        reached: set[Hashable] = {(subject,) for subject in subjects}
        pending = list(reached)
        while pending:
            new = self._uses.get(pending.pop(), set()) - reached
            reached |= new
            pending += new
        versions = {name for node in reached for name in self._versions.get(node, ())}
        return Dependencies(tuple(sorted(node for node in reached if isinstance(node, str))), tuple(sorted(versions)))

    def _user(self) -> Hashable:
        module = self.running_module()
        return self._subject if module is None else module.partition(".")[0]
