"""The evaluator over a set of wheels, with what is remembered from one question to the next."""

import re
from collections.abc import Callable, Hashable, Iterator
from functools import partial
from typing import TypeVar

from compatcheck.evaluate import limits
from compatcheck.evaluate.interpreter import new_machine
from compatcheck.evaluate.objects import Module
from compatcheck.evaluate.values import MORE, SCALARS
from compatcheck.surface.site import Site
from compatcheck.surface.sources import source_members, texts_of

T = TypeVar("T")


class Library:
    def __init__(self, site: Site) -> None:
        self.site, self.machine = site, new_machine(site)
        self._closures: dict[Module, frozenset[Module]] = {}
        self._lines: dict[str, dict[Module, tuple[str, ...]]] = {}  # by the word that they hold
        self._memory: dict[Hashable, object] = {}

    def remember(self, key: Hashable, work: Callable[[], T]) -> T:
        if key not in self._memory:
            self._memory[key] = work()
        return self._memory[key]  # type: ignore[return-value]

    def begin(self) -> None:
        """Start a question, which sees the patches of only those modules that it imports itself."""
        machine = self.machine
        machine.outside.imports.clear()
        machine.steps, machine.files_read, machine.rules_out = limits.STEPS, 0, None
        machine.sees = lambda module: any(module in self.closure(root) for root in machine.outside.imports)

    def closure(self, root: Module) -> frozenset[Module]:
        """The modules that have run once this one is imported."""
        if root not in self._closures:
            parent = self.machine.modules.get(root.name.rpartition(".")[0])
            seen = set(self.closure(parent)) if parent else set()
            pending = [root]
            while pending:
                module = pending.pop()
                if module not in seen:
                    seen.add(module)
                    pending += module.imports
            self._closures[root] = frozenset(seen)
        return self._closures[root]

    def imported(self) -> set[Module]:
        """The modules that the current question has imported."""
        return set().union(*map(self.closure, self.machine.outside.imports))

    def patches(self) -> tuple[str, ...]:
        """What the current question's imports add to modules and classes that would be without it otherwise."""
        return self.remember(frozenset(self.machine.outside.imports), self._find_patches)

    def _find_patches(self) -> tuple[str, ...]:
        writers = [module for module in self.imported() if module.patched]
        found = (self.remember((one, len(one.patched)), partial(self._patches_by, one)) for one in writers)
        return tuple(sorted(set[str]().union(*found)))

    def _patches_by(self, writer: Module) -> set[str]:
        found = set()
        for names, key in writer.patched:
            owner = names.home and self.machine.modules.get(names.home.name.partition(".")[0])
            is_name = (key is MORE or isinstance(key, str)) and type(names.patches[key].original) not in SCALARS
            if is_name and not (owner and writer in self.closure(owner)):
                found.add(f"{names.label}.{'*' if key is MORE else key}".lstrip("."))
        return found

    def lines_near(self, module: Module, word: str) -> Iterator[str]:
        """The lines that hold a word, among the imported sources of a module's library."""
        known = self._lines.setdefault(word, {})
        for other in self._near(module):
            if other not in known:
                known[other] = tuple(_lines_with(other.source.text, word)) if other.source else ()
            yield from known[other]

    def _near(self, module: Module) -> list[Module]:
        top_level = module.name.partition(".")[0]
        return self.remember(
            (module, *self.machine.outside.imports),
            lambda: [
                other for other in self.imported() | self.closure(module) if other.name.partition(".")[0] == top_level
            ],
        )

    def all_texts(self, module: Module) -> Iterator[tuple[str, str]]:
        """Every source of a module's library, imported or not."""
        wheel = self.site.wheel_of(module.path)
        return texts_of(wheel, source_members(wheel, module.name.partition(".")[0])) if wheel else iter(())

    def spelt_names(self, module: Module) -> frozenset[str]:
        """Every name that a scan of a library's files could yield: those quoted or defined, and those of files."""

        def collect() -> Iterator[str]:
            for member, text in self.all_texts(module):
                yield from re.findall(r"\w+", member)
                yield from re.findall(r"\n(?:class |def |async def |(?=\w+ *[:=]))(\w+)", f"\n{text}")
                yield from re.findall(r"[\"'](\w+)(?=[\"'])", text)

        return self.remember(("names", module.name.partition(".")[0]), lambda: frozenset(collect()))


def _lines_with(text: str, word: str) -> Iterator[str]:
    position = text.find(word)
    while position >= 0:
        start, end = text.rfind("\n", 0, position) + 1, text.find("\n", position) % (len(text) + 1)
        # The arguments of a long `setattr` stand on lines of their own.
        call = text.rfind("setattr(\n", max(start - 200, 0), start)
        yield text[start:end] if call < 0 else " " + "".join(text[call:end].split())
        position = text.find(word, end)
