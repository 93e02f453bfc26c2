"""Answers questions from wheels. It is loaded only on the first cache miss."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING

from compatcheck.cache.store import Store
from compatcheck.lookup.import_names import prefixes
from compatcheck.lookup.installs import Installs
from compatcheck.lookup.library_store import LibraryStore
from compatcheck.lookup.namespaces import another_release_has, may_supply
from compatcheck.lookup.open_surfaces import OpenSurfaces
from compatcheck.lookup.parallel.replies import BatchResult, reply_to
from compatcheck.lookup.parallel.scheduler import FollowUp, Scheduler
from compatcheck.lookup.parallel.worker import Assignment
from compatcheck.lookup.providers import undeclared_requirement
from compatcheck.lookup.requests import Environment, SingleRelease, Wheels
from compatcheck.lookup.result_store import CachedResultStore
from compatcheck.lookup.summary_choice import worth_summarising
from compatcheck.lookup.tables import ANSWERS, Branch, Homes, PackageOwners, Table
from compatcheck.lookup.unbuilt import without_build_products
from compatcheck.lookup.vetoes import SetSurroundings, with_vetoes
from compatcheck.model.queries import INTERNAL_ERROR, Answer, Query, Verdict
from compatcheck.model.target import Target
from compatcheck.model.wheel import Release
from compatcheck.support import codec
from compatcheck.support.progress import Progress
from compatcheck.surface.dependencies import Dependencies
from compatcheck.surface.modules.children import Children, absent_child
from compatcheck.surface.modules.moved import HomeFinder
from compatcheck.surface.modules.namespaces import absence_of
from compatcheck.surface.summaries.answers import answer_from
from compatcheck.surface.summaries.model import ModuleSummary
from compatcheck.surface.wheel_set import prefetch_modules
from compatcheck.veto.model import AbsentName

if TYPE_CHECKING:
    from compatcheck.surface.summaries.summariser import Summariser

# These are in the `LibraryStore`, and hold what the surface said, before the veto.
LIBRARY_ANSWERS = Table("library apis", Answer)
LIBRARY_BRANCHES = Table("library branches", Branch)
LIBRARY_HOMES = Table("library homes", Homes)
LIBRARY_OWNERS = Table("library packages", PackageOwners)
CHILDREN = Table("children", Children)
SUMMARIES = Table("library summaries", ModuleSummary)


class QueryEngine:
    def __init__(self, target: Target, store: Store, results: CachedResultStore, progress: Progress) -> None:
        self._store, self._results, self._progress = store, results, progress
        self.installs = Installs(target, store, results, progress)
        self._libraries: dict[str, LibraryStore] = {}
        self._surfaces = OpenSurfaces()
        self._head_start: dict[str, Scheduler] = {}  # for one set of wheels at most, as a worker takes much memory
        self._home_finder: tuple[Release, HomeFinder] | None = None

    def close(self) -> None:
        for scheduler in self._head_start.values():
            scheduler.close()
        self._surfaces.close()
        self.installs.close()

    def claims(self, wheels: Environment, name: str) -> PackageOwners:
        """`name` is a top-level name, or the text of an import from a namespace that no wheel claims."""
        if name.isidentifier():
            return self._owners(wheels, name)
        answer = self._absent_from_namespace(wheels, Query.parse(name), sorted(self.installs.members(wheels)))
        return PackageOwners(
            {answer.failure.missing: (answer.failure.distribution,)} if answer and answer.failure else {}
        )

    def expect(self, wheels: Environment, owners: Mapping[str, str]) -> None:
        known = self._results.known(ANSWERS, wheels.key)
        new = {text: owner for text, owner in owners.items() if not (text in known or self._stored(wheels, text))}
        prefetch_modules(self.installs.installed(wheels), [Query.parse(text).module for text in new])
        if not self._head_start:
            self._head_start[wheels.key] = Scheduler(partial(self._assignment, wheels))
        if wheels.key in self._head_start:
            self._head_start[wheels.key].expect(new, partial(self._surface, wheels))

    def answers(self, wheels: Wheels, owners: Mapping[str, str]) -> dict[str, Answer]:
        """`owners` maps the text of each query to the distribution that it belongs to."""
        answers = self.probes(wheels, owners, partial(self.vetted, wheels))  # the veto stores what it finds
        for text, answer in answers.items():
            if answer.verdict is Verdict.UNKNOWN and answer != INTERNAL_ERROR:
                answers[text] = self._absent_from_namespace(wheels, Query.parse(text), [owners[text]]) or answer
        return self.vetted(wheels, answers)

    def vetted(self, wheels: Wheels, answers: dict[str, Answer]) -> dict[str, Answer]:
        """The same answers, with the absences that the veto doubts turned into unknown."""
        failures = (answer.failure or answer.provisional for answer in answers.values())
        if not any(failure and (failure.overridable or AbsentName.of(failure)) for failure in failures):
            return answers

        return with_vetoes(answers, self.surroundings(wheels), partial(self._ask, wheels))

    def surroundings(self, wheels: Wheels) -> SetSurroundings:
        requires = {} if isinstance(wheels, SingleRelease) else self.installs.install(wheels.request).requires
        return SetSurroundings(self.installs.installed(wheels), requires, self._library(wheels))

    def probes(self, wheels: Wheels, owners: Mapping[str, str], follow_up: FollowUp | None = None) -> dict[str, Answer]:
        """As `answers`, where only "present" matters: an absence is not confirmed."""
        answers = self._from_sources(wheels, owners, follow_up)
        return without_build_products(
            answers, owners, self.installs.members(wheels), self.installs.catalog(wheels.request)
        )

    def _from_sources(self, wheels: Wheels, owners: Mapping[str, str], follow_up: FollowUp | None) -> dict[str, Answer]:
        answers = {}
        for text, owner in owners.items():
            if answer := self._stored(wheels, text) or self._without_top_level(wheels, text, owner):
                answers[text] = answer
        if rest := {text: owner for text, owner in owners.items() if text not in answers}:
            begun = self._head_start.pop(wheels.key, None)
            with closing(begun or Scheduler(partial(self._assignment, wheels))) as scheduler:
                reply = scheduler.ask(rest, self._surface(wheels), self._progress, follow_up)
            self._keep(wheels, reply)
            if isinstance(wheels, Environment):
                self._summarise(wheels, rest)
            answers |= {text: reply.answers[text] for text in rest}
        return {text: self.installs.if_installable(answer, wheels) for text, answer in answers.items()}

    def _ask(self, wheels: Wheels, query: Query) -> Answer:
        if stored := self._stored(wheels, query.text):
            return stored
        reply = reply_to([query.text], self._surface(wheels))
        self._keep(wheels, reply)
        return reply.answers[query.text]

    def _stored(self, wheels: Wheels, text: str) -> Answer | None:
        """What the surface would say, if that follows from what it has said for these wheels or for others."""
        query, library = Query.parse(text), self._library(wheels)
        if answer := library.known(LIBRARY_ANSWERS, query.top_level).get(text):
            return answer
        packages = library.known(CHILDREN, query.top_level)
        absences = (absent_child(packages[name], query) for name in prefixes(query.module)[1:] if name in packages)
        if answer := next(filter(None, absences), None):
            return answer
        summaries = library.known(SUMMARIES, query.top_level)
        return answer_from(summaries, query) if summaries else None

    def _summarise(self, wheels: Environment, texts: Iterable[str]) -> None:
        """After new questions about a library that an earlier run has read, as more are likely to follow."""
        library, surface = self._library(wheels), self._surface(wheels)
        queries = list(map(Query.parse, texts))
        read = {
            name
            for name in {query.top_level for query in queries}
            if library.is_from_earlier_run(LIBRARY_ANSWERS, name)
        }
        queries = [query for query in queries if query.top_level in read]
        summarised = {module for name in read for module in library.known(SUMMARIES, name)}
        for path in worth_summarising(queries, self.installs.installed(wheels), summarised):
            self._progress(f"summarising {path.api}")
            summaries = surface.summaries([path])
            library.put(SUMMARIES, path.top_level, surface.dependencies([path.top_level]), summaries)

    def _keep(self, wheels: Wheels, reply: BatchResult) -> None:
        library = self._library(wheels)
        answers: dict[str, dict[str, Answer]] = defaultdict(dict)
        for text, answer in reply.answers.items():
            answers[Query.parse(text).top_level][text] = answer
        for top_level, dependencies in reply.dependencies.items():
            children = {name: each for name, each in reply.children.items() if name.partition(".")[0] == top_level}
            library.put(LIBRARY_ANSWERS, top_level, dependencies, answers[top_level])
            library.put(CHILDREN, top_level, dependencies, children)

    def forget(self, wheels: SingleRelease) -> None:
        """Free what was read of a release that is not likely to be asked again."""
        self.installs.forget(wheels)
        self._libraries.pop(wheels.key, None)
        self._surfaces.drop(wheels)

    def holds(self, wheels: Wheels, program: str) -> bool | None:
        library = self._library(wheels)
        if stored := library.known(LIBRARY_BRANCHES, program).get(""):
            return stored.taken
        surface = self._surface(wheels)
        holds = surface.holds(program)
        if holds is None and surface.has_crashed:  # the record of the error keeps it out of the cache
            self._results.internal_errors.append(program.rstrip().rpartition("\n")[2])
        else:
            library.put(LIBRARY_BRANCHES, program, surface.dependencies([program]), {"": Branch(holds)})
        return holds

    def homes(self, wheels: Wheels, query: Query, answer: Answer) -> Homes:
        failure = answer.failure
        release = self.installs.members(wheels).get(failure.distribution) if failure else None
        if failure is None or release is None:
            return Homes()
        library, key = self._library(wheels), codec.digest(query.text, failure, release.identity)
        if stored := library.known(LIBRARY_HOMES, query.top_level).get(key):
            return stored
        if self._home_finder is None or self._home_finder[0] != release:
            self._home_finder = release, HomeFinder(self.installs.catalog(wheels.request).open(release))

        asked = set()

        def works(moved: Query) -> bool:
            asked.add(moved.top_level)
            return self._surface(wheels).ask(moved).verdict is Verdict.PRESENT

        homes = Homes(self._home_finder[1].homes_of(query, failure, works))
        dependencies = self._surface(wheels).dependencies(asked) if asked else Dependencies()
        library.put(LIBRARY_HOMES, query.top_level, dependencies, {key: homes})
        return homes

    def _library(self, wheels: Wheels) -> LibraryStore:
        if wheels.key not in self._libraries:
            self._libraries[wheels.key] = LibraryStore(
                self._results, self.installs.installed(wheels), wheels.request.python_suffix
            )
        return self._libraries[wheels.key]

    def _owners(self, wheels: Wheels, top_level: str) -> PackageOwners:
        installed = self.installs.installed(wheels)
        return self._library(wheels).of_files(
            LIBRARY_OWNERS,
            installed.identity_of(top_level),
            [top_level],
            lambda _: {top_level: installed.claims(top_level)},
        )[top_level]

    def _surface(self, wheels: Wheels) -> "Summariser":
        from compatcheck.surface.summaries.summariser import Summariser

        return self._surfaces.get(
            wheels, lambda: Summariser(self.installs.installed(wheels), self.installs.target_of(wheels.request))
        )

    def _without_top_level(self, wheels: Wheels, text: str, owner: str) -> Answer | None:
        query = Query.parse(text)
        if self.installs.installed(wheels).wheels_with(query.top_level):
            return None
        return self.installs.installed(wheels).without_top_level(query, owner, self.installs.is_complete(wheels, owner))

    def _absent_from_namespace(self, wheels: Wheels, query: Query, distributions: Iterable[str]) -> Answer | None:
        """The absence of a namespace's child that another release of one of these distributions has."""
        top_level, request = query.module.partition(".")[0], wheels.request
        child = (
            self.installs.installed(wheels).missing_child(query)
            if self._owners(wheels, top_level).is_namespace
            else None
        )
        if child is None:
            return None

        catalog, members = self.installs.catalog(request), self.installs.members(wheels)
        if isinstance(wheels, Environment):
            installed = self.installs.install(request)
            required = {name for names in installed.requires.values() for name in names} - members.keys()
            if may_supply([*installed.missing, *request.skip, *required], child):
                return None
        elif may_supply(map(str.lower, catalog.requires(members[wheels.requirement.name])), child.rpartition(".")[2]):
            return None
        for name in distributions:
            releases = partial(
                self.installs.candidates, request, request.requirement_of(name) or undeclared_requirement(name), ""
            )
            is_holder = top_level in self.installs.installed(wheels).top_levels_of(name)
            if is_holder and another_release_has(child, query, members[name], releases, catalog):
                return absence_of(child, query, name)
        return None

    def _assignment(self, wheels: Wheels) -> Assignment:
        request = wheels.request
        return Assignment(
            self.installs.members(wheels),
            request.config,
            request.urls,
            self.installs.target_of(request),
            self._store.folder,
        )
