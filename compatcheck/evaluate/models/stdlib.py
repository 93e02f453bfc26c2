"""The parts of the standard library that decide which names a module has, or what a setup script declares."""

import ast
import collections.abc
import io
import json
import textwrap
import tomllib
import types
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, cast

from compatcheck.evaluate.domain.machine import Frame, Machine
from compatcheck.evaluate.domain.objects import (
    Bound,
    Class,
    DefaultDict,
    Descriptor,
    FinderList,
    Function,
    Instance,
    Module,
    ModuleTable,
    Namespace,
)
from compatcheck.evaluate.domain.values import (
    MISSING,
    MORE,
    Either,
    External,
    Operand,
    Unknown,
    Value,
    is_optional,
    more,
)
from compatcheck.evaluate.interpreter import attributes, calls, containers, finding, imports, operators, plain
from compatcheck.evaluate.interpreter.exceptions import Suppress
from compatcheck.evaluate.models.built_ins import model
from compatcheck.evaluate.models.iteration import make_dict, maybe_items
from compatcheck.evaluate.outline.source import decode
from compatcheck.model.target import Target
from compatcheck.syntax.parsing import parse


class VersionInfo(NamedTuple):
    major: int
    minor: int
    micro: int
    releaselevel: str = "final"
    serial: int = 0


class FrameInfo(NamedTuple):
    frame: Frame


def _import_module(machine: Machine, name: Value, package: Value = None) -> Value:
    if type(name) is Either:
        return machine.each(name, lambda option: _import_module(machine, option, package))
    relative = name.lstrip(".") if isinstance(name, str) else ""
    absolute = isinstance(name, str) and finding.absolute_name(package, relative, len(name) - len(relative))
    if not absolute or absolute.count(".") > 50:
        machine.misses += 1
        return machine.spread(name, package)
    return imports.import_module(machine, absolute)


def _dunder_import(
    machine: Machine, name: Operand, globals: Operand = None, locals: Value = None, fromlist: Value = (), level: int = 0
) -> Value:
    module = _import_module(
        machine, "." * min(level, 50) + name if level else name, globals and globals.get("__package__")
    )
    return (
        module
        if fromlist or level or not isinstance(name, str)
        else imports.import_module(machine, name.partition(".")[0])
    )


def _find_spec(machine: Machine, name: Value, package: Value = None) -> Value:
    if not isinstance(name, str) or name.startswith("."):
        return machine.spread(name)
    parent, _, child = name.rpartition(".")
    if not parent:
        is_found = finding.locate(machine.host, machine.host.roots, name) is not None
    else:
        imports.import_module(machine, parent)
        owner = machine.loaded(parent)
        is_found = owner is not None and finding.has_child(machine, owner, child)
        if not is_found and machine.attempt(lambda: imports.import_module(machine, name)).error:
            return None
    unsure = machine.unknown(f"it depends on whether `{name}` is installed")
    return Instance(object, {"name": name, MORE: unsure}) if is_found else unsure


def _share_package(machine: Machine, path: Value, name: Value = None) -> Value:
    machine.frame.module.is_shared = True
    return path


def _iter_modules(machine: Machine, path: Value, prefix: str = "") -> Value:
    package = Module("")
    package.names["__path__"] = path
    folders, unsure = finding.search_path(machine, package)
    if unsure is not None:
        return machine.spread(unsure)
    found = {name: finding.locate(machine.host, folders, name) for name in finding.children_of(machine, package)}
    finder = machine.unknown("it is a module finder")
    return [
        _ModuleInfo(finder, prefix + name, bool(where.folders))
        for name, where in found.items()
        if where and not where.is_bare
    ]


class _ModuleInfo(NamedTuple):
    module_finder: Value
    name: str
    ispkg: bool


def _stack(machine: Machine, *_: Value) -> list[Value]:
    frames: list[Value] = []
    frame: Frame | None = machine.frame
    while frame:
        frames, frame = [*frames, FrameInfo(frame)], frame.caller
    return [*frames, more(machine.unknown("it depends on who imports the module"))]


def _get_frame(machine: Machine, depth: int = 0) -> Value:
    return containers.get_item(machine, containers.get_item(machine, _stack(machine), depth), 0)


def _get_module(machine: Machine, value: Value) -> Value:
    owner = value.scope if type(value) is Function else value
    return owner.module if isinstance(owner, (Frame, Class)) else machine.spread(value)


def _unchanged(machine: Machine, value: Value = MISSING, *_: Value, **__: Value) -> Value:
    """A decorator that leaves its target as good as it was, used with or without arguments of its own."""
    return _IDENTITY if value is MISSING or plain.is_plain(value) else value


def _wraps(machine: Machine, wrapped: Value, *_: Value, **__: Value) -> Value:
    return model(lambda machine, wrapper: _update_wrapper(machine, wrapper, wrapped), False, True)


