"""The attributes that a piece of code may set, and on what."""

import ast
import fnmatch
import functools
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from compatcheck.surface.nodes import arguments_of, edges, is_name
from compatcheck.syntax.nodes import last_name, parameters_of, walk

# Any write but a plain assignment has one of these in its text, so other functions need not be parsed.
SIGNS = ("setattr", "__dict__", "vars", "__class__", "update_wrapper", "wraps", "exec")
ANY_NAME = "*"
READING_METHODS = frozenset({"get", "items", "keys", "values", "copy", "pop", "clear", "__contains__"})
READING_CALLS = frozenset(
    {"dict", "list", "set", "tuple", "sorted", "len", "iter", "str", "repr", "print", "isinstance"}
    | {"copy", "deepcopy", "update", "format", "format_map", "dumps", "iteritems", "pformat"}
)
_OWN_VARIABLES = ("locals()", "dict(locals())", "locals().copy()")
_READING_NODES = (ast.Compare, ast.For, ast.comprehension, ast.FormattedValue, ast.BinOp, ast.Starred, ast.Expr)


class AttributeWrite(NamedTuple):
    owner: ast.expr | None  # None where it could be anything
    pattern: str  # the name, with `*` for each part that is computed
    copied_from: ast.expr | None = None  # the object whose attributes it copies, or the class that it assigns
    named_by: str = ""  # the parameter that gives the name, or `**` for the function's other keywords

    @property
    def is_computed(self) -> bool:
        return ANY_NAME in self.pattern

    def may_set(self, name: str) -> bool:
        return fnmatch.fnmatchcase(name, self.pattern)


def writes_in(tree: ast.AST) -> list[AttributeWrite]:
    return list(_Writes(tree).all())


