"""What an edit has changed of a file, as far as linking the objects of other files can see it."""

from compatcheck.source.facts import FileFacts
from compatcheck.source.objects.model import UNKNOWN, ClassFacts, ValueKind

_ABSENT = -1  # in the place of a value


def changed_names(old: FileFacts, new: FileFacts) -> set[str] | None:
    """The module-level names and the members of classes that differ. None where more than those does."""
    values, before, after = _ValueComparison(old, new), old.objects, new.objects
    if len(before.classes) != len(after.classes) or before.fixtures.keys() != after.fixtures.keys():
        return None
    old_imports, new_imports = _imports(old), _imports(new)
    if old_imports.get("*") != new_imports.get("*") or values.differing(before.fixtures, after.fixtures):
        return None
    if (old.exports is None) != (new.exports is None) or ("__all__" in old.defined) != ("__all__" in new.defined):
        return None
    names = {name for name in {*old_imports, *new_imports} if old_imports.get(name) != new_imports.get(name)}
    names |= (old.defined ^ new.defined) | values.differing(before.variables, after.variables)
    names |= (old.exports or frozenset()) ^ (new.exports or frozenset())
    for one, other in zip(before.classes, after.classes, strict=True):
        if _traits(one) != _traits(other) or not all(map(values.are_same, one.bases, other.bases)):
            return None
        names |= {*one.variables} ^ {*other.variables}
        for table in ("members", "declared", "stored"):
            names |= values.differing(getattr(one, table), getattr(other, table))
    return names


def _traits(cls: ClassFacts) -> tuple[object, ...]:
    return cls.name, len(cls.bases), cls.is_rewritten, cls.is_open, cls.has_fields, cls.is_abstract


def _imports(file: FileFacts) -> dict[str, list[tuple[str, str | None, tuple[int, int]]]]:
    """Those at module level, by the name that they bind or by `*`. Of its line, only the order matters."""
    imports = [each for each in file.imports if not file.contexts[each.context].scope]
    stars = [each.line for each in imports if each.name == "*"]
    found: dict[str, list[tuple[str, str | None, tuple[int, int]]]] = {}
    last_line: dict[str, int] = {}
    for each in imports:
        name = "*" if each.name == "*" else each.bound
        order = sum((line < each.line) + (line <= each.line) for line in stars), last_line.get(name) == each.line
        found.setdefault(name, []).append((each.module, each.name, order))
        last_line[name] = each.line
    return found


class _ValueComparison:
    """Compares by structure, since an edit renumbers values and contexts."""

    def __init__(self, old: FileFacts, new: FileFacts) -> None:
        self._old, self._new = old.objects.values, new.objects.values
        self._same = {(UNKNOWN, UNKNOWN)}
        self._new_contexts: dict[int, int] = {}
        self._old_contexts: dict[int, int] = {}

    def differing(self, old: dict[str, int], new: dict[str, int]) -> set[str]:
        return {name for name in {*old, *new} if not self.are_same(old.get(name, _ABSENT), new.get(name, _ABSENT))}

    def are_same(self, old: int, new: int) -> bool:
        if _ABSENT in (old, new):
            return False
        pending, seen = [(old, new)], set()
        while pending:
            if (pair := pending.pop()) in seen or pair in self._same:
                continue
            seen.add(pair)
            if (parts := self._parts_to_compare(*pair)) is None:
                return False
            pending += parts
        self._same |= seen
        return True

    def _parts_to_compare(self, old: int, new: int) -> list[tuple[int, int]] | None:
        one, other = self._old[old], self._new[new]
        if (one.kind, one.text, len(one.parts)) != (other.kind, other.text, len(other.parts)):
            return None
        parts = list(zip(one.parts, other.parts, strict=True))
        if one.kind in (ValueKind.CLASS, ValueKind.SUPER, ValueKind.FIXTURE):
            return [] if one.parts == other.parts else None
        if one.kind is ValueKind.CONDITIONAL:
            before, after = parts.pop()
            paired = self._old_contexts.setdefault(after, before), self._new_contexts.setdefault(before, after)
            return parts if paired == (before, after) else None
        return parts
