"""The table of a file's classes."""

import ast
import builtins
from collections import defaultdict
from collections.abc import Callable, Iterator

from compatcheck.source.objects.inference import ValueInference
from compatcheck.source.objects.model import BUILTIN_BASE, NOTHING, UNKNOWN, ClassFacts, MethodFacts, ValueKind
from compatcheck.source.objects.narrowing import RECEIVERS
from compatcheck.source.semantic.blocks import Binding, Block, Scope
from compatcheck.source.semantic.index import SemanticIndex
from compatcheck.syntax.columns import Columns
from compatcheck.syntax.nodes import FUNCTIONS, dotted_name, last_name, spine, words_of

_EMPTY_BASES = frozenset({"object", "ABC", "Generic", "Protocol"})
# These add no member that has an ordinary name.
_PLAIN_DECORATORS = frozenset({"final", "total_ordering", "runtime_checkable", "dataclass", "implementer"})
_FIELD_MAKERS = frozenset({"field", "Field", "ib", "attrib", "PrivateAttr"})
_MARKING_WORDS = frozenset({"skip", "skipif", "mark", "xfail"})
_ABSTRACT_WORDS = frozenset({"base", "abstract", "mixin"})


class ClassTable:
    def __init__(
        self, index: SemanticIndex, inference: ValueInference, columns: Columns, context: Callable[[Block], int]
    ) -> None:
        self._index, self._inference, self._columns, self._context = index, inference, columns, context
        self._stores: dict[Scope | None, dict[str, list[Binding]]] = defaultdict(lambda: defaultdict(list))
        self._annotated: dict[Scope | None, list[tuple[str, ast.AnnAssign, Block]]] = defaultdict(list)
        self._inherited_calls: dict[Scope, set[str]] = defaultdict(set)  # by method, as in `super().name(...)`
        for target, binding in index.stores:
            if isinstance(target, ast.Attribute) and dotted_name(target.value) in RECEIVERS:
                self._stores[binding.block.class_scope][target.attr].append(binding)
        for node, block in index.blocks.items():
            if isinstance(node, ast.AnnAssign):
                is_own = isinstance(node.target, ast.Attribute) and dotted_name(node.target.value) in RECEIVERS
                if is_own or (isinstance(node.target, ast.Name) and block.scope in inference.classes):
                    self._annotated[block.class_scope].append((last_name(node.target), node, block))
        for outermost, root, block in index.references:
            if root.id == "super" or root.id[0].isupper():
                self._inherited_calls[block.scope].update(getattr(each, "attr", "") for each in spine(outermost))

    def facts(self, scope: Scope, is_open: bool) -> ClassFacts:
        node, inference = scope.node, self._inference
        assert isinstance(node, ast.ClassDef)
        block = self._index.blocks[node]
        bases = [each.value if isinstance(each, ast.Subscript) else each for each in node.bases]
        empty = [each for each in bases if last_name(each) in _EMPTY_BASES and not self._is_namesake(each, block)]
        decorators = [each for each in node.decorator_list if _MARKING_WORDS.isdisjoint(words_of(_written(each)))]
        metaclasses = [each for each in node.keywords if each.arg == "metaclass" and last_name(each.value) != "ABCMeta"]
        methods = [b.value for bs in scope.bindings.values() for b in bs if isinstance(b.value, Scope)]
        methods = [method for method in methods if isinstance(method.node, FUNCTIONS)]
        members = {name: inference.of_bindings(bindings) for name, bindings in scope.bindings.items()}
        fields = (
            name for name, statement, around in self._annotated[scope] if around.scope is scope and _is_field(statement)
        )
        members |= dict.fromkeys([*_slots(scope), *fields], NOTHING)
        declared = {
            name: inference.annotations.value(statement.annotation, around)
            for name, statement, around in self._annotated[scope]
        }
        variables = [n for n, bs in scope.bindings.items() if not all(isinstance(b.value, Scope) for b in bs)]
        variables += [name for name, _, around in self._annotated[scope] if around.scope is scope]
        return ClassFacts(
            name=scope.name,
            bases=tuple(self._base(each, block) for each in bases if each not in empty),
            members=members,
            declared={name: value if value > NOTHING else UNKNOWN for name, value in declared.items()},
            stored={name: inference.of_bindings(bindings) for name, bindings in self._stores[scope].items()},
            variables=tuple(dict.fromkeys(variables)),
            methods=tuple(self._overridable(scope)) if bases or _is_mixin(node) else (),
            replacing=tuple(n for n, bindings in scope.bindings.items() if bases and self._replaces(n, bindings)),
            context=self._context(block),
            mark=self._name_mark(node),
            is_rewritten=bool(metaclasses) or any(last_name(each) not in _PLAIN_DECORATORS for each in decorators),
            is_open=is_open or not {"__getattr__", "__getattribute__"}.isdisjoint(members),
            has_fields=any(last_name(each) != "implementer" for each in decorators)
            or any(around.scope is scope for *_, around in self._annotated[scope]),
            is_abstract=not _ABSTRACT_WORDS.isdisjoint(words_of(node.name))
            or "Protocol" in map(last_name, empty)
            or any(
                last_name(each) == "abstractmethod" for m in methods for each in getattr(m.node, "decorator_list", ())
            ),
        )

    def _is_namesake(self, base: ast.expr, block: Block) -> bool:
        """Whether it is another `Protocol` than that of `typing`, as a network library has."""
        value = self._inference.values.nodes[self._inference.of(base, block)]
        return value.kind in (ValueKind.IMPORT, ValueKind.STEP, ValueKind.CLASS) and not (
            value.text.startswith(":")
            or "typing" in value.text
            or "compat" in value.text
            or self._inference.is_standard(base, block)
        )

    def _base(self, node: ast.expr, block: Block) -> int:
        name = dotted_name(node)
        if isinstance(getattr(builtins, name, None), type) and not block.scope.owner_of(name):
            return self._inference.values.add(ValueKind.IMPORT, BUILTIN_BASE + name)
        if self._inference.is_standard(node, block):
            return self._inference.values.add(ValueKind.IMPORT, BUILTIN_BASE + "." + last_name(node))
        return self._inference.of(node, block)

    def _replaces(self, name: str, bindings: list[Binding]) -> bool:
        return any(not isinstance(b.value, Scope) or name not in self._inherited_calls[b.value] for b in bindings)

    def _overridable(self, scope: Scope) -> Iterator[MethodFacts]:
        for name, (binding, *others) in scope.bindings.items():
            node = binding.node
            if others or not isinstance(node, FUNCTIONS) or name in ("__init__", "__new__", "__init_subclass__"):
                continue
            is_plain = all(last_name(each) == "override" for each in node.decorator_list)
            if is_plain and binding.block.requires is None and (parameters := _parameters(node.args)) is not None:
                yield MethodFacts(name, ",".join(parameters), self._name_mark(node))

    def _name_mark(self, node: ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef) -> str:
        line, column = self._columns.start(node)
        keyword = "class" if isinstance(node, ast.ClassDef) else "def"
        text = self._columns.lines[line - 1]
        start = max(text.find(node.name, text.find(keyword, column - 1) + len(keyword)), column - 1) + 1
        return f"{line}:{start}:{start + len(node.name)}"


