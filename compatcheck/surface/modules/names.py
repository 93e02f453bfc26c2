"""Whether a module has a name."""

import re
from collections.abc import Callable
from functools import partial

from compatcheck.evaluate import (
    COMPILED_SUFFIXES,
    MISSING,
    MORE,
    Binaries,
    Cause,
    Class,
    Compiled,
    Deferred,
    External,
    Function,
    Instance,
    Module,
    Native,
    RaisedError,
    Unknown,
    Value,
    absence_error,
    cause_of_more,
    children_of,
    find_name,
    has_child,
    if_there,
    import_from,
    import_module,
    import_quietly,
    inherited,
    items_of,
    may_be_missing,
    maybe,
    providers_for,
    search_path,
    widened,
)
from compatcheck.surface.library import Library
from compatcheck.surface.modules import binaries, declarations, scanned
from compatcheck.surface.modules.children import Children


def imported_name(library: Library, module: Value, module_name: str, name: str) -> Value:
    """`from module import name`. The result may be `MISSING`, and a proven absence is raised."""
    look = partial(import_from, library.machine, module, module_name, name)
    return _settle(library, library.machine.modules.get(module_name), name, look)


def module_attribute(library: Library, module: Module, name: str) -> Value:
    machine = library.machine
    original = machine.modules.get(module.name, module)

    def look() -> Value:
        value, refusal = find_name(machine, module, name)
        if value is not MISSING and not may_be_missing(value):
            return value
        if has_child(machine, original, name):
            # Whether the project or a library has imported it by then can't be told, so it counts as there.
            return import_quietly(machine, f"{module.name}.{name}")
        if value is MISSING and (original.is_shared or not original.path):
            return maybe(machine.unknown(f"other code may add to `{module.name}`"))
        if value is MISSING:
            raise absence_error(machine, original, name, Cause.ATTRIBUTE, refusal)
        return value

    return _settle(library, original, name, look)


def _settle(library: Library, module: Module | None, name: str, look: Callable[[], Value]) -> Value:
    if module is None or not module.path:
        return look()
    library.machine.force(library.machine.aliases.get(module.name))
    if module.scans_files and (origin := declarations.hinted(library, module, name)):
        return library.machine.defer(partial(declarations.value_at, library, origin))
    value, error, _ = library.machine.attempt(look)
    if error:
        return _unless_in_doubt(library, module, name, error)
    if not may_be_missing(value):
        return value
    if isinstance(original := module.names.get(name), (Class, Function, Deferred)) and _is_proxied(library, module):
        return original
    if origin := _declaration(library, module, name, widened(value)):
        if type(if_there(value)) is Compiled and not origin.module:
            return if_there(value)
        return library.machine.defer(partial(declarations.value_at, library, origin))
    if error := _ruled_out(library, module, name, look):
        return _unless_in_doubt(library, module, name, error)
    return value


def _is_proxied(library: Library, module: Module) -> bool:
    """Whether an object that serves every attribute has taken its place, as one that warns of old names does."""
    stand_in = if_there(library.machine.force(library.machine.aliases.get(module.name)))
    return type(stand_in) is Instance and inherited(library.machine, stand_in.cls, "__getattribute__") is not MISSING


def _unless_in_doubt(library: Library, module: Module, name: str, error: RaisedError) -> Value:
    if error.missing == f"{module.name}.{name}" and (reason := _why_not_proof(library, module, name)):
        return maybe(Unknown(reason))
    raise error


def _why_not_proof(library: Library, module: Module, name: str) -> str | None:
    if re.match(r"_[A-Z]\w*__\w", name):
        return "it is a private attribute, which Python renames"
    package = library.machine.modules[module.name.partition(".")[0]]
    compiled = library.remember(("compiled", package), partial(_compiled_parts, library, package))
    if compiled and name in items_of(library.machine, module.names.get("__all__", ())):
        return "`__all__` lists it, and compiled code may add it"
    if _twin_may_have(library, module, name):
        return "its Cython declarations mention it, so its compiled twin may have it"
    if compiled and name.endswith(("_CAPI", "_C_API")):
        return "it is named as a capsule, which compiled code adds"
    if compiled and declarations.stubbed(library, module.path, name) == declarations.DeclaredOrigin():
        return "its stub declares it, and compiled code may add it"
    if "__path__" in module.names and module.name.count(".") < 2:
        for other in sorted(set(compiled) & package.imports.keys(), key=lambda one: one.name):
            if declarations.stub_class_has(library, Compiled(name, cause_of_more(other.names)), None):
                return f"the compiled `{other.name}` defines it, and may add it here"
    return None


