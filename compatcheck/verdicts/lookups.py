"""Each distinct query of the project, with its answer at every version that is checked."""

import functools
import logging
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from compatcheck.lookup.providers import Supplies, Supply, View
from compatcheck.lookup.query_cache import Oracle
from compatcheck.lookup.requests import Wheels
from compatcheck.model.queries import Answer, Query, Verdict, unknown
from compatcheck.pins.model import Declarations
from compatcheck.settings.model import Settings
from compatcheck.source.facts import Use
from compatcheck.source.project.codebase import Codebase
from compatcheck.verdicts.patches import Patches

log = logging.getLogger(__name__)


@dataclass(eq=False, slots=True)
class Lookup:
    text: str
    query: Query
    supply: Supply
    answers: dict[str, Answer] = field(default_factory=dict)  # by the key of the wheels
    present: bool = False  # at every version that runs, and at every floor


class Lookups:
    def __init__(self, declarations: Declarations, settings: Settings, oracle: Oracle) -> None:
        self._settings, self.oracle = settings, oracle
        self.scope_of = functools.cache(declarations.scope_of)
        self._supplies: dict[str, Supplies] = {}
        self._tables: dict[str, dict[str, Lookup]] = {}
        self._used: dict[str, set[Supply]] = {}
        self._made: dict[str, dict[str, Lookup]] = defaultdict(dict)  # some were only expected, and are in no table
        self._patches = Patches()
        self._patched = functools.cache(self._with_patches)

    def supplies(self, path: str) -> Supplies:
        """The libraries of the scope that governs `path`."""
        scope = self.scope_of(path)
        if scope.path not in self._supplies:
            self._supplies[scope.path] = Supplies(scope, self._settings, self.oracle)
        return self._supplies[scope.path]

    def expect(self, path: str, uses: Iterable[Use]) -> None:
        """Resolve a file's pins and get the work on its queries going, ahead of need."""
        texts = {use[0] for use in uses}.difference(self._made[self.scope_of(path).path])
        if not texts:
            return
        base, lookups = self.supplies(path).base, self._look_up(path, texts)
        views = ((text, view) for text, lookup in lookups.items() for view in lookup.supply.views)
        self.oracle.expect(
            base, {text: view.checked.distribution for text, view in views if view.wheels.key == base.key}
        )

    def ask_all(self, codebase: Codebase) -> None:
        """Put the queries to one set of wheels after another, so that each set is read once."""
        texts: dict[str, set[str]] = defaultdict(set)
        a_file_in = {}
        for path in codebase.facts:
            if uses := codebase.library_uses(path):
                scope = self.scope_of(path).path
                texts[scope].update([use[0] for use in uses])
                a_file_in[scope] = path
        self._tables = {scope: self._look_up(a_file_in[scope], texts[scope]) for scope in texts}
        self._used = {scope: {lookup.supply for lookup in table.values()} for scope, table in self._tables.items()}
        for supply in sorted(self.imported(), key=lambda supply: supply.library):
            for checked in (view.checked for view in supply.views):
                log.debug(
                    "import: %s is %s %s (%s)", supply.library, checked.distribution, checked.version, checked.role
                )
        asked: dict[str, tuple[Wheels, list[tuple[Lookup, str]]]] = {}
        for lookup in self.all():
            for view in lookup.supply.views:
                asked.setdefault(view.wheels.key, (view.wheels, []))[1].append((lookup, view.checked.distribution))
        self._patches.add_from_project(codebase.patches)
        for key, (wheels, lookups) in asked.items():
            answers = self.oracle.answers(wheels, {lookup.text: owner for lookup, owner in lookups})
            for lookup, _ in lookups:
                answer = lookup.answers[key] = answers[lookup.text]
                if answer.patches:
                    self._patches.add_from_import(lookup.query.module, answer.patches)
        for lookup in self.all():
            lookup.present = {answer.verdict for answer in lookup.answers.values()} == {Verdict.PRESENT}

    def all(self) -> list[Lookup]:
        return [lookup for table in self._tables.values() for lookup in table.values()]

    def asked_supplies(self) -> list[Supplies]:
        return [self._supplies[scope] for scope in self._tables]

    def imported(self) -> list[Supply]:
        """Each library that the project uses, once for each scope."""
        return [supply for supplies in self._used.values() for supply in supplies]

    def libraries_of(self, path: str, view: View) -> set[str]:
        """The import names through which the scope of `path` uses `view`."""
        return {supply.library for supply in self._used.get(self.scope_of(path).path, ()) if supply.offers(view)}

    def table(self, path: str) -> dict[str, Lookup]:
        """The look-up of each use in the file at `path`, by its query."""
        return self._tables.get(self.scope_of(path).path, {})

    def answer(self, lookup: Lookup, view: View | None) -> Answer:
        """The answer in a world where `view` is installed. Any other library is at the version that runs."""
        views = lookup.supply.views
        if not views:
            return unknown(lookup.supply.reason)
        if view is None or not (view.wheels.key in lookup.answers or lookup.supply.offers(view)):
            view = views[0]
        if view.wheels.key not in lookup.answers:
            answers = self.oracle.answers(view.wheels, {lookup.text: view.checked.distribution})
            lookup.answers[view.wheels.key] = answers[lookup.text]
        answer = lookup.answers[view.wheels.key]
        return self._patched(lookup, view.wheels.key) if answer.failure else answer

    def _with_patches(self, lookup: Lookup, wheels_key: str) -> Answer:
        return self._patches.applied_to(lookup.answers[wheels_key], lookup.query)

    def _look_up(self, path: str, texts: set[str]) -> dict[str, Lookup]:
        made, supplies = self._made[self.scope_of(path).path], self.supplies(path)
        for text in sorted(texts - made.keys()):
            query = Query.parse(text)
            made[text] = Lookup(text, query, supplies.of(query))
        return {text: made[text] for text in sorted(texts)}
