"""What a piece of code may write and call, read from its syntax tree without regard to order or conditions."""

import ast
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple

from compatcheck.evaluate.outline.paths import (
    ITEM,
    LOCALS,
    NAMED_MODULE,
    OWN_MODULE,
    SOME_MODULE,
    Path,
    is_module_table,
    joined,
    literal_text,
    module_path,
    paths_of,
)
from compatcheck.syntax.nodes import last_name

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda

_MOST_ALIASES = 24
_LABELS = frozenset({"__doc__", "__name__", "__qualname__", "__module__"})  # setting one adds no name


class Change(Enum):
    ATTRIBUTE = auto()
    ITEM = auto()
    REMOVAL = auto()

    __hash__ = object.__hash__  # Enum's own is written in Python


_MUTATORS = {
    **dict.fromkeys(("append", "extend", "insert", "update", "add", "setdefault", "__setitem__"), Change.ITEM),
    **dict.fromkeys(("pop", "popitem", "remove", "discard", "clear"), Change.REMOVAL),
}


class Write(NamedTuple):
    path: Path
    change: Change
    key: str | None = None  # None where it is computed


class TracedCall(NamedTuple):
    callee: Path
    arguments: dict[int | str | None, list[Path]]  # by position or keyword; None for those that are unpacked
    is_nested: bool  # it stands in a function that the code defines


@dataclass(slots=True)
class Footprint:
    """A variable that the code assigns is replaced, in each path, by the paths of what it is assigned."""

    bound: set[str] = field(default_factory=set)  # variables of its own scope; `*` for a star import
    shared: set[str] = field(default_factory=set)  # names under `global`
    writes: list[Write] = field(default_factory=list)
    calls: list[TracedCall] = field(default_factory=list)
    returns: list[Path] = field(default_factory=list)
    imports: list[ast.Import | ast.ImportFrom] = field(default_factory=list)
    finds_modules: bool = False  # it calls `import_module` or its like


ANYTHING = Footprint(writes=[Write((root,), Change.ATTRIBUTE) for root in (OWN_MODULE, SOME_MODULE)])


def footprint_of_function(node: Definition) -> Footprint:
    """Paths start at a parameter, or at a variable from outside the function."""
    scanner = _Scanner(lambda nested: nested)
    scanner.scan(node.body if isinstance(node.body, list) else [ast.Return(node.body)])
    return scanner.footprint(hidden=scanner.variables - scanner.found.shared - set(parameters_of(node)))


def footprint_of_statements(nodes: Sequence[ast.stmt], parse: Callable[[Definition], Definition | None]) -> Footprint:
    """`parse` gives the body of a function that the statements define, since anything may call it later."""
    scanner = _Scanner(parse)
    scanner.scan(nodes)
    return scanner.footprint(hidden=scanner.variables - scanner.found.shared - scanner.found.bound)


def adds_any_name(write: Write) -> bool:
    """Whether it writes to a module under a computed key."""
    is_of_module = write.path[0] in (OWN_MODULE, SOME_MODULE, LOCALS) and write.path[1:] in ((), ("__dict__",))
    return is_of_module and write.key is None and write.change is not Change.REMOVAL


def parameters_of(node: Definition) -> list[str]:
    signature = node.args
    every = (*signature.posonlyargs, *signature.args, signature.vararg, *signature.kwonlyargs, signature.kwarg)
    return [parameter.arg for parameter in every if parameter]


def bound_name(node: ast.AST) -> str | None:
    """The name that a node binds by itself."""
    if isinstance(node, ast.Name):
        return node.id if isinstance(node.ctx, ast.Store) else None
    if isinstance(node, ast.alias):
        return node.asname or node.name.partition(".")[0]
    if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.MatchAs, ast.MatchStar)):
        return node.name
    return None


