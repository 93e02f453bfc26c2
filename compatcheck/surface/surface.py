"""What a set of wheels offers, told without running any of it."""

import ast
import gc
import weakref
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from compatcheck.evaluate import expressions, limits, outline, statements
from compatcheck.evaluate.limits import LimitError
from compatcheck.evaluate.machine import Frame, room_to_work
from compatcheck.evaluate.objects import Module
from compatcheck.queries import Answer, Query, Verdict, unknown
from compatcheck.surface import steps
from compatcheck.surface.library import Library
from compatcheck.surface.site import Site
from compatcheck.surface.wheel_set import WheelSet
from compatcheck.target import Target

T = TypeVar("T")

_MANY_OBJECTS = 10_000


class Surface:
    def __init__(self, wheels: WheelSet, target: Target) -> None:
        self._library = Library(Site(wheels, target))
        weakref.finalize(self, gc.unfreeze).atexit = False

    def ask(self, query: Query) -> Answer:
        def work() -> Answer:
            found = steps.answer(self._library, query)
            if query.steps or found.verdict is Verdict.ABSENT:
                return found
            patches = self._library.patches()
            return replace(found, patches=patches) if patches else found

        return self._isolated(work) or unknown("the library's code is too deep or too costly to follow")

    def holds(self, program: str) -> bool | None:
        """The truth of a program's last expression with these wheels installed, or None if it can't be told."""
        tree, machine = outline.parse(program), self._library.machine
        last = tree.body.pop() if tree and tree.body else None
        if tree is None or not isinstance(last, ast.Expr):
            return None

        def work() -> bool | None:
            module = Module("__main__")
            frame = machine.frame = Frame(machine, module, outline.Source("", program), module.names, module.names)
            statements.run_block(tree.body, frame)
            return expressions.test(last.value, frame)

        return self._isolated(work)

    def _isolated(self, work: Callable[[], T]) -> T | None:
        """Answer one question, and take back whatever it wrote, such as a lazy module's cache."""
        self._library.begin()
        with room_to_work():
            try:
                result: T | None = self._library.machine.attempt(work).result
            except (LimitError, RecursionError, *limits.SLIPS):
                return None
            finally:
                if gc.get_count()[0] > _MANY_OBJECTS:
                    gc.freeze()  # they live as long as this surface does, so scanning them is wasted

        return result
