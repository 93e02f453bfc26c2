"""The value that an annotation describes."""

import ast
import collections.abc
from functools import partial

from compatcheck.evaluate import (
    MISSING,
    Class,
    Compiled,
    Deferred,
    Frame,
    Value,
    get_attribute,
    if_there,
    metaclasses_of,
)
from compatcheck.surface.classes import stubbed
from compatcheck.surface.classes.bodies import classes_of
from compatcheck.surface.library import Library
from compatcheck.surface.modules import declarations
from compatcheck.surface.subjects import UNTYPED, ClassOf, GenericKind, GenericValue, Typed, class_behind, union
from compatcheck.syntax.nodes import last_name
from compatcheck.syntax.parsing import parse

_TRANSPARENT = frozenset({"Optional", "Final", "ClassVar", "Annotated"})
# By the name in lower case, so that `typing.List` is `list`.
_GENERICS: dict[str, tuple[GenericKind, type | None]] = {
    "list": (GenericKind.SEQUENCE, list),
    "tuple": (GenericKind.TUPLE, tuple),
    "set": (GenericKind.ITERABLE, set),
    "frozenset": (GenericKind.ITERABLE, frozenset),
    **dict.fromkeys(("sequence", "mutablesequence", "deque"), (GenericKind.SEQUENCE, collections.abc.Sequence)),
    **dict.fromkeys(("iterable", "iterator", "generator", "collection", "abstractset"), (GenericKind.ITERABLE, None)),
    **dict.fromkeys(("dict", "defaultdict", "ordereddict"), (GenericKind.MAPPING, dict)),
    **dict.fromkeys(("mapping", "mutablemapping"), (GenericKind.MAPPING, collections.abc.Mapping)),
    **dict.fromkeys(("asynciterable", "asynciterator", "asyncgenerator"), (GenericKind.ASYNC_ITERABLE, None)),
    **dict.fromkeys(("awaitable", "coroutine"), (GenericKind.AWAITABLE, None)),
    **dict.fromkeys(("contextmanager", "abstractcontextmanager"), (GenericKind.CONTEXT, None)),
    **dict.fromkeys(("asynccontextmanager", "abstractasynccontextmanager"), (GenericKind.ASYNC_CONTEXT, None)),
}


def described_by(library: Library, annotation: ast.expr | None, scope: Frame, receiver: Value) -> Value:
    """A `Typed`, a `GenericValue`, one of several of these, or unknown. `receiver` gives `Self` its meaning."""
    describe = partial(described_by, library, scope=scope, receiver=receiver)
    match node := unquoted(annotation):
        case ast.BinOp(left, ast.BitOr(), right):
            return _one_of([describe(side) for side in (left, right) if not _is_none(side)])
        case ast.Subscript(generic, inner):
            parts, name = inner.elts if isinstance(inner, ast.Tuple) else [inner], last_name(generic)
            if name == "Union":
                return _one_of([describe(part) for part in parts if not _is_none(part)])
            if name == "Callable" and parts:
                return GenericValue(GenericKind.CALLABLE, (partial(describe, parts[-1]),))
            if name in _TRANSPARENT and parts:
                return describe(parts[0])
            value = describe(generic)
            if value is UNTYPED and name.lower() in _GENERICS and parts:
                return _generic(name.lower(), [partial(describe, part) for part in parts], parts[-1])
            return value
    if last_name(node) == "Self":
        return same_kind(receiver, scope)
    cls = resolve(library, node, scope)
    if type(cls) is Compiled:
        return stubbed.instance_of(library, cls, is_exact=False)
    if type(cls) is not Class and isinstance(node, ast.Name):
        cls = resolve(library, unquoted(declarations.bound_of(library, scope.module, node.id)), scope)
    if type(cls) is not Class or only_describes(library, cls):
        return UNTYPED
    return Typed(cls, False, maker=scope.module)


def only_describes(library: Library, cls: Class) -> bool:
    """As `Float` in `Float[Tensor, "n"]`: its metaclass decides what the annotation means, or what is an instance."""
    metaclasses = (base for meta in metaclasses_of(library.machine, cls) for base in classes_of(library.machine, meta))
    return any("__getitem__" in meta.names or "__instancecheck__" in meta.names for meta in metaclasses)


def _one_of(values: list[Value]) -> Value:
    match sorted(values, key=lambda value: isinstance(value, GenericValue)):
        case [Typed() as made, GenericValue(GenericKind.CALLABLE, [result])] if result() == made:
            return GenericValue(GenericKind.DECORATOR, (lambda: made,))
    return union(values)


def same_kind(receiver: Value, scope: Frame) -> Value:
    """Another instance of the receiver's class. Only the project knows the members of its own classes."""
    typed, cls = receiver.instance if isinstance(receiver, ClassOf) else receiver, class_behind(receiver)
    if cls is None or (isinstance(typed, Typed) and typed.derived):
        return UNTYPED
    return Typed(cls, not isinstance(typed, Typed) or typed.is_exact, maker=scope.module)


def _is_none(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and node.value is None


def _generic(name: str, arguments: list[partial[Value]], last: ast.expr) -> GenericValue:
    kind, built_in = _GENERICS[name]
    if kind is GenericKind.TUPLE and isinstance(last, ast.Constant) and last.value is ...:
        kind = GenericKind.SEQUENCE
    return GenericValue(kind, tuple(arguments[-1:] if kind is GenericKind.AWAITABLE else arguments), built_in)


def outermost_name(annotation: ast.expr | None) -> str:
    """`ClassVar` for `"typing.ClassVar[int]"`."""
    node = unquoted(annotation)
    return last_name(node.value if isinstance(node, ast.Subscript) else node)


def unquoted(node: ast.expr | None) -> ast.expr | None:
    if not (isinstance(node, ast.Constant) and isinstance(node.value, str)):
        return node
    tree = parse(f"({node.value}\n)")
    return unquoted(getattr(tree.body[0], "value", None)) if tree and tree.body else None


def resolve(library: Library, node: ast.expr | None, scope: Frame) -> Value:
    """The value of a dotted name in a scope, where what is imported only for type checkers counts too."""
    machine = library.machine
    value: Value = UNTYPED
    if isinstance(node, ast.Attribute):
        owner = resolve(library, node.value, scope)
        outcome = machine.attempt(lambda: get_attribute(machine, owner, node.attr))
        value = UNTYPED if outcome.error else outcome.result
    elif isinstance(node, ast.Name):
        value = scope.peek(node.id)
        if type(value) is not Class and scope.cls and scope.parent:
            value = scope.parent.peek(node.id)  # a method's name hides nothing from other methods
        if value is MISSING:
            origin = declarations.hinted(library, scope.module, node.id)
            value = declarations.value_at(library, origin) if origin else UNTYPED
            if origin and not origin.module:
                value = _hinted_base(library, scope, node.id)
    value = if_there(value)
    return machine.force(value) if type(value) is Deferred else value


def _hinted_base(library: Library, scope: Frame, name: str) -> Value:
    """An empty class that only type checkers see stands for its one real base."""
    hinted = {node.name: node for node in declarations.flattened(scope.module.hints) if isinstance(node, ast.ClassDef)}
    node = hinted.get(name)
    if node is None or not all(isinstance(statement, (ast.Expr, ast.Pass)) for statement in node.body):
        return UNTYPED
    bases = [base for base in node.bases if outermost_name(base) not in hinted]
    return resolve(library, bases[0], scope) if len(bases) == 1 else UNTYPED