class _Scanner:
    def __init__(self, parse: Callable[[Definition], Definition | None]) -> None:
        self.found = Footprint()
        self.variables: set[str] = set()  # of any scope in the code
        self._parse = parse
        self._aliases: dict[str, list[Path]] = defaultdict(list)
        self._expanded: dict[str, list[Path]] = {}
        self._hidden: set[str] = set()
        self._is_own_scope, self._is_nested = True, False

    def scan(self, nodes: Iterable[Any]) -> None:
        pending = list(nodes)
        while pending:
            node = pending.pop()
            kind = type(node)
            if kind is ast.Name:
                if type(node.ctx) is not ast.Load:
                    self._bind(node.id)
            elif kind is list:
                pending += node
            elif kind in _CHILDREN:
                if kind in _HANDLERS:
                    _HANDLERS[kind](self, node)
                for name in _CHILDREN[kind]:
                    pending.append(getattr(node, name, None))

    def footprint(self, hidden: set[str]) -> Footprint:
        found, self._hidden = self.found, hidden
        writes = (write._replace(path=path) for write in found.writes for path in self._expand([write.path]))
        found.writes, found.returns = list(dict.fromkeys(writes)), self._expand(found.returns)
        found.calls = [expanded for call in found.calls for expanded in self._expand_call(call)]
        return found

    def _expand_call(self, call: TracedCall) -> list[TracedCall]:
        """The callee's path is empty where it is a variable whose value has none."""
        arguments = {key: expanded for key, paths in call.arguments.items() if (expanded := self._expand(paths))}
        callees = self._expand([call.callee]) or [()] * bool(arguments)
        return [TracedCall(callee, arguments, call.is_nested) for callee in callees]

    def _expand(self, paths: Iterable[Path]) -> list[Path]:
        return [joined(start, path[1:]) for path in paths for start in self._starts(path[0])]

    def _starts(self, root: str) -> list[Path]:
        if root not in self._expanded:
            own = self._expanded[root] = [] if root in self._hidden else [(root,)]
            self._expanded[root] = list(dict.fromkeys(own + self._expand(self._aliases[root])))[:_MOST_ALIASES]
        return self._expanded[root]

    def _bind(self, name: str) -> None:
        self.variables.add(name)
        if self._is_own_scope:
            self.found.bound.add(name)

    def _write(self, paths: Iterable[Path], change: Change, key: str | None = None) -> None:
        if change is not Change.ATTRIBUTE or key not in _LABELS:
            self.found.writes += [Write(path, change, key) for path in paths]

    def _alias(self, target: ast.expr | None, paths: list[Path]) -> None:
        if type(target) is ast.Name:
            self._aliases[target.id] += paths
        elif isinstance(target, (ast.Tuple, ast.List)):
            for part in target.elts:
                self._alias(part, [joined(path, (ITEM,)) for path in paths])
        elif type(target) is ast.Attribute:  # whoever holds the object may write to a namespace that is kept in it
            self._write([path for path in paths if path[0][0] == "<" and path[-1] == "__dict__"], Change.ITEM)

    def assignment(self, node: ast.Assign | ast.AnnAssign | ast.NamedExpr) -> None:
        if paths := paths_of(node.value):
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                self._alias(target, paths)

    def augmented(self, node: ast.AugAssign) -> None:
        if isinstance(node.op, (ast.Add, ast.BitOr)):
            self._write(paths_of(node.target), Change.ITEM)

    def loop(self, node: ast.For | ast.comprehension) -> None:
        self._alias(node.target, paths_of(node.iter, ITEM))

    def attribute(self, node: ast.Attribute) -> None:
        if type(node.ctx) is not ast.Load:
            self._write(paths_of(node.value), Change.ATTRIBUTE, node.attr)

    def subscript(self, node: ast.Subscript) -> None:
        if type(node.ctx) is ast.Load:
            return
        change = Change.ITEM if type(node.ctx) is ast.Store else Change.REMOVAL
        self._write(paths_of(node.value), change, literal_text(node.slice))
        if change is Change.ITEM and is_module_table(node.value) and not literal_text(node.slice):
            self._write([module_path(node.slice)], Change.ATTRIBUTE)  # its replacement may have any name

    def call(self, node: ast.Call) -> None:
        name, given = last_name(node), node.args
        self.found.finds_modules |= name in ("import_module", "__import__") and not self._is_nested
        if name in ("setattr", "delattr", "__setattr__") and len(given) > 1:
            is_method = name == "__setattr__" and len(given) == 2
            owner, key = (getattr(node.func, "value", None), given[0]) if is_method else given[:2]
            self._write(paths_of(owner), Change.ATTRIBUTE, literal_text(key))
        elif name in ("exec", "exec_"):
            self._write(paths_of(given[-1]) if len(given) > 1 else [(LOCALS,)], Change.ITEM)
        elif name in _MUTATORS and type(node.func) is ast.Attribute:
            key_text = literal_text(given[0]) if given and name in ("setdefault", "pop") else None
            self._write(paths_of(node.func.value), _MUTATORS[name], key_text)
        arguments: dict[int | str | None, list[Path]] = defaultdict(list)
        for position, argument in enumerate(given):
            arguments[None if None in arguments or type(argument) is ast.Starred else position] += paths_of(argument)
        for keyword in node.keywords:
            arguments[keyword.arg] += paths_of(keyword.value, *[ITEM] * (keyword.arg is None))
        self._call(paths_of(node.func) or [("",)], arguments)

    def _call(self, callees: list[Path], arguments: dict[int | str | None, list[Path]]) -> None:
        self.found.calls += [TracedCall(callee, arguments, self._is_nested) for callee in callees]

    def returned(self, node: ast.Return) -> None:
        self.found.returns += [] if self._is_nested else paths_of(node.value)

    def declared(self, node: ast.Global) -> None:
        self.found.shared.update(node.names)

    def captured(self, node: ast.MatchAs | ast.MatchStar | ast.ExceptHandler) -> None:
        if node.name:
            self._bind(node.name)

    def imported(self, node: ast.Import | ast.ImportFrom) -> None:
        self.found.imports += [] if self._is_nested else [node]
        for alias in node.names:
            name = bound_name(alias) or ""
            self._bind(name)
            if isinstance(node, ast.ImportFrom):
                self._aliases[name].append((NAMED_MODULE, "." * node.level + (node.module or ""), alias.name))
            else:
                self._aliases[name].append((NAMED_MODULE, alias.name if alias.asname else name))

    def function(self, node: Definition) -> None:
        self._defined(node)
        if whole := self._parse(node):
            self.variables.update(parameters_of(whole))
            self._scan_inner([whole.body], is_nested=True)

    def class_(self, node: ast.ClassDef) -> None:
        self._defined(node)
        self._call([path for base in node.bases for path in paths_of(base, "__init_subclass__")], {})
        self._call([path for keyword in node.keywords for path in paths_of(keyword.value)], {})
        self._scan_inner(node.body, self._is_nested)

    def _defined(self, node: Definition | ast.ClassDef) -> None:
        if not isinstance(node, ast.Lambda):
            self._bind(node.name)
            self._call([path for decorator in node.decorator_list for path in paths_of(decorator)], {})

    def _scan_inner(self, body: list[Any], is_nested: bool) -> None:
        state, self._is_own_scope, self._is_nested = (self._is_own_scope, self._is_nested), False, is_nested
        self.scan(body)
        self._is_own_scope, self._is_nested = state