def _compiled_parts(library: Library, package: Module) -> list[Module]:
    imported = library.modules_in(package.closure)
    return [other for other in imported if other.is_compiled and other.name.startswith(f"{package.name}.")]


def _twin_may_have(library: Library, module: Module, name: str) -> bool:
    folder, _, file = module.path.rpartition("/")
    stem = file.removesuffix(".py")
    beside = library.site.entries_for(folder, stem)
    if not any(entry.startswith(f"{stem}.") and entry.endswith(COMPILED_SUFFIXES) for entry in beside):
        return False
    code = re.sub(rb"#.*", b"", declarations.bytes_of(library, f"{folder}/{stem}.pxd"))  # `ast` can't read Cython
    return name.encode() in re.findall(rb"\w+", code)


def _declaration(library: Library, module: Module, name: str, cause: Unknown) -> declarations.DeclaredOrigin | None:
    machine = library.machine
    if name in module.names:
        return None  # bound under a condition, of which a declaration knows no more than we do
    is_lazy = "__getattr__" in module.names or module.cls or module.name in machine.aliases
    origin = declarations.hinted(library, module, name) if is_lazy or MORE in module.names else None
    if origin and origin.module.partition(".")[0] != module.name.partition(".")[0]:
        origin = None  # only what a library re-exports of its own is likely to be served lazily
    origin = origin or declarations.stubbed(library, module.path, name)
    if origin is None and cause.path.endswith(COMPILED_SUFFIXES) and not name.startswith("_"):
        paths = getattr(module.names.get(MORE), "paths", [cause.path])  # star imports from compiled modules
        return next((found for path in paths if (found := declarations.stubbed(library, path, name))), None)
    return origin


def _ruled_out(library: Library, module: Module, name: str, look: Callable[[], Value]) -> RaisedError | None:
    """The absence of a name from a module whose other names can only come from files that don't hold it."""
    machine = library.machine

    def absence(rules_out: Callable[[Unknown, str], bool]) -> RaisedError | None:
        machine.rules_out = rules_out
        try:
            return machine.attempt(look).error
        finally:
            machine.rules_out = None

    # Reading those files is dear, so first see whether the answer could be "absent" at best.
    if module.scans_files and absence(lambda _, word: not scanned.is_spelt_nearby(library, module, word)):
        return absence(lambda _, word: not scanned.is_spelt(library, module, word))
    if type(module.names.get(MORE)) is Binaries and absence(lambda keys, _: type(keys) is Binaries):
        return absence(lambda keys, word: type(keys) is Binaries and binaries.lack(library, module, keys, word))
    return None


def children(library: Library, name: str) -> Children | None:
    machine = library.machine
    import_module(machine, name)
    package = machine.modules.get(name)
    if package is None or not package.source or package.is_shared or "__path__" not in package.names:
        return None
    providers = providers_for(machine, name)
    if search_path(machine, package)[1] is not None or any(one.finders for one in providers):
        return None
    if any(prefix[: len(name) + 1] == f"{name}."[: len(prefix)] for one in providers for prefix in one.aliased):
        return None
    aliases = [alias for alias in machine.aliases if isinstance(alias, str) and alias.startswith(f"{name}.")]
    others = {alias[len(name) + 1 :].partition(".")[0] for alias in aliases}
    others |= {one.name.rpartition(".")[2] for one in providers if one.is_compiled}
    files = tuple(children_of(machine, package))
    return Children(name, library.site.owner_of(package.path), files, tuple(sorted(others)))


def public_names(library: Library, module: Module) -> list[str]:
    """What a module offers, its own definitions first."""
    machine = library.machine
    names = [name for name, value in module.names.items() if isinstance(name, str) and not may_be_missing(value)]
    names = [name for name in names if name not in module.names.patches and not name.startswith("__")]
    own = [name for name in names if not _is_foreign(module, if_there(module.names[name]))]
    if module.source and "__path__" not in module.names and not module.computes_names:
        # An object doesn't show where it came from, and a plain module seldom imports one in order to offer it.
        imported = declarations.imported_names(library, module)
        exported = items_of(machine, module.names.get("__all__", ()))
        own = [name for name in own if name not in imported or name in exported]
    return [*own, *children_of(machine, module), *declarations.hinted_names(library, module)]


def _is_foreign(module: Module, value: Value) -> bool:
    """Whether it is merely imported for the module's own use."""
    if isinstance(value, (Module, External, Native, bool)):
        return True
    value = getattr(value, "wrapped", None) or value
    scope = getattr(value, "scope", None)
    return scope is not None and scope.module is not module and "__path__" not in module.names