def _update_wrapper(machine: Machine, wrapper: Value, wrapped: Value, *_: Value, **__: Value) -> Value:
    for name in ("__name__", "__module__") if type(wrapper) is Function else ():
        attributes.set_attribute(
            machine, wrapper, name, machine.defer(partial(attributes.get_attribute, machine, wrapped, name))
        )
    return wrapper


def _dataclass(machine: Machine, cls: Value = None, **options: Operand) -> Value:
    if cls is None:
        return model(partial(_dataclass, **options))
    if type(cls) is Class:
        cls.dataclass_options = dict(options.items())
    return cls


def _warn(machine: Machine, message: Value = None, category: Value = None, *_: Value, **__: Value) -> None:
    """Note a warning that a `__getattr__` is certain to give for the name that a question asks for."""
    if machine.running is machine.outside and not machine.alternatives:
        message = machine.force(message)
        if type(message) is Instance and isinstance(arguments := message.names.get("args"), tuple) and arguments:
            message, category = arguments[0], message.cls
        for name in {name for _owner, name in machine.asking}:
            machine.warnings.setdefault(name, (machine.force(message), machine.force(category)))


def _named_tuple(machine: Machine, typename: Operand, field_names: Value, **options: Value) -> Value:
    """A class with these fields, as `typing.NamedTuple` makes."""
    fields = (
        field_names.replace(",", " ").split()
        if isinstance(field_names, str)
        else containers.items_of(machine, field_names)
    )
    if not all(isinstance(name, str) for name in (typename, *fields)) or "rename" in options:
        return machine.unknown("it is a named tuple whose fields are computed")
    names = machine.new(Namespace(f"{machine.frame.module.name}.{typename}", machine.running))
    names.update(dict.fromkeys(fields, machine.unknown("it is a field of a named tuple")))
    return Class(typename, [External("typing.NamedTuple", True)], names, machine.frame.module)


def _global_enum(machine: Machine, cls: Value, *_: Value, **__: Value) -> Value:
    machine.open_up(machine.frame.globals, machine.unknown("an enum exports its members"))
    return cls


def _default_dict(machine: Machine, factory: Value = None, *source: Value, **entries: Value) -> Value:
    table = machine.new(DefaultDict(cast(dict[Value, Value], make_dict(machine, *source, **entries))))
    table.factory = factory
    return table


def _chain(machine: Machine, *sources: Value) -> Value:
    items = []
    for source in sources:
        items += maybe_items(machine, source) if is_optional(source) else containers.items_of(machine, source)
        plain.check_count(machine, len(items))
    return machine.new(items)


def _copy(machine: Machine, value: Value, *_: Value, depth: int = 0) -> Value:
    machine.spend(1)
    inner: Callable[[Value], Value] = partial(_copy, machine, depth=depth - 1) if depth else lambda same: same
    if isinstance(value, dict):
        return machine.new({key: inner(item) for key, item in value.items()})
    if isinstance(value, (list, set)):
        return machine.new(type(value)(map(inner, value)))
    return machine.spread(value) if isinstance(value, (Instance, Module)) else value


def _visit(machine: Machine, visitor: Instance, node: Value) -> Value:
    """`ast.NodeVisitor.visit`, by which lazy loaders read their own stubs."""
    if not isinstance(node, ast.AST):
        containers.havoc(machine, visitor.names, machine.spread(node))
        return machine.spread(node)
    name = f"visit_{type(node).__name__}"
    if any(type(base) is Class and name in base.names for base in attributes.order_of(machine, visitor.cls)):
        return calls.call_special(machine, visitor, name, [node])
    _visit_children(machine, visitor, node)
    return None


def _visit_children(machine: Machine, visitor: Instance, node: ast.AST) -> None:
    for child in ast.iter_child_nodes(node):
        _visit(machine, visitor, child)


def _parse(text: str | bytes, *_: Value, **__: Value) -> ast.Module:
    tree = parse(decode(text) if isinstance(text, bytes) else text)
    if tree is None:
        raise SyntaxError("invalid syntax")
    return tree


def _load_toml(source: Operand) -> Value:
    text = source.read() if isinstance(source, io.StringIO) else source
    return tomllib.loads(text.decode() if isinstance(text, bytes) else text)


_IDENTITY = model(lambda _, value: value, False, True)
# Their members are the same in every version of Python.
_INTERFACES = (
    *("Mapping", "MutableMapping", "Sequence", "MutableSequence", "MutableSet", "Collection", "Container", "Sized"),
    *("Iterable", "Iterator", "AsyncIterable", "AsyncIterator", "Awaitable", "Hashable"),
)
_PLAIN_DECORATORS = (
    *("abc.abstractmethod", "functools.cache", "functools.lru_cache", "functools.total_ordering", "enum.unique"),
    *("typing.final", "typing.override", "typing.no_type_check", "typing.runtime_checkable", "typing.deprecated"),
    *("typing.dataclass_transform", "warnings.deprecated", "atexit.register"),
)