_HANDLERS: dict[type, Callable[[_Scanner, Any], None]] = {
    **dict.fromkeys((ast.Assign, ast.AnnAssign, ast.NamedExpr), _Scanner.assignment),
    **dict.fromkeys((ast.For, ast.comprehension), _Scanner.loop),
    **dict.fromkeys((ast.MatchAs, ast.MatchStar, ast.ExceptHandler), _Scanner.captured),
    **dict.fromkeys((ast.Import, ast.ImportFrom), _Scanner.imported),
    **dict.fromkeys((ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda), _Scanner.function),
    ast.AugAssign: _Scanner.augmented,
    ast.Attribute: _Scanner.attribute,
    ast.Subscript: _Scanner.subscript,
    ast.Call: _Scanner.call,
    ast.Return: _Scanner.returned,
    ast.Global: _Scanner.declared,
    ast.ClassDef: _Scanner.class_,
}
_LEAF_FIELDS = frozenset({"ctx", "op", "ops", "attr", "arg", "name", "names", "annotation", "returns", "type_comment"})


def _child_fields(kind: type[ast.AST]) -> tuple[str, ...]:
    has_own_scope = kind in (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)
    return tuple(name for name in kind._fields if name not in _LEAF_FIELDS and not (has_own_scope and name == "body"))


_CHILDREN = {
    kind: _child_fields(kind)
    for kind in (
        *(kind for family in (ast.stmt, ast.expr, ast.pattern) for kind in family.__subclasses__()),
        *(ast.ExceptHandler, ast.comprehension, ast.keyword, ast.withitem, ast.match_case, ast.arguments),
    )
    if kind is not ast.Constant
}
