"""What each guard's flags and placeholders come to in the whole project, from the linked facts of its files."""

import functools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from compatcheck.model.guards import (
    Effect,
    EffectKind,
    Flag,
    FlagUses,
    Guard,
    GuardId,
    Loss,
    LossLevel,
    Risk,
    StandIn,
)
from compatcheck.source.guards.gates import is_about
from compatcheck.source.project.codebase import ImportOrigin
from compatcheck.source.project.own_imports import OwnImport
from compatcheck.source.project.symbols import Symbol
from compatcheck.source.project.temporary_patches import TEST_MODULE
from compatcheck.source.summaries.calls import CallGraph
from compatcheck.source.summaries.checks import Checks
from compatcheck.source.summaries.model import BodyKind, Position, Reference, ReferenceKind, enclosing

GuardKey = tuple[str, GuardId]
Effects = Sequence[tuple[str, Effect]]  # each with the path of its file
_MOST_ROUNDS = 6  # of flags that one file makes from another's

# The flags that each module offers, by its path and the flag's name, with the guards that they stand for.
FlagExports = dict[tuple[str, str], list[tuple[GuardKey, Flag]]]


class _Seen(NamedTuple):
    """What one file does with the flags of one guard."""

    effects: list[Effect]
    risks: list[Risk]
    names: set[str]


def of_kind(effects: Effects, kind: EffectKind) -> Effects:
    return [(path, effect) for path, effect in effects if effect.kind is kind]


def flag_effects(guards: Mapping[GuardKey, Guard], calls: CallGraph) -> dict[GuardKey, list[tuple[str, Effect]]]:
    """For each guard, the effects with their paths. Those in its own file come first."""
    return _FlagLinker(guards, calls).effects()


