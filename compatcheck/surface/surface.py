"""What a set of wheels offers, told without running any of it."""

import ast
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TypeVar

from compatcheck.evaluate import Frame, Module, Source, limits, room_to_work, run_block, truth_of
from compatcheck.model.queries import INTERNAL_ERROR, Answer, Query, Verdict, unknown
from compatcheck.model.target import Target
from compatcheck.surface import steps
from compatcheck.surface.dependencies import Dependencies
from compatcheck.surface.library import Library
from compatcheck.surface.modules import names
from compatcheck.surface.modules.children import Children
from compatcheck.surface.site import Site
from compatcheck.surface.wheel_set import WheelSet
from compatcheck.syntax.parsing import parse

T = TypeVar("T")


class Surface:
    def __init__(self, wheels: WheelSet, target: Target, on_first_read: Callable[[str], None] = lambda _: None) -> None:
        """`on_first_read` gets each name as it is added to `distributions_read`."""
        self._library = Library(Site(wheels, target, on_first_read))
        self.distributions_read = self._library.site.distributions_read
        self._subject = ""  # of the last question, as in `dependencies`

    def ask(self, query: Query) -> Answer:
        def work() -> Answer:
            found = steps.answer(self._library, query)
            if found.failure and (reads := self._library.reads_behind(found.failure)):
                return replace(found, failure=replace(found.failure, reads=reads))
            if query.steps or found.failure:
                return found
            patches = self._library.patches()
            return replace(found, patches=patches) if patches else found

        self._subject = query.top_level
        found = self._isolated(work) or unknown("the library's code is too deep or too costly to follow")
        return INTERNAL_ERROR if found.verdict is Verdict.UNKNOWN and self.has_crashed else found

    @property
    def has_crashed(self) -> bool:
        """Whether a bug of ours may have cost the last question its answer."""
        machine = self._library.machine
        return bool(machine.crashed & machine.outside.closure)

    def children(self, package: str) -> Children | None:
        """None unless the package imports, and every child but those listed is proven absent."""
        self._subject = package.partition(".")[0]
        return self._isolated(lambda: names.children(self._library, package))

    def holds(self, program: str) -> bool | None:
        """The truth of a program's last expression with these wheels installed, or None if it can't be told."""
        tree, machine = parse(program), self._library.machine
        last = tree.body.pop() if tree and tree.body else None
        if tree is None or not isinstance(last, ast.Expr):
            return None

        def work() -> bool | None:
            module = Module("__main__")
            frame = machine.frame = Frame(machine, module, Source("", program), module.names, module.names)
            run_block(tree.body, frame)
            return truth_of(last.value, frame)

        self._subject = program
        return self._isolated(work)

    def dependencies(self, subjects: Iterable[str]) -> Dependencies:
        """What all that was said of these subjects rests on. Each is a top-level name, or a program for `holds`."""
        return self._library.site.dependencies.of(("question", subject) for subject in subjects)

    def _isolated(self, work: Callable[[], T]) -> T | None:
        """Answer one question, and take back whatever it wrote, such as a lazy module's cache."""
        self._library.begin()
        with room_to_work(), self._library.site.dependencies.working_on(("question", self._subject)):
            try:
                result: T | None = self._library.machine.attempt(work).result
            except limits.GAPS as error:
                self._library.machine.gap(error)
                return None
        return result
