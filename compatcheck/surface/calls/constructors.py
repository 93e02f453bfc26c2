"""The constructors that no `def` shows: those of dataclasses and of bases from the standard library."""

import ast
from typing import NamedTuple

from compatcheck.evaluate import (
    MISSING,
    Class,
    External,
    Function,
    Unknown,
    Value,
    callees,
    functions_behind,
    import_quietly,
    inherited,
    order_of,
    widened,
)
from compatcheck.model.queries import CallShape
from compatcheck.surface.calls.arguments import Signature, bind
from compatcheck.surface.calls.binding import Objection, unless_rejected
from compatcheck.surface.classes.bodies import fields_of
from compatcheck.surface.library import Library
from compatcheck.surface.modules import declarations
from compatcheck.surface.nodes import root_name, strings_in
from compatcheck.surface.objects import annotations
from compatcheck.syntax.nodes import last_name

CONSTRUCTORS = frozenset({"__init__", "__new__"})

_CONVERTERS = (dict, list, tuple, set, frozenset, str, bytes, bytearray, int, float)
_ERRORS_WITH_PARAMETERS = (ImportError, AttributeError, NameError)


def has_constructor(base: Value) -> bool:
    """For a base whose source we don't have."""
    return not isinstance(base, type) or not CONSTRUCTORS.isdisjoint(vars(base))


def is_enum(base: Value) -> bool:
    return type(base) is External and base.name.startswith("enum.") and base.name.endswith(("Enum", "Flag"))


def of_foreign_base(cls: Class, base: Value, shape: CallShape) -> Objection:
    name = base.name if type(base) is External else ""
    if isinstance(base, type) and issubclass(base, BaseException):
        # Which built-in errors have an `__init__` of their own, and so hide a later base's, is up to the interpreter.
        has_other = any(type(one) is Class and "__init__" in one.names for one in cls.order or ())
        is_plain = not (has_other or issubclass(base, _ERRORS_WITH_PARAMETERS))
        found = bind(Signature(cls.name, [], [], [], True), shape)
        return unless_rejected(found, None if is_plain else f"the keywords of `{base.__name__}` are not known")
    if name.endswith(".NamedTuple") and (owner := _declaring(cls, base)):
        fields = list(fields_of(owner))
        signature = Signature(cls.name, fields, fields, [field for field in fields if field not in owner.names])
    elif name.endswith(".TypedDict") or base is dict:
        signature = Signature(cls.name, ["items"], [], [], has_more_keywords=True)
    elif base in _CONVERTERS or is_enum(base):
        signature = Signature(cls.name, ["value"], [], [])
    else:
        return Unknown(f"`{cls.name}` inherits its constructor, and {_cause(base)}")
    return unless_rejected(bind(signature, shape), f"`{cls.name}` inherits a constructor that is only partly known")


def _cause(base: Value) -> str:
    return f"`{base.__name__}` is built in" if isinstance(base, type) else widened(base).reason


def _declaring(cls: Class, base: Value) -> Class | None:
    """The class that names a base directly."""
    return next((one for one in cls.order or () if type(one) is Class and base in one.bases), None)


def has_generated_init(cls: Class) -> bool:
    options = cls.dataclass_options
    return options is not None and options.get("init", True) is not False and "__init__" not in cls.names


class _Field(NamedTuple):
    is_parameter: bool
    is_keyword_only: bool
    is_required: bool


