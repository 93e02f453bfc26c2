"""Whether the project's override accepts the calls that the library's own methods make."""

import ast
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

from compatcheck.evaluate import Class, Definition, Source, Unknown, order_of
from compatcheck.model.queries import CallShape, Override
from compatcheck.surface.calls.arguments import Rejection, Signature, bind
from compatcheck.surface.calls.binding import with_receiver
from compatcheck.surface.classes.bodies import classes_of, declared_function, outlines_of, stores_of
from compatcheck.surface.library import Library
from compatcheck.surface.nodes import receiver_attributes, receiver_of
from compatcheck.syntax.nodes import last_name, names_in, walk

_CATCH_TYPE_ERROR = frozenset({"TypeError", "Exception", "BaseException"})


class RejectedCall(NamedTuple):
    rejection: Rejection
    source: Source
    line: int


class _Method(NamedTuple):
    name: str
    source: Source
    outline: Definition


def rejected_call(library: Library, cls: Class, override: Override) -> RejectedCall | Unknown | None:
    """The first call of the method, in a method that can run, that the override rejects."""
    methods, name, signature = list(_methods_in_force(library, cls)), override.name, _signature_of(override)
    users = _mentioning(methods, name)
    for method, node in users:
        calls = [call for call in _calls_in(node, name) if not _needs_an_optional_argument(node, call)]
        rejections = [(call, bind(signature, with_receiver(_shape_of(call)))) for call in calls]
        # A method that also calls it in a way that fits has a choice, and may know which to take.
        if not calls or not all(rejection for _, rejection in rejections):
            continue
        if method.name != name and _can_run(methods, method.name, {*override.replaced, name}, set()):
            call, rejection = rejections[0]
            assert rejection is not None
            doubt = _why_in_doubt(library, cls, name, [one for _, one in users], node, call)
            return Unknown(doubt) if doubt else RejectedCall(rejection, method.source, call.lineno)
    return None


def _methods_in_force(library: Library, cls: Class) -> Iterator[_Method]:
    """Less those that a class further down replaces without calling them."""
    hidden: set[object] = set()
    for base in classes_of(library.machine, cls):
        methods = [_Method(getattr(node, "name", ""), source, node) for source, node in outlines_of(base)]
        yield from (method for method in methods if method.name not in hidden)
        extending = {one.name for one in methods if library.remember((_extends, one.outline), partial(_extends, one))}
        hidden |= base.names.keys() - extending


def _extends(method: _Method) -> bool:
    if f".{method.name}" not in method.source.text_of(method.outline):
        return False
    nodes = walk(method.source.definition(method.outline) or method.outline)
    return any(isinstance(node, ast.Attribute) and node.attr == method.name for node in nodes)


def _mentioning(methods: list[_Method], name: str) -> list[tuple[_Method, Definition]]:
    parsed = ((one, one.source.definition(one.outline)) for one in methods if name in one.source.text_of(one.outline))
    return [(method, node) for method, node in parsed if node and _uses_in(node, name)]


def _uses_in(method: Definition, name: str) -> Sequence[tuple[ast.AST, ast.Attribute]]:
    """Each `self.name`, after its parent."""
    uses = receiver_attributes(method).get(name, ())
    return uses if uses and _has_one_instance(method) else ()


@lru_cache(1024)
def _has_one_instance(method: Definition) -> bool:
    """Not where another function in it has a `self` of its own."""
    receiver, decorators = receiver_of(method), set(map(last_name, getattr(method, "decorator_list", ())))
    count = sum(isinstance(node, ast.arg) and node.arg == receiver for node in walk(method))
    return count == 1 and not decorators & {"staticmethod", "classmethod"}


def _calls_in(method: Definition, name: str) -> list[ast.Call]:
    return [parent for parent, node in _uses_in(method, name) if isinstance(parent, ast.Call) and parent.func is node]


def _needs_an_optional_argument(method: Definition, call: ast.Call) -> bool:
    """As `if items is not None: self.update(items)` in a constructor, to which the subclass need not pass any."""
    if getattr(method, "name", "") != "__init__":
        return False
    arguments = method.args
    positional = zip(reversed([*arguments.posonlyargs, *arguments.args]), reversed(arguments.defaults), strict=False)
    defaults = (*positional, *zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True))
    unset = {each.arg for each, default in defaults if isinstance(default, ast.Constant) and not default.value}
    around = (node for node in walk(method) if isinstance(node, ast.If) and call in walk(node))
    return any(unset & names_in(node.test) & names_in(call) for node in around)


def _can_run(methods: list[_Method], name: str, replaced: set[str], seen: set[str]) -> bool:
    """Not where the project replaces the method, or every method that calls it."""
    if name in replaced or name in seen:
        return False
    seen.add(name)
    callers = {method.name for method, _ in _mentioning(methods, name)} - {name}
    return not callers or any(_can_run(methods, caller, replaced, seen) for caller in sorted(callers))


def _why_in_doubt(
    library: Library, cls: Class, name: str, users: list[Definition], caller: Definition, call: ast.Call
) -> str | None:
    classes = classes_of(library.machine, cls)
    if any(stores_of(base, name) for base in classes) or any("__getattribute__" in base.names for base in classes):
        return f"`{cls.name}` may replace `{name}` on its instances"
    if any(len(_uses_in(user, name)) > len(_calls_in(user, name)) for user in users):
        return f"`{cls.name}` may inspect `{name}` before it calls it"
    for base in order_of(library.machine, cls):
        if type(base) is Class and ("__init_subclass__" in base.names or type(base.metaclass) is Class):
            return f"`{base.name}` may wrap the methods of its subclasses"
        if type(base) is Class and name in base.names and declared_function(base.names[name]) is None:
            return f"`{base.name}.{name}` is not a plain method"
    for node in walk(caller):
        is_around = isinstance(node, ast.Try) and any(call in walk(statement) for statement in node.body)
        if isinstance(node, ast.Try) and is_around and any(map(_absorbs_type_error, node.handlers)):
            return f"`{cls.name}` handles an error from its call of `{name}`"
    return None


def _absorbs_type_error(handler: ast.ExceptHandler) -> bool:
    caught = set(map(last_name, walk(handler.type))) if handler.type else _CATCH_TYPE_ERROR
    return bool(caught & _CATCH_TYPE_ERROR) and not isinstance(handler.body[-1], ast.Raise)


def _shape_of(call: ast.Call) -> CallShape:
    plain = [argument for argument in call.args if not isinstance(argument, ast.Starred)]
    keywords = tuple(keyword.arg for keyword in call.keywords if keyword.arg)
    return CallShape(len(plain), keywords, len(plain) < len(call.args), len(keywords) < len(call.keywords))


def _signature_of(override: Override) -> Signature:
    words = ["self", *override.parameters]
    star = next((position for position, word in enumerate(words) if word.startswith("*")), len(words))
    slash = words.index("/") if "/" in words else 0

    def names(part: list[str]) -> list[str]:
        return [word.rstrip("=") for word in part if word[0] not in "*/"]

    return Signature(
        override.name,
        names(words[:star]),
        names(words[slash:]),
        names([word for word in words if not word.endswith("=")]),
        any(word[0] == "*" and word[1:2] not in ("", "*") for word in words),
        any(word.startswith("**") for word in words),
    )
