"""Turns the uses of objects into questions for the libraries."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from compatcheck.model.queries import AT_IMPORT, Instantiation, Override, Query, Step
from compatcheck.source.facts import FileFacts, LostUse, Use
from compatcheck.source.objects.model import ObjectUse, UseKind
from compatcheck.source.project.linked_values import UNFOLLOWED, ClassId, LibraryValue, LostValue, OwnClass, Values
from compatcheck.source.project.objects import ObjectLinker
from compatcheck.support.records import Record

_Site = tuple[int, str]  # a context and the marks


class Inference(Record, frozen=True):
    """What else must hold for a use of an object to fail, besides its own query."""

    kind: UseKind = UseKind.MEMBER
    alternatives: tuple[tuple[str, int], ...] = ()  # the query and first step for each other class that it may have
    descriptors: tuple[str, ...] = ()  # queries that must fail, as in `LibraryValue`
    contexts: tuple[tuple[str, int], ...] = ()
    holders: tuple[str, ...] = ()
    confirmation: str = ""  # a more exact query, which is asked only if the first one fails


class FileLinks(Record, frozen=True):
    """What the uses in one file come to."""

    inferences: list[tuple[Use, Inference]]
    lost: list[LostUse]
    instantiated: list[tuple[ClassId, int]]  # each with the context of a call
    homes: set[str]  # the files whose contexts the inferences name


class ObjectUses:
    """`inferences` and `lost` are by path."""

    def __init__(self, facts: Mapping[str, FileFacts], linker: ObjectLinker) -> None:
        self._facts, self._linker, self._classes = facts, linker, linker.classes
        self.inferences: dict[str, dict[Use, Inference]] = defaultdict(dict)
        self.lost: dict[str, list[LostUse]] = defaultdict(list)
        self._instantiated: dict[ClassId, tuple[str, int]] = {}

    def add_file(self, path: str, links: FileLinks) -> None:
        self.inferences[path], self.lost[path] = dict(links.inferences), list(links.lost)
        for own, context in links.instantiated:
            self._instantiated.setdefault(own, (path, context))

    def links_of(self, path: str, own_uses: Sequence[Use]) -> FileLinks:
        """`own_uses` start from an import of the project's own. The result doesn't depend on which files came first."""
        linker, file, links = self._linker, self._facts[path], FileLinks([], [], [], set())
        linker.start_afresh()
        unrefined = {use.marks for use in own_uses}
        for use in file.objects.uses:
            if use.kind is UseKind.REFINED:
                kept = tuple([site for site in use.sites if site[1] in unrefined])
                unrefined.difference_update(marks for _, marks in kept)
                use = ObjectUse(use.value, use.steps, UseKind.MEMBER, kept)
            start = linker.value(path, use.value)
            if use.kind is UseKind.IMPORT_PATH and start != (LibraryValue(file.objects.values[use.value].text),):
                continue  # it names a module of the project
            if start != UNFOLLOWED and use.sites:
                self._follow(links, start, use.steps.split(), use.kind, use.sites)
        probes = {guard.site.id for guard in file.guards if guard.is_probe}
        groups: dict[tuple[str, int], list[_Site]] = defaultdict(list)
        for query, first_step, context, _, marks in own_uses:
            if (
                first_step != AT_IMPORT
                and marks in unrefined
                and not (probes and probes.intersection(file.contexts[context].guards))
            ):
                groups[query, first_step].append((context, marks))
        for (query, first_step), sites in groups.items():
            root, *steps = query.split(" ")
            start = linker.bound(linker.imported(path, root), steps[:first_step])
            self._follow(links, start, steps[first_step:], UseKind.MEMBER, sites)
        return links

    def add_classes(self) -> None:
        """Ask about each override and each class that is instantiated. Call it after the last file."""
        self._linker.start_afresh()
        for own in self._classes.all:
            order = self._classes.order(own)
            base = next((each for each in order if not isinstance(each, ClassId)), None)
            if isinstance(base, LibraryValue) and self._classes.has_sure_order(own):
                before = [each for each in order[: order.index(base)] if isinstance(each, ClassId)]
                derive = Step.MIXED if self._classes.is_mixed(order) else Step.SUBCLASS
                if not any(self._classes[each].is_rewritten for each in before):
                    self._add_overrides(own, before, base, derive)
                    if own in self._instantiated and derive is Step.SUBCLASS:
                        self._add_instantiation(own, before, base)

    def give_up(self) -> None:
        """Ask no library about an object, and count its uses as lost."""
        reason = "a snapshot of format 1 holds no answers about objects"
        for path, inferences in self.inferences.items():
            queries = ((use, Query.parse(use.query)) for use, how in inferences.items() if how.kind is UseKind.MEMBER)
            self.lost[path] += (LostUse(q.up_to(AT_IMPORT).text, q.api, use.line, reason) for use, q in queries)
            inferences.clear()

    def _follow(
        self, links: FileLinks, start: Values, steps: Sequence[str], kind: UseKind, sites: Sequence[_Site]
    ) -> None:
        callee = self._linker.follow(start, steps[:-1])
        if callee is UNFOLLOWED:
            return
        if (
            steps
            and steps[-1][0] == "("
            and len(callee) == 1
            and isinstance(own := callee[0], OwnClass)
            and own.is_exact
        ):
            links.instantiated.append((own.own, sites[0][0]))
        values = self._linker.follow(callee, steps[-1:])
        found = [each for each in values if isinstance(each, (LibraryValue, LostValue)) and (each.written or not steps)]
        if not found:
            return
        libraries = [each for each in found if isinstance(each, LibraryValue) and _is_askable(each)]
        if len(libraries) == len(values):
            self._add(links, libraries, len(steps), kind, sites)
        elif kind is UseKind.MEMBER:
            first = next((each for each in found if isinstance(each, LostValue)), found[0])
            lost = (
                first.lost("a choice of values, of which not all are known,")
                if isinstance(first, LibraryValue)
                else first
            )
            reason = f"the type of a value from {lost.cause} isn't followed"
            for _, marks in sites:
                line = int(marks.split(" ")[len(steps) - 1].partition(":")[0])
                links.lost.append(LostUse(lost.root, lost.api, line, reason))

    def _add(
        self, links: FileLinks, values: Sequence[LibraryValue], count: int, kind: UseKind, sites: Sequence[_Site]
    ) -> None:
        first, *others = values
        query, first_step = _question(first)
        inference = Inference(
            kind,
            tuple([_question(each) for each in others]),
            tuple([each.descriptor for each in values if each.descriptor]),
            first.contexts,
            tuple([name for each in values for name in each.holders]),
        )
        for context, marks in sites:
            written = marks.split(" ")[max(count - first.written, 0) :]
            use = Use(query, first_step, context, int(written[0].partition(":")[0]), " ".join(written))
            links.inferences.append((use, inference))
        links.homes.update([home for home, _ in first.contexts])

    def _add_overrides(self, own: ClassId, before: Sequence[ClassId], base: LibraryValue, derive: str) -> None:
        classes = self._classes
        family = [each for each in classes.family(own, False) if isinstance(each, ClassId)]
        replaced = {name for each in family for name in classes[each].replacing}
        replaced |= {name for each in family if not classes[each].bases for name in classes[each].members}
        seen: set[str] = set()
        for holder in before:
            facts = classes[holder]
            # A class that derives from the library itself has its own turn.
            is_asked = holder == own or classes.library_origin(classes.order(holder)) is None
            for method in facts.methods if is_asked else ():
                if method.name in seen or self._is_hidden_in_every_subclass(own, method.name):
                    continue
                parameters = tuple(filter(None, method.parameters.split(",")))
                # Most overrides pass even if no method is taken as replaced, and many classes then share one question.
                query = f"{base.text} {derive} {Override(method.name, parameters).step}"
                use = Use(query, len(base.steps) + 1, facts.context, int(method.mark.partition(":")[0]), method.mark)
                exact = f"{base.text} {derive} {Override(method.name, parameters, tuple(replaced)).step}"
                inference = Inference(UseKind.QUESTION, contexts=base.contexts, confirmation=exact)
                self.inferences[holder.path][use] = inference
            seen.update(facts.members)

    def _is_hidden_in_every_subclass(self, own: ClassId, name: str) -> bool:
        below = self._classes.subclasses(own)
        return bool(below) and own not in self._instantiated and all(name in self._classes[c].members for c in below)

    def _add_instantiation(self, own: ClassId, chain: Sequence[ClassId], base: LibraryValue) -> None:
        facts = self._classes[own]
        defined = {name for each in chain for name in (*self._classes[each].members, *self._classes[each].declared)}
        if not defined.isdisjoint(("__new__", "__init_subclass__")):
            return
        query = f"{base.text} {Step.SUBCLASS} {Instantiation(tuple(defined)).step}"
        use = Use(query, len(base.steps) + 1, facts.context, int(facts.mark.partition(":")[0]), facts.mark)
        contexts = (*base.contexts, self._instantiated[own])
        self.inferences[own.path][use] = Inference(UseKind.QUESTION, contexts=contexts)


def _is_askable(value: LibraryValue) -> bool:
    """`a.b()` may mean a function that hides the module `a.b`."""
    return ":" in value.root or not value.steps or value.steps[0][0] != "("


def _question(value: LibraryValue) -> tuple[str, int]:
    """The query and its first written step. A snapshot of the first format must see that it was inferred."""
    query, written = Query.parse(value.text), value.written
    if query.follows_objects:
        return query.text, len(query.steps) - written
    if not written:
        return f"{query.text} {Step.INFERRED}", AT_IMPORT
    first_step = len(query.steps) - written
    steps = (*query.steps[:first_step], Step.INFERRED, *query.steps[first_step:])
    return query._replace(steps=steps).text, first_step + 1
