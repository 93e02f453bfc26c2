"""Follows a guard's flags and placeholders into the files that import them."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from compatcheck.cache.store import Store
from compatcheck.model.guards import Effect, Flag, FlagUses, GuardId
from compatcheck.source.guards.loans import LAST_ASKED, TRAILS, Borrowing, ImportedFlag, last_asked_key, trail_key
from compatcheck.source.project.codebase import Codebase
from compatcheck.support import codec

GuardKey = tuple[str, GuardId]
_MOST_HOPS = 6  # through re-exports and helpers


class FlagExports(NamedTuple):
    """A file that offers the flags and placeholders of one guard."""

    guard: GuardKey
    libraries: tuple[str, ...]
    path: str
    exports: tuple[Flag, ...]


class _Question(NamedTuple):
    lender: FlagExports
    path: str
    loans: tuple[ImportedFlag, ...]

    @property
    def borrowing(self) -> Borrowing:
        return Borrowing(self.loans, self.lender.libraries)


def effects_elsewhere(
    lenders: list[FlagExports], codebase: Codebase, store: Store
) -> dict[GuardKey, list[tuple[str, Effect]]]:
    """For each guard, what its flags come to in other files, by path."""
    effects: dict[GuardKey, list[tuple[str, Effect]]] = {}
    asked: set[tuple[GuardKey, str, tuple[ImportedFlag, ...]]] = set()
    by_path: dict[str, list[Borrowing]] = {}
    for _ in range(_MOST_HOPS):
        questions = {}
        for question in (question for lender in lenders for question in _questions(lender, codebase)):
            lender, path, loans = question
            if (lender.guard, path, loans) not in asked and path != lender.guard[0]:
                asked.add((lender.guard, path, loans))
                by_path.setdefault(last_asked_key(codebase.root, path), []).append(question.borrowing)
                questions[question] = trail_key(codebase.digests[path], question.borrowing)
        trails = _trails(questions, codebase.root, store)
        lenders = []
        for (lender, path, _), trail in trails.items():
            effects.setdefault(lender.guard, []).extend((path, effect) for effect in trail.effects)
            if trail.exports:
                lenders.append(lender._replace(path=path, exports=trail.exports))
    _note_asked({key: codec.dumps(borrowings) for key, borrowings in by_path.items()}, store)
    return effects


def _note_asked(asked: dict[str, bytes], store: Store) -> None:
    """So that whoever next parses one of these files can answer the same while it has the tree."""
    noted = store.get_many(LAST_ASKED, asked)
    store.put_many(LAST_ASKED, {key: value for key, value in asked.items() if noted.get(key) != value})


def _questions(lender: FlagExports, codebase: Codebase) -> Iterator[_Question]:
    by_name = {binding.name: binding for binding in lender.exports}
    loans: dict[str, list[ImportedFlag]] = {}
    for taken in codebase.importers_of(lender.path):
        if taken.target != lender.path:
            continue
        if taken.name in by_name:
            found = [ImportedFlag(taken.line, taken.bound, False, by_name[taken.name])]
        elif taken.name == "*":
            found = [
                ImportedFlag(taken.line, name, False, by_name[name]) for name in by_name if not name.startswith("_")
            ]
        elif taken.name is None and taken.bound:
            found = [ImportedFlag(taken.line, taken.bound, True, binding) for binding in lender.exports]
        else:
            continue
        loans.setdefault(taken.path, []).extend(found)
    return (_Question(lender, path, tuple(found)) for path, found in loans.items() if found)


def _trails(keys: Mapping[_Question, str], root: str, store: Store) -> dict[_Question, FlagUses]:
    known = store.get_many(TRAILS, keys.values()) if keys else {}
    unknown: dict[str, list[_Question]] = {}
    for question, key in keys.items():
        if key not in known:
            unknown.setdefault(question.path, []).append(question)
    if unknown:
        from compatcheck.source.guards.borrowed import read_borrowed

        fresh: dict[str, bytes] = {}
        for path, questions in unknown.items():
            trails = read_borrowed(root, path, [each.borrowing for each in questions])
            fresh |= {
                keys[question]: codec.dumps(flag_uses) for question, flag_uses in zip(questions, trails, strict=False)
            }
        store.put_many(TRAILS, fresh)
        known |= fresh
    return {question: codec.loads(FlagUses, known[key]) for question, key in keys.items() if key in known}
