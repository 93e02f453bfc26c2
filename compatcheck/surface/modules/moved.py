"""Where a name or a module that is absent now lives in the same wheel."""

import ast
import functools
import re
from collections.abc import Callable, Iterator

from compatcheck.model.queries import Failure, FailureKind, Query
from compatcheck.model.wheel import Wheel
from compatcheck.support.records import Record
from compatcheck.surface.sources import module_of, source_members, texts_of
from compatcheck.syntax.parsing import parse

MOST_BYTES = 4 << 20  # of source, nearest to the old place first: this is only advice
MOST_DEFINITIONS = 8  # a name with more, such as `logger`, means something else in each module
PARALLEL_NAMES = 3

Works = Callable[[Query], bool]


class _TopLevel(Record, frozen=True):
    """What one module binds."""

    defined: frozenset[str]
    exported: frozenset[str]  # imported from its own library, in order to offer it


class HomeFinder:
    """It keeps what it has read, since a wheel that lacks one name tends to lack several."""

    def __init__(self, wheel: Wheel) -> None:
        self._wheel = wheel
        self._texts: dict[str, str] = {}
        self._top_level = functools.cache(lambda member: _top_level(member, self._texts[member]))

    def homes_of(self, query: Query, failure: Failure, works: Works) -> tuple[str, ...]:
        """The public modules from which the same import works, the shortest first."""
        place, _, last = failure.missing.rpartition(".")
        if failure.kind is FailureKind.CALL or "(" in place or place.rpartition(".")[2][:1].isupper():
            return ()
        members = source_members(self._wheel, failure.missing.partition(".")[0])
        homes: list[str] = []
        name: str | None = last
        if failure.kind is FailureKind.MODULE:
            place, name = query.module, query.name
            homes = _moved_modules(members, query, failure.missing, works)
        if name and not homes:
            homes = self._moved_names(self._read(_nearest(self._wheel, members, failure.missing)), place, name, works)
        return tuple(sorted(set(homes), key=_by_length))

    def _moved_names(self, members: list[str], place: str, name: str, works: Works) -> list[str]:
        definers = [member for member in members if self._defines(member, name)]
        if not definers or len(definers) > MOST_DEFINITIONS:
            return []
        exporters = [module_of(member) for member in members if self._exports(member, name)]
        closeness: dict[str, int] = {}
        for member in definers:
            module = module_of(member)
            # With several definitions, only a package around one is sure to offer that one.
            paths = [module, *(one for one in exporters if len(definers) == 1 or module.startswith(f"{one}."))]
            public = sorted({path for path in (*paths, *_packages_of(module)) if _is_public(path)}, key=_by_length)
            home = next((path for path in public if path != place and works(Query(path, name))), None)
            if home and not self._is_parallel(member, members, place, works):
                closeness[home] = max(closeness.get(home, 0), _shared_parts(module, place))
        return [home for home, shared in closeness.items() if shared == max(closeness.values())]

    def _is_parallel(self, member: str, members: list[str], place: str, works: Works) -> bool:
        """Whether a module has its own versions of what `place` still offers. Then its names are only namesakes."""
        others = [other for other in members if other != member]
        twins = (
            name
            for name in sorted(self._top_level(member).defined)
            if name[0] != "_" and works(Query(place, name)) and any(self._defines(other, name) for other in others)
        )
        return any(count == PARALLEL_NAMES for count, _ in enumerate(twins, 1))

    def _defines(self, member: str, name: str) -> bool:
        text = self._texts[member]
        # The pattern only spares the parsing of the many files that merely use the name.
        may_define = name in text and re.search(rf"(?:def|class)[\s\\]+{name}\b|\s{name}[\s\\]*[:=]", f" {text}")
        return bool(may_define) and name in self._top_level(member).defined

    def _exports(self, member: str, name: str) -> bool:
        text = self._texts[member]
        may_export = name in text and (member.endswith("/__init__.py") or "__all__" in text or f"as {name}" in text)
        return bool(may_export) and name in self._top_level(member).exported

    def _read(self, members: list[str]) -> list[str]:
        self._texts.update(texts_of(self._wheel, [member for member in members if member not in self._texts]))
        return [member for member in members if member in self._texts]


def _moved_modules(members: list[str], query: Query, missing: str, works: Works) -> list[str]:
    last, below = missing.rpartition(".")[2].lstrip("_"), query.module.removeprefix(missing)
    namesakes = [module + below for module in map(module_of, members) if module.rpartition(".")[2] == last]
    public = [module for module in namesakes if _is_public(module) and module != query.module]
    # Without an imported name, nothing shows which of several is meant.
    if len(public) > (MOST_DEFINITIONS if query.name else 1):
        return []
    return [module for module in public if works(Query(module, query.name))]


def _nearest(wheel: Wheel, members: list[str], missing: str) -> list[str]:
    def rank(member: str) -> tuple[bool, int]:
        return member.count("/") > 2 or "__init__" not in member, -_shared_parts(module_of(member), missing)

    chosen, size = [], 0
    for member in sorted(members, key=rank):
        size += wheel.sizes[member]
        if size > MOST_BYTES:
            break
        chosen.append(member)
    return chosen


def _top_level(member: str, text: str) -> _TopLevel:
    library = module_of(member).partition(".")[0]
    defined, imported, listed = set(), set(), set()
    tree = parse(text)
    for node in _statements(tree.body if tree else []):
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                defined.add(node.name)
            case ast.Assign(targets=[ast.Name(id="__all__")]) | ast.AugAssign(target=ast.Name(id="__all__")):
                listed |= {part.value for part in ast.walk(node.value) if isinstance(part, ast.Constant)}
            case ast.Assign(targets=[ast.Name(id=name), *_]) | ast.AnnAssign(target=ast.Name(id=name)):
                defined.add(name)
            case ast.ImportFrom() if node.level or (node.module or "").partition(".")[0] == library:
                imported |= {alias.name for alias in node.names if alias.asname in (None, alias.name)}
                listed |= {alias.name for alias in node.names if alias.asname == alias.name}
    is_facade = member.endswith("/__init__.py") and not listed
    return _TopLevel(frozenset(defined), frozenset(imported if is_facade else imported & listed))


def _statements(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    pending = list(body)
    while pending:
        yield (node := pending.pop())
        if isinstance(node, (ast.If, ast.Try)):
            pending += [*node.body, *node.orelse]


def _packages_of(module: str) -> list[str]:
    return [module[:position] for position, letter in enumerate(module) if letter == "."]


def _shared_parts(one: str, other: str) -> int:
    pairs = list(zip(one.split("."), other.split("."), strict=False))
    return next((count for count, (ours, theirs) in enumerate(pairs) if ours != theirs), len(pairs))


def _is_public(module: str) -> bool:
    return not any(part.startswith("_") for part in module.split("."))


def _by_length(module: str) -> tuple[int, str]:
    return module.count("."), module
