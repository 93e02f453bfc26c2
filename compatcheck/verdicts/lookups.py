"""Each distinct query of the project, with its answer at every version that is checked."""

import functools
import logging
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from compatcheck.lookup.providers import Provider, Providers, VersionView
from compatcheck.lookup.query_cache import QueryCache
from compatcheck.lookup.requests import Wheels
from compatcheck.model.queries import Answer, Query, Verdict, unknown
from compatcheck.pins.model import Declarations
from compatcheck.settings.model import Settings
from compatcheck.source.facts import Use
from compatcheck.source.project.codebase import Codebase
from compatcheck.verdicts.patches import LastingPatches

log = logging.getLogger(__name__)


@dataclass(eq=False, slots=True)
class Lookup:
    text: str
    query: Query
    provider: Provider
    answers: dict[str, Answer] = field(default_factory=dict)  # by the key of the wheels
    present: bool = False  # at every version that runs, and at every floor


class Lookups:
    def __init__(self, declarations: Declarations, settings: Settings, query_cache: QueryCache) -> None:
        self._settings, self.query_cache = settings, query_cache
        self.scope_of = functools.cache(declarations.scope_of)
        self._providers: dict[str, Providers] = {}
        self._tables: dict[str, dict[str, Lookup]] = {}  # by scope
        self._table_of_file: dict[str, dict[str, Lookup]] = {}
        self._used: dict[str, set[Provider]] = {}
        self._made: dict[str, dict[str, Lookup]] = defaultdict(dict)  # some were only expected, and are in no table
        self._patches = LastingPatches()
        self._patched = functools.cache(self._with_patches)

    def providers(self, path: str) -> Providers:
        """The libraries of the scope that governs `path`."""
        scope = self.scope_of(path)
        if scope.path not in self._providers:
            self._providers[scope.path] = Providers(scope, self._settings, self.query_cache)
        return self._providers[scope.path]

    def expect(self, path: str, uses: Iterable[Use]) -> None:
        """Resolve a file's pins and get the work on its queries going, ahead of need."""
        made = self._made[self.scope_of(path).path]
        texts = {use[0] for use in uses if use[0] not in made}
        if not texts:
            return
        base, lookups = self.providers(path).base, self._look_up(path, texts)
        views = ((text, view) for text, lookup in lookups.items() for view in lookup.provider.views)
        self.query_cache.expect(
            base, {text: view.checked.distribution for text, view in views if view.wheels.key == base.key}
        )

    def ask_all(self, codebase: Codebase) -> None:
        """Put the queries to one set of wheels after another, so that each set is read once."""
        texts: dict[str, set[str]] = defaultdict(set)
        a_file_in = {}
        for path in codebase.facts:
            if uses := [*codebase.library_uses(path), *codebase.questions(path)]:
                scope = self.scope_of(path).path
                texts[scope].update([use[0] for use in uses])
                a_file_in[scope] = path
        self._tables = {scope: self._look_up(a_file_in[scope], texts[scope]) for scope in texts}
        self._table_of_file = {path: self._tables.get(self.scope_of(path).path, {}) for path in codebase.facts}
        self._used = {
            scope: {lookup.provider for lookup in table.values() if not lookup.query.follows_objects}
            for scope, table in self._tables.items()
        }
        for provider in sorted(self.imported(), key=lambda provider: provider.library):
            for checked in (view.checked for view in provider.views):
                log.debug(
                    "import: %s is %s %s (%s)", provider.library, checked.distribution, checked.version, checked.role
                )
        asked: dict[str, tuple[Wheels, list[tuple[Lookup, str]]]] = {}
        for lookup in self.all():
            for view in lookup.provider.views:
                asked.setdefault(view.wheels.key, (view.wheels, []))[1].append((lookup, view.checked.distribution))
        self._patches.add_from_project(codebase)
        for key, (wheels, lookups) in asked.items():
            answers = self.query_cache.answers(wheels, {lookup.text: owner for lookup, owner in lookups})
            for lookup, _ in lookups:
                answer = lookup.answers[key] = answers[lookup.text]
                if answer.patches:
                    self._patches.add_from_import(lookup.query.module, answer.patches)
        for lookup in self.all():
            lookup.present = {answer.verdict for answer in lookup.answers.values()} == {Verdict.PRESENT}

    def all(self) -> list[Lookup]:
        return [lookup for table in self._tables.values() for lookup in table.values()]

    def asked_providers(self) -> list[Providers]:
        return [self._providers[scope] for scope in self._tables]

    def imported(self) -> list[Provider]:
        """Each library that the project uses, once for each scope."""
        return [provider for providers in self._used.values() for provider in providers]

    def libraries_of(self, path: str, view: VersionView) -> set[str]:
        """The import names through which the scope of `path` uses `view`."""
        return {provider.library for provider in self._used.get(self.scope_of(path).path, ()) if provider.offers(view)}

    def table(self, path: str) -> dict[str, Lookup]:
        """The look-up of each use in the file at `path`, by its query."""
        return self._table_of_file[path]

    def extra(self, path: str, text: str) -> Lookup:
        """A query that is needed only to confirm a failure."""
        return self._look_up(path, {text})[text]

    def patched(self, answer: Answer, query: Query) -> Answer:
        return self._patches.applied_to(answer, query)

    def answer(self, lookup: Lookup, view: VersionView | None) -> Answer:
        """The answer in a world where `view` is installed. Any other library is at the version that runs."""
        views = lookup.provider.views
        if not views:
            return unknown(lookup.provider.reason)
        if view is None or not (view.wheels.key in lookup.answers or lookup.provider.offers(view)):
            view = views[0]
        if view.wheels.key not in lookup.answers:
            answers = self.query_cache.answers(view.wheels, {lookup.text: view.checked.distribution})
            lookup.answers[view.wheels.key] = answers[lookup.text]
        answer = lookup.answers[view.wheels.key]
        return self._patched(lookup, view.wheels.key) if answer.failure else answer

    def _with_patches(self, lookup: Lookup, wheels_key: str) -> Answer:
        return self._patches.applied_to(lookup.answers[wheels_key], lookup.query)

    def _look_up(self, path: str, texts: set[str]) -> dict[str, Lookup]:
        made, providers = self._made[self.scope_of(path).path], self.providers(path)
        found = {}
        for text in sorted(texts):
            if text not in made:
                query = Query.parse(text)
                made[text] = Lookup(text, query, providers.of(query))
            found[text] = made[text]
        return found
