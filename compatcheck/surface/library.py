"""The evaluator over a set of wheels, with what is remembered from one question to the next."""

from collections.abc import Callable, Hashable
from typing import TypeVar

from compatcheck.evaluate import Module, limits, new_machine
from compatcheck.model.queries import Failure, FailureKind
from compatcheck.surface.site import Site
from compatcheck.surface.sources import SourceTexts, source_members, texts_of

T = TypeVar("T")


class Library:
    def __init__(self, site: Site) -> None:
        self.site, self.machine = site, new_machine(site)
        self.depth = 0  # of the inferences that are under way
        self._memory: dict[Hashable, object] = {}
        site.dependencies.running_module = self._running_module

    def _running_module(self) -> str | None:
        running = self.machine.running
        return None if running is self.machine.outside else running.name

    def remember(self, key: Hashable, work: Callable[[], T]) -> T:
        if key not in self._memory:
            with self.site.dependencies.working_on(key):
                self._memory[key] = work()
        self.site.dependencies.note_reuse(key)
        return self._memory[key]  # type: ignore[return-value]

    def begin(self) -> None:
        """Start a question, which sees the patches of only those modules that it imports itself."""
        machine, outside = self.machine, self.machine.outside
        machine.patches.forget(outside)
        outside.closure, outside.reads, outside.imports = outside.bit, {}, {}
        machine.crashed &= ~outside.bit
        machine.steps, machine.files_read, machine.rules_out = limits.STEPS, 0, None

    def modules_in(self, mask: int) -> list[Module]:
        return [module for module in self.machine.modules.values() if module.bit & mask]

    def patches(self) -> tuple[str, ...]:
        """What the current question's imports add to modules, classes and tables that would lack it otherwise."""
        imported = self.machine.outside.closure & ~self.machine.outside.bit
        return self.remember(imported, lambda: tuple(sorted(self.machine.patches.made_by(imported))))

    def reads_behind(self, failure: Failure) -> tuple[str, ...]:
        """The data of other modules that the names of the failing module rest on."""
        owner = self.machine.modules.get(failure.owner)
        if owner is None or failure.kind in (FailureKind.MODULE, FailureKind.CALL):
            return ()
        return tuple(sorted({*owner.reads, *self.machine.outside.reads}))

    def all_texts(self, module: Module) -> SourceTexts:
        """Every source of a module's library, imported or not."""
        wheel, top_level = self.site.wheel_of(module.path), module.name.partition(".")[0]
        if wheel is None:
            return SourceTexts(())
        return self.remember(
            (SourceTexts, wheel.release.name, top_level),
            lambda: SourceTexts(texts_of(wheel, source_members(wheel, top_level))),
        )
