"""The warnings that a call is certain to give."""

import ast
import re
from collections.abc import Iterator, Mapping

from compatcheck.evaluate import (
    Class,
    Frame,
    Function,
    Native,
    Value,
    bound_name,
    defaults_of,
    functions_behind,
    order_of,
)
from compatcheck.model.queries import Deprecation
from compatcheck.surface.calls.binding import AcceptedCall
from compatcheck.surface.library import Library
from compatcheck.surface.nodes import arguments_of, is_name, own_nodes, parameters_of
from compatcheck.surface.objects import annotations
from compatcheck.syntax.nodes import last_name

LONGEST_ADVICE = 300
_CATEGORIES = (DeprecationWarning, FutureWarning)
_HELPER = re.compile("warn|deprecat", re.IGNORECASE)  # only chooses the functions that are worth reading
_HELPER_DEPTH = 2
_GAP = "..."
_PLACEHOLDER = re.compile(r"%(?:\(\w+\))?[srd]|\{[^{}]*\}")


def deprecation_of(library: Library, step: int, message: Value, category: Value) -> Deprecation | None:
    """None unless the category is one that announces a removal or a change."""
    if not any(base in _CATEGORIES for base in order_of(library.machine, category)):
        return None
    text = message if isinstance(message, str) else f"{getattr(message, 'prefix', '')}{_GAP}"
    text = " ".join(text.split())
    text = text if len(text) <= LONGEST_ADVICE else text[:LONGEST_ADVICE] + _GAP
    name = category.name if isinstance(category, Class) else getattr(category, "__name__", "")
    return Deprecation(step, text if text.strip(". ") else "", name)


def by_decorator(library: Library, step: int, subject: Function | Class) -> Deprecation | None:
    """`@deprecated`, from the standard library, `typing_extensions` or the package of that name."""
    scope = subject.scope
    for node in getattr(subject.node, "decorator_list", ()) if scope else ():
        call = node if isinstance(node, ast.Call) else ast.Call(node, [], [])
        if scope and _HELPER.search(last_name(call)) and _is_deprecated(annotations.resolve(library, call.func, scope)):
            options, reader = {keyword.arg: keyword.value for keyword in call.keywords}, _Reader(library, step, scope)
            if "action" not in options:
                message = call.args[0] if call.args else options.get("reason")
                return reader.warning(message, options.get("category", ast.Name("DeprecationWarning")))
    return None


def _is_deprecated(decorator: Value) -> bool:
    if type(decorator) is Native:
        return decorator.name in ("typing.deprecated", "warnings.deprecated")
    return any(
        one.name == "deprecated" == one.scope.module.name.partition(".")[0] for one in functions_behind(decorator)
    )


def by_call(library: Library, step: int, call: AcceptedCall) -> Deprecation | None:
    function = call.function
    if function is None or not _HELPER.search(function.text) or function.is_generator:
        return None
    if not isinstance(node := function.definition, ast.FunctionDef | ast.AsyncFunctionDef):
        return None
    return _Reader(library, step, function.scope, node, call).first_in(node.body, _HELPER_DEPTH)