def _platform(target: Target) -> dict[str, Value]:
    markers = target.marker_environment()
    version = markers["python_full_version"]
    functions = {
        "system": markers["platform_system"],
        "machine": target.machine,
        "python_version": version,
        "python_version_tuple": tuple(version.split(".")),
        "python_implementation": "CPython",
    }
    major, minor, micro = target.python
    return {
        **{f"platform.{name}": model(lambda _, value=value: value) for name, value in functions.items()},
        "sys.version_info": VersionInfo(*target.python),
        "sys.version": f"{version} (main) [CPython]",
        "sys.hexversion": major << 24 | minor << 16 | micro << 8 | 0xF0,
        "sys.platform": target.system,
        "sys.implementation.name": "cpython",
        "os.name": markers["os_name"],
    }


def models(target: Target) -> dict[str, Value]:
    pure: dict[str, Callable[..., Value]] = {
        "importlib.util.find_spec": _find_spec,
        "pkgutil.iter_modules": _iter_modules,
        "collections.defaultdict": _default_dict,
        "collections.namedtuple": _named_tuple,
        "itertools.chain": _chain,
        "itertools.chain.from_iterable": lambda machine, sources: _chain(
            machine, *containers.items_of(machine, sources)
        ),
        "copy.copy": _copy,
        "copy.deepcopy": partial(_copy, depth=6),
        "dataclasses.dataclass": _dataclass,
        "inspect.getmodule": _get_module,
        "contextlib.suppress": lambda _, *kinds: Suppress(kinds),
        **{
            f"operator.{function.__name__}": lambda machine, *pair, kind=kind: operators.compare(machine, kind, *pair)
            for kind, function in operators.ORDERINGS.items()
        },
    }
    eager: dict[str, Callable[..., Value]] = {
        "importlib.import_module": _import_module,
        "builtins.__import__": _dunder_import,
        **dict.fromkeys(("pkgutil.extend_path", "pkg_resources.declare_namespace"), _share_package),
        **dict.fromkeys(("sys._getframe", "inspect.currentframe"), _get_frame),
        "inspect.stack": _stack,
        **dict.fromkeys(("enum.global_enum", "enum.IntEnum._convert_", "enum.IntFlag._convert_"), _global_enum),
        "ast.NodeVisitor.visit": _visit,
        "ast.NodeVisitor.generic_visit": _visit_children,
    }
    keeping: dict[str, Callable[..., Value]] = {
        **dict.fromkeys(_PLAIN_DECORATORS, _unchanged),
        "functools.wraps": _wraps,
        "functools.update_wrapper": _update_wrapper,
        "functools.partial": lambda _, function, /, *arguments, **keywords: Bound(
            function, list(arguments), dict(keywords.items())
        ),
        "functools.cached_property": lambda _, function: Descriptor(property, function),
        "typing.cast": lambda _, kind, value: value,
        "types.MappingProxyType": lambda _, table: table,
        "types.SimpleNamespace": lambda machine, /, **names: Instance(object, machine.new(names)),
        "warnings.warn": _warn,
    }
    on_data: dict[str, Callable[..., Value]] = {
        "ast.parse": _parse,
        "ast.literal_eval": ast.literal_eval,
        "json.loads": json.loads,
        "json.load": json.load,
        "textwrap.dedent": textwrap.dedent,
        **{f"{module}.{name}": _load_toml for module in ("tomllib", "tomli") for name in ("load", "loads")},
    }
    return {
        **_platform(target),
        **{name: model(function) for name, function in pure.items()},
        **{name: model(function, False) for name, function in eager.items()},
        **{name: model(function, False, True) for name, function in keeping.items()},
        **{name: plain.native(function) for name, function in on_data.items()},
        **{f"ast.{kind.__name__}": kind for kind in (*ast.stmt.__subclasses__(), ast.Name, ast.Constant)},
        **{
            f"{module}.{name}": getattr(collections.abc, name)
            for module in ("collections.abc", "typing")
            for name in _INTERFACES
        },
        **{f"typing.{kind.__name__.title()}": kind for kind in (dict, list, set, tuple)},
        "collections.OrderedDict": collections.OrderedDict,
        "collections.OrderedDict()": model(make_dict, False, True),
        "types.ModuleType": types.ModuleType,
        "types.FunctionType": types.FunctionType,
        "typing.TYPE_CHECKING": False,
        "sys.modules": ModuleTable(),
        "sys.meta_path": FinderList(),
        "__doc__": Unknown("it is set by the import system"),
    }