class _Writes:
    def __init__(self, tree: ast.AST) -> None:
        self._parents = {node: parent for parent, node in edges(tree)}
        self._function = tree if isinstance(tree, (ast.FunctionDef, ast.AsyncFunctionDef)) else None
        self._is_function = self._function is not None

    def all(self) -> Iterator[AttributeWrite]:
        for node, parent in self._parents.items():
            match node:
                case ast.Attribute(owner, "__dict__", ast.Store()):
                    yield AttributeWrite(owner, ANY_NAME, _copied(getattr(parent, "value", None)))
                case ast.Attribute(owner, "__class__", ast.Store()):
                    yield AttributeWrite(owner, ANY_NAME, getattr(parent, "value", None))
                case ast.Attribute(owner, name, ast.Store()):
                    yield AttributeWrite(owner, name)
                case ast.Attribute(owner, "__dict__") | ast.Call(ast.Name("vars"), [owner]):
                    yield from self._through_table(owner, node, parent)
                case ast.Call(ast.Name("exec"), [_, *tables]):
                    # The code reaches only what its namespace holds.
                    yield from [AttributeWrite(table, ANY_NAME) for table in tables] or [AttributeWrite(None, ANY_NAME)]
                case ast.Call(_, [owner, *_]) if _copies_attributes(node) and not self._is_inner_function(owner):
                    yield AttributeWrite(owner, ANY_NAME)
                case ast.Name(name, ast.Load()) | ast.Attribute(_, name) if name.rstrip("_").endswith("setattr"):
                    yield from self._of_setattr(parent, node)

    def _is_inner_function(self, node: ast.expr) -> bool:
        if isinstance(node, ast.Call) and last_name(node) == "cast" and node.args:
            node = node.args[-1]
        inner = (each for each in self._parents if isinstance(each, (ast.FunctionDef, ast.AsyncFunctionDef)))
        return self._is_function and any(is_name(node, each.name) for each in inner)

    def _through_table(
        self, owner: ast.expr, table: ast.AST, parent: ast.AST, is_first: bool = True
    ) -> Iterator[AttributeWrite]:
        """The writes through an object's `__dict__`, or through a variable that it is first assigned to."""
        call = self._parents.get(parent)
        if isinstance(parent, ast.Subscript) and isinstance(parent.ctx, ast.Store):
            yield from self._named(owner, parent.slice)
        elif getattr(parent, "attr", "") == "update" and isinstance(call, ast.Call):
            yield from (AttributeWrite(owner, keyword.arg or ANY_NAME) for keyword in call.keywords)
            for given in call.args:
                if isinstance(given, ast.Dict):
                    yield from (write for key in given.keys for write in self._named(owner, key))
                else:
                    yield from self._from_table(owner, given)
        elif (
            is_first
            and self._is_function
            and isinstance(parent, ast.Assign)
            and all(isinstance(target, ast.Name) for target in parent.targets)
        ):
            variables = set(map(last_name, parent.targets))
            for node, around in self._parents.items():
                if isinstance(node, ast.Name) and node.id in variables and isinstance(node.ctx, ast.Load):
                    yield from self._through_table(owner, node, around, is_first=False)
        elif not _only_reads(parent, table):
            yield AttributeWrite(owner, ANY_NAME)

    def _of_setattr(self, parent: ast.AST, function: ast.expr) -> list[AttributeWrite]:
        if isinstance(parent, ast.Call) and parent.func is function:
            match parent.args, function:
                case [owner, name, ast.Call(ast.Name("getattr"), [source, key])], _ if ast.dump(key) == ast.dump(name):
                    return [write._replace(copied_from=source) for write in self._named(owner, name)]
                case [owner, name, _, *_], _:
                    return self._named(owner, name)
                case [name, value], ast.Attribute(owner) if not isinstance(value, ast.Starred):
                    is_super = isinstance(owner, ast.Call) and last_name(owner) == "super"
                    return self._named(ast.Name("self") if is_super else owner, name)
                case [ast.Constant(str(name)), _], _:
                    return [AttributeWrite(None, name)]
        return [AttributeWrite(None, ANY_NAME)]

    def _named(self, owner: ast.expr, key: ast.expr | None) -> list[AttributeWrite]:
        names = self._narrowed(owner, key) if isinstance(key, ast.Name) else None
        if names is not None:
            return [AttributeWrite(owner, pattern) for pattern in names]
        if key is None or isinstance(key, ast.Constant):
            return [AttributeWrite(owner, name_pattern(key))]
        if self._was_read(owner, key):
            return []
        if table := self._table_behind(key):
            return self._from_table(owner, table)
        named_by = (
            key.id if isinstance(key, ast.Name) and key.id in self._parameters and not self._stores[key.id] else ""
        )
        return [AttributeWrite(owner, name_pattern(key), named_by=named_by)]

    def _was_read(self, owner: ast.expr, key: ast.expr) -> bool:
        """Whether an earlier statement of the function would have raised if the attribute were new."""
        if any(self._stores[node.id] for node in walk(key) if isinstance(node, ast.Name)):
            return False
        for statement in self._function.body if self._function else ():
            match statement:
                case ast.Assign(_, ast.Call(ast.Name("getattr"), [source, name])) if statement.lineno < key.lineno:
                    if (ast.dump(source), ast.dump(name)) == (ast.dump(owner), ast.dump(key)):
                        return True
        return False

    def _table_behind(self, key: ast.expr) -> ast.expr | None:
        """`table`, where the key is bound by `for key, value in table.items()`."""
        for statement in self._around(key) if isinstance(key, ast.Name) else ():
            match statement:
                case ast.For(ast.Tuple([ast.Name(first), _]), ast.Call(ast.Attribute(table, "items"))) if is_name(
                    key, first
                ):
                    return table
        return None

    def _from_table(self, owner: ast.expr, table: ast.expr) -> list[AttributeWrite]:
        """The writes of all the keys of a dict."""
        if isinstance(table, ast.Name) and self._function and self._gains_no_key(table.id):
            stores = [self._parents[node] for node in self._stores[table.id]]
            if not stores and table.id == getattr(self._function.args.kwarg, "arg", None):
                return [AttributeWrite(owner, ANY_NAME, named_by="**")]
            if len(stores) == 1 and isinstance(stores[0], ast.Assign) and table.id not in self._parameters:
                table = stores[0].value
        if self._function and ast.unparse(table) in _OWN_VARIABLES:
            return [
                AttributeWrite(owner, name) for name in (*self._parameters, *filter(self._stores.get, self._stores))
            ]
        return [AttributeWrite(owner, ANY_NAME, _copied(table))]

    def _gains_no_key(self, variable: str) -> bool:
        for node, parent in self._parents.items():
            if is_name(node, variable) and isinstance(getattr(node, "ctx", None), ast.Load):
                is_stored = isinstance(getattr(parent, "ctx", None), ast.Store)
                if is_stored or isinstance(parent, ast.Assign) or not _only_reads(parent, node):
                    return False
        return True

    @functools.cached_property
    def _parameters(self) -> list[str]:
        return [each.arg for each in parameters_of(self._function.args)] if self._function else []

    @functools.cached_property
    def _stores(self) -> dict[str, list[ast.AST]]:
        """What binds each variable, besides the function's own parameters."""
        found: dict[str, list[ast.AST]] = defaultdict(list)
        own = parameters_of(self._function.args) if self._function else []
        for node in self._parents:
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                found[node.id].append(node)
            elif isinstance(node, ast.arg) and node not in own:
                found[node.arg].append(node)
        return found

    def _narrowed(self, owner: ast.expr, key: ast.Name) -> list[str] | None:
        """The new names that a variable may hold, by the nearest test or loop around it that limits them."""
        allowed = (_names_allowed_by(statement, owner, key.id) for statement in self._around(key))
        return next((names for names in allowed if names is not None), None)

    def _around(self, variable: ast.Name) -> Iterator[ast.If | ast.For]:
        """The tests and loops that hold a variable, from the inside, as far as their bodies leave it alone."""
        node: ast.AST = variable
        while parent := self._parents.get(node):
            if isinstance(parent, (ast.If, ast.For)) and node in parent.body:
                inner = (one for statement in parent.body for one in walk(statement))
                if any(is_name(one, variable.id) and isinstance(getattr(one, "ctx", None), ast.Store) for one in inner):
                    return
                yield parent
            node = parent