def dataclass_signature(library: Library, cls: Class) -> Signature | Unknown:
    order = _with_lazy_base(library, cls)
    if unknown := next((base for base in order if isinstance(base, Unknown)), None):
        return Unknown(f"a base of `{cls.name}` may add fields: {unknown.reason}")
    if (cls.dataclass_options or {}).get("init", True) is not True:
        return Unknown(f"the dataclass `{cls.name}` may have no constructor of its own")
    fields: dict[str, _Field | None] = {}
    for base in reversed(order):
        if type(base) is Class and base.dataclass_options is not None:
            fields |= _dataclass_fields(library, base)
    known = {name: field for name, field in fields.items() if field}
    if len(known) < len(fields):
        names = [name for name, field in fields.items() if field is None or field.is_parameter]
        return Signature(cls.name, [], names, [], True)
    names = [name for name, field in known.items() if field.is_parameter]
    positional = [name for name in names if not known[name].is_keyword_only]
    return Signature(cls.name, positional, names, [name for name in names if known[name].is_required])


def _with_lazy_base(library: Library, cls: Class) -> list[Value]:
    """The order of a class. A sole base from a lazy module is taken from where that module declares it."""
    machine, order = library.machine, list(order_of(library.machine, cls))
    position = next((n for n, base in enumerate(order) if isinstance(base, Unknown)), 0)
    child = order[position - 1] if position else None
    if type(child) is not Class or child.node is None or child.module.source is None or len(child.node.bases) != 1:
        return order
    name = root_name(child.node.bases[0]) if isinstance(child.node.bases[0], ast.Name) else ""
    imports = (node for node in child.module.source.statements() if isinstance(node, ast.ImportFrom) and not node.level)
    module = next((node.module for node in imports for alias in node.names if alias.name == name), None)
    if module is None:
        return order
    import_quietly(machine, module)
    origin = declarations.hinted(library, machine.modules[module], name) if module in machine.modules else None
    base = machine.force(declarations.value_at(library, origin)) if origin else None
    return [*order[:position], *order_of(machine, base)] if type(base) is Class else order


def _dataclass_fields(library: Library, cls: Class) -> dict[str, _Field | None]:
    """None for a field whose options are computed."""
    fields: dict[str, _Field | None] = {}
    is_keyword_only = (cls.dataclass_options or {}).get("kw_only", False)
    for name, node in fields_of(cls).items():
        kind, call = (
            annotations.outermost_name(node.annotation),
            node.value if isinstance(node.value, ast.Call) else None,
        )
        if kind == "KW_ONLY":
            is_keyword_only = True
            continue
        options: dict[str | None, Value] = {"init": kind != "ClassVar", "kw_only": is_keyword_only}
        has_default = inherited(library.machine, cls, name) is not MISSING
        maker = (
            annotations.resolve(library, call.func, cls.scope) if call and cls.scope and kind != "ClassVar" else None
        )
        if call and type(maker) is External and maker.name == "dataclasses.field":
            options |= {
                one.arg: one.value.value if isinstance(one.value, ast.Constant) else one for one in call.keywords
            }
            has_default = bool(options.keys() & {"default", "default_factory"})
        init, kw_only = options["init"], options["kw_only"]
        is_known = None not in options and not functions_behind(None if type(maker) is Class else maker)
        is_known = is_known and node in (cls.node.body if cls.node else ())
        fields[name] = (
            _Field(init, kw_only, not has_default)
            if is_known and type(init) is bool and type(kw_only) is bool
            else None
        )
    return fields


def replaces_constructors(cls: Class) -> bool:
    """Whether its `__init_subclass__` may give a subclass another constructor."""
    if "__init_subclass__" not in cls.names:
        return False
    hooks = functions_behind(cls.names["__init_subclass__"])
    functions = [*hooks, *(callee for hook in hooks for callee in callees(hook))]
    return not hooks or any(map(_makes_constructor, functions))


def _makes_constructor(function: Function) -> bool:
    tree = function.definition
    return tree is None or bool(CONSTRUCTORS & strings_in(tree)) or any(map(_is_maker, ast.walk(tree)))


def _is_maker(node: ast.AST) -> bool:
    if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
        return node.attr in CONSTRUCTORS
    is_of_attrs = root_name(node) in ("attr", "attrs") and last_name(node) in ("s", "define", "frozen")
    return is_of_attrs or last_name(node).endswith("dataclass")