class _Reader:
    """Reads a function from its top, for as long as it is certain to go on."""

    def __init__(
        self,
        library: Library,
        step: int,
        scope: Frame,
        node: ast.FunctionDef | ast.AsyncFunctionDef | None = None,
        call: AcceptedCall | None = None,
        known: Mapping[str, Value] | None = None,
    ) -> None:
        self._library, self._step, self._scope, self._call = library, step, scope, call
        self._defaults = defaults_of(node.args) if node else {}
        self._keywords = node.args.kwarg.arg if node and node.args.kwarg else ""
        self._parameters = {one.arg for one in ast.walk(node.args) if isinstance(one, ast.arg)} if node else set()
        self._values = dict(known or {})  # of the variables that are strings or classes
        self._changed: set[str] = set()  # the variables that may no longer hold what the call gave
        self._may_have_left = False

    def first_in(self, block: list[ast.stmt], depth: int) -> Deprecation | None:
        for statement in block:
            if found := self._in_statement(statement, depth):
                return found
            if self._may_have_left:
                break
        return None

    def _in_statement(self, statement: ast.stmt, depth: int) -> Deprecation | None:
        match statement:
            case ast.Expr(ast.Call() as call) if _HELPER.search(last_name(call)):
                if found := self._of_call(call, depth):
                    return found
            case ast.If(test, body, orelse) if (truth := self._truth(test)) is not None:
                return self.first_in(body if truth else orelse, depth)
            case ast.Assign([ast.Name(name)], value):
                self._values[name] = self._value_of(value) if _is_text(value) else None
                self._changed.add(name)
                self._note_changes(value)
                return None
        self._note_changes(statement)
        self._may_have_left |= isinstance(statement, ast.Raise)
        return None

    def _note_changes(self, tree: ast.AST) -> None:
        for node in own_nodes(tree):
            self._may_have_left |= isinstance(node, ast.Return) or last_name(node) in ("simplefilter", "filterwarnings")
            if name := bound_name(node):
                self._changed.add(name)
                self._values[name] = None
            elif is_name(node, self._keywords):
                self._changed.add(self._keywords)

    def _of_call(self, call: ast.Call, depth: int) -> Deprecation | None:
        callee = annotations.resolve(self._library, call.func, self._scope)
        options = {keyword.arg: keyword.value for keyword in call.keywords}
        is_imported_here = isinstance(call.func, ast.Attribute) and ast.unparse(call.func) == "warnings.warn"
        if is_imported_here or (type(callee) is Native and callee.name == "warnings.warn"):
            options |= dict(zip(("message", "category"), call.args, strict=False))
            message, category = options.get("message"), options.get("category")
            if category is None and isinstance(message, ast.Call):
                return self.warning(next(iter(arguments_of(message)), None), message.func)
            return self.warning(message, category)
        node = callee.definition if type(callee) is Function and depth and not callee.is_generator else None
        if not isinstance(callee, Function) or not isinstance(node, ast.FunctionDef):
            return None
        options |= dict(zip(parameters_of(node), call.args, strict=False))
        defaults = _Reader(self._library, self._step, callee.scope)
        known = {name: defaults._value_of(default) for name, default in defaults_of(node.args).items()}
        known |= {name: self._value_of(given) for name, given in options.items() if name}
        return _Reader(self._library, self._step, callee.scope, node, known=known).first_in(node.body, depth - 1)

    def warning(self, message: ast.expr | None, category: ast.expr | None) -> Deprecation | None:
        return deprecation_of(self._library, self._step, self._value_of(message), self._value_of(category))

    def _value_of(self, node: ast.expr | None) -> Value:
        """A string or a class, as far as it shows without running anything."""
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name) if name in self._values or name in self._parameters:
                return self._values.get(name)
            case ast.Name(name) if known := [kind for kind in _CATEGORIES if kind.__name__ == name]:
                return known[0]
            case ast.Name() | ast.Attribute():
                return annotations.resolve(self._library, node, self._scope)
        return "".join(self._pieces(node)) if node and _is_text(node) else None

    def _pieces(self, node: ast.expr) -> Iterator[str]:
        match node:
            case ast.JoinedStr(parts):
                yield from (piece for part in parts for piece in self._pieces(part))
            case ast.BinOp(left, ast.Add(), right):
                yield from (*self._pieces(left), *self._pieces(right))
            case ast.BinOp(template, ast.Mod()) | ast.Call(ast.Attribute(template, "format")):
                yield _PLACEHOLDER.sub(_GAP, "".join(self._pieces(template)))
            case ast.FormattedValue(inner):
                yield from self._pieces(inner)
            case _:
                value = None if isinstance(node, ast.BinOp) else self._value_of(node)
                yield value if isinstance(value, str) else _GAP

    def _truth(self, test: ast.expr) -> bool | None:
        """That of a test on which arguments were given. One that is given is taken to differ from its default."""
        match test:
            case ast.UnaryOp(ast.Not(), inner):
                truth = self._truth(inner)
                return None if truth is None else not truth
            case ast.BoolOp(operator, parts):
                truths, decisive = set(map(self._truth, parts)), isinstance(operator, ast.Or)
                return decisive if decisive in truths else None if None in truths else not decisive
            case ast.Compare(ast.Constant(str(key)), [ast.In() | ast.NotIn() as operator], [ast.Name(self._keywords)]):
                is_given = None if self._keywords in self._changed or key in self._parameters else self._is_given(key)
                return None if is_given is None else is_given == isinstance(operator, ast.In)
            case ast.Compare(ast.Name(name), [ast.Is() | ast.IsNot() as operator], [other]) if name in self._defaults:
                is_default = ast.dump(other) == ast.dump(self._defaults[name]) and not _is_flag(other)
                is_given = self._is_given(name) if is_default else None
                return None if is_given is None else is_given == isinstance(operator, ast.IsNot)
            case ast.Name(name) if isinstance(default := self._defaults.get(name), ast.Constant):
                return bool(default.value) if self._is_given(name) is False else None
        return None

    def _is_given(self, name: str) -> bool | None:
        if self._call is None or name in self._changed:
            return None
        shape = self._call.shape
        if name in shape.keywords or name in self._call.signature.positional[: shape.positional]:
            return True
        return None if shape.unpacks_positional or shape.unpacks_keywords else False


def _is_flag(node: ast.expr) -> bool:
    """`False` is passed on purpose about as often as `True`."""
    return isinstance(node, ast.Constant) and isinstance(node.value, bool)


def _is_text(node: ast.expr) -> bool:
    is_format = isinstance(node, ast.Call) and last_name(node) == "format" and isinstance(node.func, ast.Attribute)
    return is_format or isinstance(node, (ast.Constant, ast.JoinedStr, ast.BinOp))