class _FlagLinker:
    def __init__(self, guards: Mapping[GuardKey, Guard], calls: CallGraph) -> None:
        codebase = calls.codebase
        self._guards, self._codebase, self._calls = guards, codebase, calls
        self._seen: dict[tuple[GuardKey, str], _Seen] = defaultdict(lambda: _Seen([], [], set()))
        self._by_name: dict[str | None, list[OwnImport]] = defaultdict(list)
        for path in codebase.facts:
            for each in codebase.own_imports(path):
                self._by_name[None if each.name == "*" else each.name].append(each)

    def effects(self) -> dict[GuardKey, list[tuple[str, Effect]]]:
        exports: FlagExports = defaultdict(list)
        for key, guard in self._guards.items():
            self._add(key, key[0], guard.summary.flag_uses)
            for flag in self._exports_of(key[0], guard):
                exports[key[0], flag.name].append((key, flag))
        for _ in range(_MOST_ROUNDS):
            exports = self._follow(exports) if exports else {}
        found: dict[GuardKey, list[tuple[str, Effect]]] = {key: [] for key in self._guards}
        for key, path in sorted(self._seen, key=lambda pair: (pair[1] != pair[0][0], pair[1])):
            # What a test makes of a flag is no loss to the project's users, and no warning to them either.
            if not TEST_MODULE.search(path) or TEST_MODULE.search(key[0]):
                found[key] += ((path, effect) for effect in self._judged(key, path))
        return found

    def _exports_of(self, path: str, guard: Guard) -> Iterable[Flag]:
        """A file that takes a name of the project's own optional module is, as a rule, optional in the same way."""
        flags = () if guard.is_probe and guard.summary.replaced else guard.summary.flag_uses.exports
        if any(self._codebase.origin(path, library) is ImportOrigin.LIBRARY for library in guard.libraries):
            return flags
        return [flag._replace(is_api=False) for flag in flags if flag.value is not StandIn.UNBOUND]

    def _add(self, key: GuardKey, path: str, uses: FlagUses) -> None:
        seen = self._seen[key, path]
        seen.effects.extend(uses.effects)
        seen.risks.extend(uses.risks)
        seen.names.update(uses.names)

    def _follow(self, exports: FlagExports) -> FlagExports:
        """Note the uses of these flags in other files. Returns the flags that those files make from them."""
        derived: FlagExports = defaultdict(list)
        for path, names in self._importers({name for _, name in exports}).items():
            for imported in self._codebase.imported_flags(path, names):
                for key, flag in self._flags_behind(path, imported.name, names, exports):
                    uses = imported.outcomes.get(flag.value)
                    if uses and (flag.name, flag.called) == (imported.name, imported.called):
                        self._add(key, path, uses)
                        for made in uses.exports:
                            derived[path, made.name].append((key, made))
            self._follow_placeholders(path, names, exports)
        return derived

    def _importers(self, exported: set[str]) -> dict[str, set[str]]:
        """The files that may see one of these names, each with the words by which it would spell them."""
        found: dict[str, set[str]] = defaultdict(set)
        names, pending = set(exported), sorted(exported)
        while pending:
            for each in self._by_name.get(pending.pop(), ()):
                found[each.path].add(each.bound)
                pending += {each.bound} - names
                names.add(each.bound)
        for each in self._by_name[None]:
            if each.target in self._codebase.facts and (
                offered := names & self._codebase.symbols.exported_by(each.target)
            ):
                found[each.path] |= offered
        return found

    def _flags_behind(
        self, path: str, spelled: str, names: set[str], exports: FlagExports
    ) -> Iterator[tuple[GuardKey, Flag]]:
        """The flags with which a dotted name starts, each by the name that it has in `path`."""
        parts = spelled.split(".")
        if names.isdisjoint(parts):
            return
        is_rebound = parts[0] in self._codebase.facts[path].defined
        for symbol in self._codebase.symbols.trace_spelled(path, spelled):
            if not isinstance(symbol, Symbol):
                continue
            name = ".".join(parts[: len(parts) - len(symbol.attributes)])
            for key, flag in exports.get(symbol[:2], ()):
                if key[0] != path:
                    yield key, flag._replace(name=name, is_api=flag.is_api and not is_rebound)
            is_rebound = is_rebound or symbol.name in self._codebase.facts[symbol.path].defined

    def _follow_placeholders(self, path: str, names: set[str], exports: FlagExports) -> None:
        """What needs no test of the flag: a crash on a missing name, or a call of a stub."""
        for each in self._codebase.own_imports(path):
            for key, flag in self._flags_behind(path, each.bound, names, exports) if each.name else ():
                self._seen[key, path].names.add(flag.name)
                if flag.is_api and flag.value is StandIn.UNBOUND:
                    self._seen[key, path].risks.append(Risk((each.line, each.column - 1), flag))
        if not any(self._may_be_placeholder(path, name, exports) for name in names):
            return
        for function in self._codebase.functions(path):
            for reference in function.references:
                for key, flag in self._flags_behind(path, reference.name, names, exports):
                    self._seen[key, path].names.add(flag.name)
                    self._follow_reference(reference, flag, key, path)

    def _may_be_placeholder(self, path: str, name: str, exports: FlagExports) -> bool:
        """Spares decoding the summaries of the many files that only test a flag."""
        if name not in self._codebase.facts[path].functions:
            return False
        flags = [flag for _, flag in self._flags_behind(path, name, {name}, exports)]
        return not flags or any(flag.is_api or flag.value is StandIn.RAISES for flag in flags)

    def _follow_reference(self, reference: Reference, flag: Flag, key: GuardKey, path: str) -> None:
        seen, is_whole = self._seen[key, path], reference.name == flag.name
        if not flag.called:
            fails_on_none = flag.value is StandIn.NONE and not (is_whole and reference.kind is ReferenceKind.READ)
            if flag.is_api and (fails_on_none or flag.value is StandIn.UNBOUND):
                seen.risks.append(Risk(reference.at, flag))
        elif is_whole and reference.kind >= ReferenceKind.CALL and flag.value is StandIn.RAISES:
            seen.effects.append(self._gated(Effect(EffectKind.LOUD, reference.at[0]), path, reference.at, seen.names))
        elif is_whole and reference.kind is ReferenceKind.CALL_STATEMENT and flag.is_api:
            loss = Loss(LossLevel.WORK, f"`{flag.name}()` does nothing")
            effect = self._gated(Effect(EffectKind.SKIPS, reference.at[0], None, loss), path, reference.at, seen.names)
            ranges = self._calls.at(path, reference.at[0]).summary.gates_at(reference.at)
            is_asked = any(
                each.is_single or is_about(each.gate, seen.names) for each in ranges if each.gate == effect.gate
            )
            seen.effects.append(effect._replace(kind=EffectKind.OVERRULES) if is_asked else effect._replace(gate=None))

    def _judged(self, key: GuardKey, path: str) -> Sequence[Effect]:
        """The effects in one file, with the first use that crashes and that no check covers."""
        effects, risks, names = self._seen[key, path]
        if risks:
            flags = {risk.flag for risk in risks}
            checks = Checks(self._calls, self._guards[key], key[0], functools.partial(self._names, key), flags)
            # A crash at import time comes first, since no caller can avoid it.
            risks = sorted(risks, key=lambda risk: self._calls.at(path, risk.at[0]).summary.kind is BodyKind.FUNCTION)
            if risk := next((risk for risk in risks if not checks.cover(path, risk.at)), None):
                state = "unbound" if risk.flag.value is StandIn.UNBOUND else "None"
                loss = Loss(LossLevel.WORK, f"`{risk.flag.name}` is left {state}")
                effects.append(self._gated(Effect(EffectKind.CRASH, risk.at[0], None, loss), path, risk.at, names))
        return sorted(effects, key=lambda effect: effect.line)

    def _names(self, key: GuardKey, path: str) -> set[str]:
        return self._seen[key, path].names if (key, path) in self._seen else set()

    def _gated(self, effect: Effect, path: str, at: Position, flags: set[str]) -> Effect:
        function = enclosing(self._codebase.functions(path), at)[0]
        gated = next((gated for gated in function.gates_at(at) if gated.gate not in flags), None)
        return effect._replace(gate=gated.gate, gate_at=gated.gate_at) if gated else effect
