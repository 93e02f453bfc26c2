"""The signatures of functions without source: those in a stub, and those that a built-in type gives its subclasses.

They are enough to accept a call. A stub may be out of date, so it rejects only a keyword that the binary lacks too.
"""

import ast
import inspect
from collections.abc import Callable

from msgspec.structs import replace

from compatcheck.evaluate import Class, Compiled, LimitError, Source, Unknown, Value, order_of, read_source, widened
from compatcheck.model.queries import CallShape
from compatcheck.surface.calls.arguments import Rejection, Signature, bind
from compatcheck.surface.calls.binding import Objection, signature_of
from compatcheck.surface.classes import stubbed
from compatcheck.surface.classes.standard_bases import stand_in_for
from compatcheck.surface.library import Library
from compatcheck.surface.modules import binaries, declarations
from compatcheck.surface.objects import annotations
from compatcheck.surface.subjects import UNTYPED
from compatcheck.syntax.nodes import dotted_name, last_name

_MOST_BASES = 20
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


class Described(Unknown):
    """A method of which only the signatures are known, one for each overload."""

    __slots__ = ("result", "signatures")

    def __init__(self, reason: str, signatures: list[Signature], binary: str = "") -> None:
        super().__init__(reason, binary)
        self.signatures = signatures
        self.result: Callable[[], Value] | None = None


def objection(library: Library, callee: Compiled | Described, shape: CallShape) -> Objection:
    if isinstance(callee, Described):
        signatures = callee.signatures
    else:
        stub = _stub_of(library, callee.path)
        signatures = stub.signatures(callee.name) if stub else []
    if any(bind(one, shape) is None for one in signatures):
        return None
    is_closed = bool(callee.path) and not any(one.has_more_keywords for one in signatures)
    accepted = tuple(
        dict.fromkeys(keyword for one in signatures for keyword in one.keywords if keyword not in ("self", "cls"))
    )
    for keyword in shape.keywords if is_closed and accepted else ():
        if keyword not in accepted and binaries.lack_beside(library, [callee.path], keyword, accepted):
            return Rejection(
                f"{signatures[0].name}() got an unexpected keyword argument '{keyword}'", keyword, accepted
            )
    return Unknown(callee.reason)


def result_of(library: Library, callee: Compiled) -> Value:
    """An instance of a class, or what the stub says that a function returns if that is one of its own classes."""
    if declarations.stub_class_has(library, callee, None):
        return instance_of(library, callee, is_exact=True)
    stub = _stub_of(library, callee.path)
    returned = stub.returned(callee.name) if stub else ""
    return instance_of(library, Compiled(returned, callee), is_exact=False)


def instance_of(library: Library, cls: Compiled, is_exact: bool) -> Value:
    found = stubbed.instance_of(library, cls, is_exact)
    return widened(cls) if found is UNTYPED else found


def takes_any_keyword(library: Library, cls: Compiled) -> bool:
    stub = _stub_of(library, cls.path)
    return stub is None or any(one.has_more_keywords for one in stub.signatures(cls.name))


def stub_method(library: Library, cls: Compiled, name: str) -> Described:
    stub = _stub_of(library, cls.path)
    return Described(cls.reason, stub.method(cls.name, name) if stub else [], cls.path)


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

    def returned(self, name: str) -> str:
        """The one name that every overload of a function is annotated to return."""
        nodes = (node for node in self._members[None].get(name, ()) if isinstance(node, ast.FunctionDef))
        names = {dotted_name(getattr(self._source.definition(node), "returns", None)) for node in nodes}
        return names.pop() if len(names) == 1 else ""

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
        # A package that only re-exports a compiled module often has the stub for both.
        places = (declarations.stub_path(library, path), path.rpartition("/")[0] + "/__init__.pyi")
        stub = next(filter(library.site.wheel_of, places), None)
        try:
            return _Stub(read_source(library.machine, stub)) if stub else None
        except LimitError:
            return None

    return library.remember((_Stub, path), read)
