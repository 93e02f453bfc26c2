"""The places in one file that set an attribute, each with what can be seen of the object that gets it."""

import ast
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from compatcheck.veto.files import last_name, text_of

_SETTERS = ("setattr", "__setattr__")
_IMPORTERS = ("import_module", "__import__")


class ReceiverKind(Enum):
    SELF = auto()  # an instance of the class whose method it is
    CLASS = auto()  # that class itself, or a class that the file defines
    IMPORTED = auto()  # what an import binds, or an attribute of that
    MODULE = auto()  # certainly a module; without a name where that is computed
    FUNCTION = auto()
    UNKNOWN = auto()


class Receiver(NamedTuple):
    kind: ReceiverKind
    name: str  # a class's own name, the dotted name of an import, or the last word of an unknown expression


class AttributeStore(NamedTuple):
    receiver: Receiver
    pattern: str  # the attribute's name, with `*` for each part that is computed
    line: int


class _Context(NamedTuple):
    cls: str = ""  # the class whose body this is, outside any method
    first_parameter: tuple[str, Receiver] | None = None
    parameters: frozenset[str] = frozenset()
    loops: tuple[ast.For, ...] = ()


def stores_in(tree: ast.Module, path: str) -> Iterator[AttributeStore]:
    nodes = list(_with_contexts(tree))
    bindings = _Bindings(path, [node for node, _ in nodes])
    for node, context in nodes:
        for target, key in _written_by(node):
            for receiver in bindings.receivers(target, context):
                for pattern in name_patterns(key, context.loops):
                    yield AttributeStore(receiver, pattern, getattr(node, "lineno", 1))
    for function in (node for node in tree.body if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef))):
        for receiver in (one for host in _hosts_of(function) for one in bindings.receivers(host, _Context())):
            kind = ReceiverKind.IMPORTED if receiver.kind is ReceiverKind.UNKNOWN else receiver.kind  # as by a star
            if receiver.name:
                yield AttributeStore(Receiver(kind, receiver.name), function.name, function.lineno)


def _hosts_of(function: ast.FunctionDef | ast.AsyncFunctionDef) -> Iterator[ast.expr]:
    """What a decorator may add the function to: its own argument, or the class of the first parameter."""
    first = [*function.args.posonlyargs, *function.args.args][:1] if function.decorator_list else []
    pending = [parameter.annotation for parameter in first]
    pending += [each.args[0] for each in function.decorator_list if isinstance(each, ast.Call) and each.args]
    for node in pending:
        if isinstance(node, (ast.Tuple, ast.List)):
            pending += node.elts
        elif isinstance(node, ast.BinOp):
            pending += node.left, node.right
        elif node:
            yield node


def _with_contexts(tree: ast.Module) -> Iterator[tuple[ast.AST, _Context]]:
    pending: list[tuple[ast.AST, _Context]] = [(tree, _Context())]
    while pending:
        node, context = pending.pop()
        if isinstance(node, (ast.Name, ast.Constant)):
            continue
        if isinstance(node, (ast.stmt, ast.Call)) or isinstance(getattr(node, "ctx", None), ast.Store):
            yield node, context
        if isinstance(node, ast.ClassDef):
            context = context._replace(cls=node.name)
        elif isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
            context = _inside(node, context)
        elif isinstance(node, ast.For):
            context = context._replace(loops=(*context.loops, node))
        pending += [(child, context) for child in ast.iter_child_nodes(node)][::-1]


def _inside(function: ast.FunctionDef | ast.AsyncFunctionDef, outer: _Context) -> _Context:
    names = [one.arg for one in (*function.args.posonlyargs, *function.args.args, *function.args.kwonlyargs)]
    decorators = set(map(last_name, function.decorator_list))
    first = outer.first_parameter if outer.first_parameter and outer.first_parameter[0] not in names else None
    if outer.cls and names and "staticmethod" not in decorators:
        gets_class = "classmethod" in decorators or function.name in ("__new__", "__init_subclass__")
        first = names[0], Receiver(ReceiverKind.CLASS if gets_class else ReceiverKind.SELF, outer.cls)
    return _Context("", first, outer.parameters.union(names))


def _written_by(node: ast.AST) -> Iterator[tuple[ast.expr, ast.expr]]:
    """The object and the name of each attribute that this node sets."""
    match node:
        case ast.Attribute(value=target, attr=name):
            yield target, ast.Constant(name)
        case ast.Subscript(value=table, slice=key) if owner := _owner_of_dict(table):
            yield owner, key
        case ast.Call(func=function, args=[target, key, _]) if last_name(function) in _SETTERS:
            yield target, key
        case ast.Call(func=ast.Attribute(value=table, attr="setdefault"), args=[key, *_]):
            if owner := _owner_of_dict(table):
                yield owner, key
        case ast.Call(func=ast.Attribute(value=table, attr="update")) if owner := _owner_of_dict(table):
            yield from ((owner, ast.Constant(keyword.arg)) for keyword in node.keywords if keyword.arg)
            yield from ((owner, key) for given in node.args if isinstance(given, ast.Dict) for key in given.keys if key)