def _names_allowed_by(node: ast.If | ast.For, owner: ast.expr, variable: str) -> list[str] | None:
    match node:
        case (
            ast.For(subject, ast.Tuple(items) | ast.List(items) | ast.Set(items))
            | ast.If(ast.Compare(subject, [ast.In()], [ast.Tuple(items) | ast.List(items) | ast.Set(items)]))
            | ast.If(ast.Compare(subject, [ast.Eq()], items))
        ) if is_name(subject, variable):
            return list(map(name_pattern, items))
        case ast.If(ast.Call(ast.Name("hasattr"), [tested, subject])) if is_name(subject, variable):
            return [] if ast.dump(tested) == ast.dump(owner) else None
    return None


def name_pattern(node: ast.expr | None) -> str:
    """A string expression, with `*` for each part that is computed."""
    match node:
        case ast.Constant(str(text)):
            return text
        case ast.JoinedStr(parts):
            return "".join(map(name_pattern, parts))
        case ast.BinOp(left, ast.Add(), right):
            return name_pattern(left) + name_pattern(right)
        case ast.BinOp(ast.Constant(str(text)), ast.Mod()):
            return text.partition("%")[0] + ANY_NAME
        case ast.Call(ast.Attribute(ast.Constant(str(text)), "format")):
            return text.partition("{")[0] + ANY_NAME
    return ANY_NAME


def _copied(table: ast.expr | None) -> ast.expr | None:
    """`other`, for `other.__dict__` or a copy of it."""
    match table:
        case ast.Attribute(owner, "__dict__") | ast.Call(ast.Name("vars"), [owner]):
            return owner
        case ast.DictComp(
            ast.Name(key), _, [ast.comprehension(ast.Tuple([first, _]), ast.Call(ast.Attribute(inner, "items")))]
        ):
            return _copied(inner) if is_name(first, key) else None
        case ast.Call(ast.Attribute(inner, "copy"), []):
            return _copied(inner)
        case ast.Call() if last_name(table) in ("dict", "copy", "deepcopy") and len(arguments_of(table)) == 1:
            return _copied(arguments_of(table)[0])
    return None


def _copies_attributes(call: ast.Call) -> bool:
    return last_name(call) == "update_wrapper" or (isinstance(call.func, ast.Call) and last_name(call.func) == "wraps")


def _only_reads(parent: ast.AST, table: ast.AST) -> bool:
    """Whether an object's `__dict__` is used in a way that can't add to it, now or through another name."""
    match parent:
        case ast.Attribute(_, method):
            return method in READING_METHODS
        case ast.Call():
            return last_name(parent) in READING_CALLS
        case ast.keyword(None) | ast.Subscript():
            return True
        case ast.Assign([ast.Attribute(_, "__dict__")]):
            return True  # the store is a write of its own
        case ast.Dict(keys, values):
            return any(key is None and value is table for key, value in zip(keys, values, strict=True))
    return isinstance(parent, _READING_NODES)