def _is_field(statement: ast.AnnAssign) -> bool:
    """As in `client: Client = field()`, where an instance holds what the annotation says."""
    is_described = isinstance(statement.value, ast.Call) and last_name(statement.value) in _FIELD_MAKERS
    return is_described and "field" not in ast.unparse(statement.annotation).lower()


def _is_mixin(node: ast.ClassDef) -> bool:
    return "mixin" in words_of(node.name)


def _written(decorator: ast.expr) -> str:
    return dotted_name(decorator.func if isinstance(decorator, ast.Call) else decorator)


def _slots(scope: Scope) -> Iterator[str]:
    for binding in scope.bindings.get("__slots__", ()):
        nodes = ast.walk(binding.value) if isinstance(binding.value, ast.expr) else ()
        yield from (node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str))


def _parameters(signature: ast.arguments) -> list[str] | None:
    """As `Override` spells them. None where the method has no `self`, or takes any call."""
    positional = [*signature.posonlyargs, *signature.args]
    if not positional or (signature.vararg and signature.kwarg and len(positional) == 1):
        return None
    required = len(positional) - len(signature.defaults)
    found = [each.arg + "=" * (position >= required) for position, each in enumerate(positional)]
    if len(signature.posonlyargs) > 1:
        found.insert(len(signature.posonlyargs), "/")
    if signature.vararg or signature.kwonlyargs:
        found.append("*" + (signature.vararg.arg if signature.vararg else ""))
    keywords = zip(signature.kwonlyargs, signature.kw_defaults, strict=True)
    found += [each.arg + "=" * (default is not None) for each, default in keywords]
    return found[1:] + ([f"**{signature.kwarg.arg}"] if signature.kwarg else [])