def _owner_of_dict(node: ast.expr) -> ast.expr | None:
    match node:
        case ast.Attribute(value=owner, attr="__dict__") | ast.Call(func=ast.Name(id="vars"), args=[owner]):
            return owner
    return None


def name_patterns(key: ast.expr, loops: tuple[ast.For, ...] = ()) -> list[str]:
    """The names that an expression may give, with `*` for each part that is computed."""
    match key:
        case ast.Constant(value=str(name)):
            return [name]
        case ast.JoinedStr(values=parts):
            return ["".join(text_of(part) or "*" for part in parts)]
        case ast.BinOp(left=left, op=ast.Add(), right=right):
            return [(text_of(left) or "*") + (text_of(right) or "*")]
        case ast.Name(id=variable):
            for loop in reversed(loops):
                if last_name(loop.target) == variable and isinstance(loop.iter, (ast.List, ast.Tuple, ast.Set)):
                    return [text_of(entry) or "*" for entry in loop.iter.elts]
    return ["*"]


class _Bindings:
    """What each name may stand for. Scopes are not kept apart, so a name may stand for several things."""

    def __init__(self, path: str, nodes: list[ast.AST]) -> None:
        self._package = path.split("/")[:-1]
        self._module = path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
        self._defined: dict[str, dict[Receiver, None]] = {}
        assignments = []
        for node in nodes:
            match node:
                case ast.Assign(targets=targets, value=value):
                    assignments += [(target.id, value) for target in targets if isinstance(target, ast.Name)]
                case ast.AnnAssign(target=ast.Name(id=name), value=ast.expr() as value):
                    assignments.append((name, value))
                case _:
                    for name, receiver in self._definitions(node):
                        self._defined.setdefault(name, {})[receiver] = None
        for name, value in assignments:
            known = [one for one in self.receivers(value, _Context()) if one.kind is not ReceiverKind.UNKNOWN]
            self._defined.setdefault(name, {}).update(
                dict.fromkeys(known[:2] or [Receiver(ReceiverKind.UNKNOWN, name)])
            )

    def receivers(self, node: ast.expr, context: _Context) -> list[Receiver]:
        attributes: list[str] = []
        while isinstance(node, ast.Attribute):
            attributes.insert(0, node.attr)
            node = node.value
        return [_attribute_of(root, attributes) for root in self._roots(node, context)]

    def _roots(self, node: ast.expr, context: _Context) -> list[Receiver]:
        match node:
            case ast.Name(id=name):
                if context.first_parameter and name == context.first_parameter[0]:
                    return [context.first_parameter[1]]
                if name in context.parameters or name not in self._defined:
                    return [Receiver(ReceiverKind.UNKNOWN, name)]
                return list(self._defined[name])
            case ast.Subscript(value=table, slice=key) if last_name(table) == "modules":
                return [self._module_named(key)]
            case ast.Call(func=ast.Attribute(value=table, attr="get"), args=[key, *_]) if last_name(table) == "modules":
                return [self._module_named(key)]
            case ast.Call(func=function, args=[key, *_]) if last_name(function) in _IMPORTERS:
                return [self._module_named(key)]
            case ast.Call(func=ast.Name(id="type"), args=[ast.Name() as instance]):
                return [_attribute_of(root, ["__class__"]) for root in self._roots(instance, context)]
        return [Receiver(ReceiverKind.UNKNOWN, "")]

    def _module_named(self, key: ast.expr) -> Receiver:
        name = self._module if last_name(key) == "__name__" else text_of(key) or ""
        return Receiver(ReceiverKind.MODULE, "" if name.startswith(".") else name)

    def _definitions(self, node: ast.AST) -> Iterator[tuple[str, Receiver]]:
        match node:
            case ast.Import(names=aliases):
                for alias in aliases:
                    module = alias.name if alias.asname else alias.name.partition(".")[0]
                    yield alias.asname or module, Receiver(ReceiverKind.MODULE, module)
            case ast.ImportFrom(module=source, names=aliases, level=level):
                base = self._package[: len(self._package) + 1 - level] if level else []
                for alias in aliases:
                    dotted = ".".join(filter(None, [*base, source, alias.name]))
                    yield alias.asname or alias.name, Receiver(ReceiverKind.IMPORTED, dotted)
            case ast.ClassDef(name=name):
                yield name, Receiver(ReceiverKind.CLASS, name)
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name):
                yield name, Receiver(ReceiverKind.FUNCTION, name)
            case ast.For(target=ast.Name(id=name)):
                yield name, Receiver(ReceiverKind.UNKNOWN, name)


def _attribute_of(root: Receiver, attributes: list[str]) -> Receiver:
    if not attributes:
        return root
    if root.kind is ReceiverKind.SELF and attributes == ["__class__"]:
        return Receiver(ReceiverKind.CLASS, root.name)
    if root.kind in (ReceiverKind.IMPORTED, ReceiverKind.MODULE) and root.name:
        return Receiver(ReceiverKind.IMPORTED, ".".join([root.name, *attributes]))
    return Receiver(ReceiverKind.UNKNOWN, attributes[-1])
