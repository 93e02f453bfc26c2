"""What an assignment may set an attribute on: imports that reach it directly, in a loop, or as an argument."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator

from compatcheck.source.semantic.blocks import Binding, Block, Imported, ScopeKind
from compatcheck.source.semantic.chains import Chain, ChainResolver, is_module_name
from compatcheck.source.semantic.index import SemanticIndex
from compatcheck.syntax.nodes import FUNCTIONS, dotted_name, last_name, string_at, string_of

_MOST_HOPS = 3  # from a name to the expression that it stands for, and from one helper to the next
_MOST_EXTRA = 8  # arguments of a `*args`


class PatchOwners:
    """A slot is a callee's name and a position or keyword, such as `install 0`. Linking joins the two tables on it."""

    def __init__(self, index: SemanticIndex, chains: ChainResolver) -> None:
        self._index, self._chains = index, chains
        self._written: dict[str, set[str]] = defaultdict(set)
        self._calls: list[tuple[ast.Call, Block]] = []

    def assign(self, owner: ast.expr, name: str, block: Block, *, reaches_callers: bool = True) -> list[str]:
        """The dotted names that this may set. On a parameter, it is noted for the function's callers."""
        found = list(self._sources(owner, block))
        for slot in (slot for each in found if isinstance(each, Binding) for slot in _slots_of(each)):
            if reaches_callers:
                self._written[slot].add(name)
        return [f"{dotted}.{name}" for dotted in _named(found)]

    def note_call(self, call: ast.Call, block: Block) -> None:
        self._calls.append((call, block))

    def written_slots(self) -> dict[str, tuple[str, ...]]:
        """The attributes that the file's functions set on each parameter, or have another of them set."""
        for _ in range(_MOST_HOPS):
            helpers = {slot.partition(" ")[0] for slot in self._written}
            for call, block in (each for each in self._calls if last_name(each[0]) in helpers):
                for slot, argument in _arguments(call):
                    for name in tuple(self._written.get(slot, ())):
                        self.assign(argument, name, block)
        return {slot: tuple(sorted(names)) for slot, names in sorted(self._written.items())}

    def passed_imports(self) -> dict[str, tuple[str, ...]]:
        """The imports that the file passes in each slot."""
        passed: dict[str, set[str]] = defaultdict(set)
        for call, block in self._calls:
            for slot, argument in _arguments(call):
                if dotted_name(argument).partition(".")[0] in self._chains.roots and self._may_be_own(call, block):
                    passed[slot].update(_named([self._chains.follow(argument, block)]))
        return {slot: tuple(sorted(names)) for slot, names in sorted(passed.items()) if names}

    def _may_be_own(self, call: ast.Call, block: Block) -> bool:
        callee = self._chains.follow(call.func, block)
        return callee is None or not callee.is_standard

    def module_keys(self, key: ast.expr, block: Block) -> Iterator[str]:
        """The names that a key of `sys.modules` may be. `kit.*` where only the start is written out."""
        for node, _ in self._values(key, block):
            start = node.values[0] if isinstance(node, ast.JoinedStr) and node.values else getattr(node, "left", None)
            if text := isinstance(node, ast.expr) and string_of(node):
                yield text
            elif package := (string_of(start) or "").rpartition(".")[0]:
                yield f"{package}.*"

    def _sources(self, owner: ast.expr, block: Block) -> Iterator[Chain | Binding]:
        """A binding is that of a parameter."""
        for node, home in self._values(owner, block):
            if isinstance(node, Binding):
                yield Chain(*node.value) if isinstance(node.value, Imported) else node
            elif (chain := self._chains.follow(node, home)) and not chain.is_result:
                yield chain
            elif (module := _module_asked_for(node)) and is_module_name(module):
                yield Chain(module)

    def _values(self, node: ast.expr, block: Block, hops: int = 0) -> Iterator[tuple[ast.expr | Binding, Block]]:
        """The expressions that it may stand for, and the imports and parameters among its bindings."""
        if isinstance(node, ast.Name):
            for binding in self._index.bindings_of(node, block) if hops < _MOST_HOPS else ():
                if isinstance(binding.value, ast.expr):
                    yield from self._values(binding.value, binding.block, hops + 1)
                elif binding.derivation:
                    yield from self._values(binding.derivation.source, binding.derivation.block, hops + 1)
                elif isinstance(binding.node, ast.arg) or isinstance(binding.value, Imported):
                    yield binding, block
        elif (options := _options(node)) is None:
            yield node, block
        else:
            for option in options:
                yield from self._values(option, block, hops)


def _options(node: ast.expr) -> list[ast.expr] | None:
    """A container stands for its items, since it is reached through a loop."""
    match node:
        case ast.Tuple(items) | ast.List(items) | ast.Set(items) | ast.BoolOp(values=items):
            return items
        case ast.Dict(keys):
            return list(filter(None, keys))
        case ast.Call(ast.Attribute(table, "items"), []):
            return [table]
        case ast.IfExp(body=first, orelse=second):
            return [first, second]
    return None


def _module_asked_for(node: ast.expr) -> str | None:
    """As in `sys.modules["kit"]`, `sys.modules.get("kit")` and `optional_import("kit")`."""
    if isinstance(node, ast.Subscript):
        return string_of(node.slice) if last_name(node.value) == "modules" else None
    return string_at(node, 0) if isinstance(node, ast.Call) else None


def _named(sources: Iterable[Chain | Binding | None]) -> list[str]:
    return [each.dotted for each in sources if isinstance(each, Chain) and not (each.is_result or each.is_standard)]


def _slots_of(parameter: Binding) -> list[str]:
    scope = parameter.block.scope
    function = scope.node
    if not isinstance(function, FUNCTIONS) or not isinstance(parameter.node, ast.arg):
        return []
    cls = scope.parent.node if scope.parent and scope.parent.kind is ScopeKind.CLASS else None
    is_bound = cls is not None and "staticmethod" not in map(last_name, function.decorator_list)
    callee = getattr(cls, "name", "") if function.name == "__init__" else function.name
    positional = [*function.args.posonlyargs, *function.args.args][is_bound:]
    if parameter.node is function.args.vararg:
        return [f"{callee} {position}" for position in range(len(positional), len(positional) + _MOST_EXTRA)]
    places = [positional.index(parameter.node)] if parameter.node in positional else []
    return [f"{callee} {place}" for place in (*places, parameter.node.arg)]


def _arguments(call: ast.Call) -> Iterator[tuple[str, ast.expr]]:
    callee = last_name(call)
    for place, argument in (*enumerate(call.args), *((each.arg, each.value) for each in call.keywords)):
        if type(argument) is ast.Name or type(argument) is ast.Attribute:
            yield f"{callee} {place}", argument
