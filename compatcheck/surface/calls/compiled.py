"""The signatures of functions without source: those in a stub, and those that a built-in type gives its subclasses.

They are enough to accept a call. They never reject one, since a stub may be out of date.
"""

import ast
import inspect
from collections.abc import Callable

from msgspec.structs import replace

from compatcheck.evaluate import Class, Compiled, LimitError, Source, Unknown, Value, order_of, read_source
from compatcheck.model.queries import CallShape
from compatcheck.surface.calls.arguments import Signature, bind
from compatcheck.surface.calls.binding import Objection, signature_of
from compatcheck.surface.classes.standard_bases import stand_in_for
from compatcheck.surface.library import Library
from compatcheck.surface.modules.declarations import stub_path
from compatcheck.surface.objects import annotations
from compatcheck.syntax.nodes import last_name

_MOST_BASES = 20
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


class Described(Unknown):
    """A method of which only the signatures are known, one for each overload."""

    __slots__ = ("result", "signatures")

    def __init__(self, reason: str, signatures: list[Signature]) -> None:
        super().__init__(reason)
        self.signatures = signatures
        self.result: Callable[[], Value] | None = None


def objection(library: Library, callee: Compiled | Described, shape: CallShape) -> Objection:
    if isinstance(callee, Described):
        signatures = callee.signatures
    else:
        stub = _stub_of(library, callee.path)
        signatures = stub.signatures(callee.name) if stub else []
    return None if any(bind(one, shape) is None for one in signatures) else Unknown(callee.reason)


def stub_method(library: Library, cls: Compiled, name: str) -> Described:
    stub = _stub_of(library, cls.path)
    return Described(cls.reason, stub.method(cls.name, name) if stub else [])


def built_in_method(library: Library, cls: Class | type, name: str) -> Described | None:
    """As an instance sees it. None unless it comes from a built-in type."""
    for base in order_of(library.machine, cls):
        if (known := stand_in_for(base)) and hasattr(known, name) and name[0] != "_":
            return built_in_method(library, known, name)
        if isinstance(base, type) and name in vars(base):
            return Described(f"`{base.__name__}.{name}` is built in", _inspected(base, name))
        if not (known or isinstance(base, type)) and (type(base) is not Class or name in base.names):
            break
    return None


def _inspected(base: type, name: str) -> list[Signature]:
    method = vars(base)[name]
    if not (inspect.isfunction(method) or inspect.ismethoddescriptor(method)):
        return []
    try:
        parameters = list(inspect.signature(method).parameters.values())[1:]
    except (TypeError, ValueError):
        return []
    named = [one for one in parameters if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)]
    kinds = {one.kind for one in parameters}
    return [
        Signature(
            name,
            [one.name for one in named if one.kind is not one.KEYWORD_ONLY],
            [one.name for one in named if one.kind is not one.POSITIONAL_ONLY],
            [one.name for one in named if one.default is one.empty],
            inspect.Parameter.VAR_POSITIONAL in kinds,
            inspect.Parameter.VAR_KEYWORD in kinds,
        )
    ]


class _Stub:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._members: dict[ast.ClassDef | None, dict[str, list[ast.stmt]]] = {None: _by_name(source.statements())}

    def signatures(self, name: str) -> list[Signature]:
        """Those of a function, or of a class's constructor."""
        return self._overloads(None, name) or self.method(name, "__init__") or self.method(name, "__new__")

    def method(self, class_name: str, name: str) -> list[Signature]:
        names = [class_name]
        for _, current in zip(range(_MOST_BASES), names, strict=False):
            for cls in self._members[None].get(current, ()):
                if isinstance(cls, ast.ClassDef):
                    if found := self._overloads(cls, name):
                        return found
                    names += map(annotations.outermost_name, cls.bases)
        return []

    def _overloads(self, cls: ast.ClassDef | None, name: str) -> list[Signature]:
        if cls and cls not in self._members:
            self._members[cls] = _by_name(cls.body)
        found = []
        for node in self._members[cls].get(name, ()):
            if isinstance(node, _FUNCTIONS) and (definition := self._source.definition(node)):
                decorators = set(map(last_name, node.decorator_list))
                if "property" not in decorators:
                    signature = signature_of(name, definition)
                    found.append(_less_receiver(signature) if cls and "staticmethod" not in decorators else signature)
        return found


def _by_name(block: list[ast.stmt]) -> dict[str, list[ast.stmt]]:
    """The functions and classes of a block, with those in its branches."""
    found: dict[str, list[ast.stmt]] = {}
    pending = list(block)
    for node in pending:
        if isinstance(node, ast.If):
            pending += [*node.body, *node.orelse]
        elif isinstance(node, (*_FUNCTIONS, ast.ClassDef)):
            found.setdefault(node.name, []).append(node)
    return found


def _less_receiver(signature: Signature) -> Signature:
    receiver = signature.positional[:1]
    return replace(
        signature,
        positional=signature.positional[1:],
        required=[name for name in signature.required if name not in receiver],
    )


def _stub_of(library: Library, path: str) -> _Stub | None:
    def read() -> _Stub | None:
        stub = stub_path(library, path)
        try:
            return _Stub(read_source(library.machine, stub)) if library.site.wheel_of(stub) else None
        except LimitError:
            return None

    return library.remember((_Stub, path), read)
