"""Import statements and `sys.modules`."""

import ast
from dataclasses import replace

from compatcheck.evaluate.domain.machine import Frame, Machine
from compatcheck.evaluate.domain.objects import Cause, Module, RaisedError, SourceLine
from compatcheck.evaluate.domain.values import (
    MISSING,
    MORE,
    AssumedVersion,
    Compiled,
    Either,
    External,
    Unknown,
    Value,
    either,
    if_there,
    is_optional,
    may_be_missing,
    maybe,
    options_of,
)
from compatcheck.evaluate.interpreter import attributes, calls, containers, finding, loading, modules, scopes

# Modules whose names serve as those of the standard library do, once they are found to be there.
_BACKPORTS = {"typing_extensions": "typing", "importlib_metadata": "importlib.metadata"}
# Standard modules that every build has, so that importing one leaves no doubt.
_ALWAYS_THERE = frozenset(
    {"collections", "functools", "importlib", "io", "json", "os", "re", "sys", "types", "typing", "warnings"}
)


def import_module(machine: Machine, name: str) -> Value:
    """What `sys.modules[name]` is after an import."""
    parent_name, _, child = name.rpartition(".")
    parent = import_module(machine, parent_name) if parent_name else None
    if type(parent) is External:
        return external_member(machine, parent, child)
    module = machine.modules.get(name) if parent_name else machine.loaded(name)
    if module is None:
        alias = machine.aliases.get(name, MISSING)
        if alias is not MISSING and alias is not None and not may_be_missing(alias):
            return alias
        loaded = _load(machine, name, parent) if parent_name else _load_top_level(machine, name)
        module = machine.modules.get(name)
        if module is None or loaded is not module:
            return loaded
    _note_import(machine, module)
    alias = machine.aliases.get(name, MISSING)
    return module if alias is MISSING else either(module if one is MISSING else one for one in options_of(alias))


def _note_import(machine: Machine, module: Module) -> None:
    frame, importer = machine.frame, machine.running
    is_needed = machine.journal is None and not machine.depth
    module.is_in_cycle |= module.is_running and module not in importer.lineage()
    machine.bring_into_view(module.closure)
    importer.imports[module] = importer.imports.get(module) or (frame.line if is_needed else 0)
    if module.error:
        raise module.error.through(SourceLine(frame.source, frame.line))
    machine.may_raise += module.is_doubtful


def _load_top_level(machine: Machine, name: str) -> Value:
    host, frame = machine.host, machine.frame
    is_standard = finding.is_standard(host, name)
    if not is_standard and name not in host.models and (location := finding.locate(host, host.roots, name)):
        return loading.load(machine, name, location)
    machine.may_raise += name not in _ALWAYS_THERE
    return External(name, is_standard, frame.source.path, frame.line)


def _load(machine: Machine, name: str, parent: Value) -> Value:
    parent_name, _, child = name.rpartition(".")
    package = machine.modules.get(parent_name) or machine.force(parent)
    if type(package) is not Module:
        return machine.spread(package)
    if package.path and package.name != parent_name:
        return import_module(machine, f"{package.name}.{child}")  # the parent is another package under an alias
    folders, unsure = finding.search_path(machine, package)
    if location := finding.locate(machine.host, folders, child):
        module = loading.load(machine, name, location)
        if package.is_running and not module.error:
            package.names[child] = machine.aliases.get(name, module)
        return module
    if unsure is not None:
        return machine.spread(unsure)
    if reason := _why_importable(machine, package, name):
        # Code that makes a submodule out of another module sets the attribute too.
        twin = machine.force(package.names.get(child))
        return twin if type(twin) is Module else machine.unknown(reason)
    error = machine.error(ModuleNotFoundError, "", Cause.MODULE)
    raise replace(error, missing=name, owner=package, is_proven=True)


def _why_importable(machine: Machine, package: Module, name: str) -> str | None:
    """How a module without a file might be imported all the same."""
    if package.is_shared and _is_open_to_others(machine, package):
        return f"other distributions may add to the namespace package `{package.name}`"
    if package.is_compiled or not package.path or not name.startswith(f"{package.name}."):
        return f"`{package.name}` is compiled or made at run time, and may provide submodules"
    if machine.aliases.get(name, MISSING) is not MISSING:
        return "it may be put in `sys.modules` at run time"
    reasons = (_how_it_provides(machine, module, package, name) for module in providers_for(machine, name))
    return next(filter(None, reasons), None)


def providers_for(machine: Machine, name: str) -> list[Module]:
    """The imported modules of a library that may make a module without a file importable."""
    own = [module for module in machine.providers if module.name.partition(".")[0] == name.partition(".")[0]]
    return sorted(filter(machine.sees, own), key=lambda module: module.name)


def _how_it_provides(machine: Machine, module: Module, package: Module, name: str) -> str | None:
    is_wrapped = "__path__" not in package.names and module in package.imports and MORE in package.names
    if module.is_compiled and (is_wrapped or module.name.endswith(name[name.rfind(".") :])):
        return f"the compiled `{module.name}` may register a module of this name"
    if any(name.startswith(prefix) for prefix in module.aliased):
        return f"`{module.name}` puts names in `sys.modules` at run time"
    if any(_may_find(machine, module, finder, name) for finder in module.finders):
        return f"`{module.name}` installs an import hook"
    return None


def _is_open_to_others(machine: Machine, package: Module) -> bool:
    """A bare folder inside an ordinary package is that package's own."""
    parent = machine.modules.get(package.name.rpartition(".")[0])
    return parent is None or bool(package.source) or (parent.is_shared and _is_open_to_others(machine, parent))


def _may_find(machine: Machine, installer: Module, finder: Value, name: str) -> bool:
    if (
        name.startswith(f"{installer.name}.")
        and "__path__" in installer.names
        and not installer.path.endswith("__init__.py")
    ):
        return True
    for method in ("find_spec", "find_module"):
        found = attributes.look_up(machine, finder, method)
        if found is not MISSING:
            arguments = [name, machine.unknown("it is a search path")]
            outcome = machine.attempt(lambda: calls.call(machine, if_there(found), arguments, {}))  # noqa: B023
            return outcome.result is not None or outcome.error is not None
    return True


def import_quietly(machine: Machine, name: str) -> Value:
    try:
        return import_module(machine, name)
    except RaisedError:
        return machine.unknown(f"`{name}` fails to import")


def external_member(machine: Machine, owner: External, name: str) -> Value:
    dotted = f"{_BACKPORTS.get(owner.name, owner.name)}.{name}"
    value = machine.models.get(dotted, MISSING)
    if value is not MISSING:
        return value
    machine.may_raise += dotted not in ("os.path", "importlib.util")
    return External(
        dotted[:200], owner.is_standard or owner.name in _BACKPORTS, machine.frame.source.path, machine.frame.line
    )


def as_standard(machine: Machine, module: Module, name: str, value: Value) -> Value:
    """A module's attribute, or our own knowledge of it where that is better."""
    if (
        name == "__version__"
        and "." not in module.name
        and not module.is_running
        and not isinstance(machine.force(value), str)
    ):
        version = machine.host.version_of(machine.host.owner_of(module.path))
        return AssumedVersion(version) if version else value
    if module.name in _BACKPORTS and machine.frame.module.path and not name.startswith("_") and not module.is_running:
        return external_member(machine, External(module.name, True), name)
    return value


def run_import(node: ast.Import, frame: Frame) -> None:
    for alias in node.names:
        value = import_module(frame.machine, alias.name)
        top_level, dot, _ = alias.name.partition(".")
        if dot and not alias.asname:
            value = import_module(frame.machine, top_level)
        scopes.bind(frame, alias.asname or top_level, value)


def run_import_from(node: ast.ImportFrom, frame: Frame) -> None:
    machine = frame.machine
    name = finding.absolute_name(frame.globals.get("__package__"), node.module or "", node.level)
    module = import_module(machine, name) if name else machine.unknown("it is a relative import outside a package")
    for alias in node.names:
        if alias.name == "*":
            _import_star(frame, module, name or "")
            continue
        frame.line = alias.lineno
        try:
            value = import_from(machine, module, name or "", alias.name)
        except RaisedError as error:
            if error.is_proven or machine.catching:
                raise
            value = machine.unknown(f"`{name}.{alias.name}` could not be found")
        scopes.bind(frame, alias.asname or alias.name, if_there(value))


def import_from(machine: Machine, module: Value, module_name: str, name: str) -> Value:
    """`from module import name`. The result may be `MISSING`, but isn't for certain."""
    module = machine.force(module)
    if type(module) is External:
        value = external_member(machine, module, name)
        return maybe(value) if type(value) is External else value
    if type(module) is Either:
        return machine.each(module, lambda option: import_from(machine, option, module_name, name))
    if type(module) is Module and module.path:
        module_name = module.name
    value, refusal = (
        modules.find_name(machine, module, name) if type(module) is Module else _find_in_object(machine, module, name)
    )
    if value is MISSING or may_be_missing(value):
        value = _or_submodule(machine, module_name, name, value)
    if value is MISSING:
        owner = module if type(module) is Module and module.path else machine.loaded(module_name) or module
        if type(owner) is not Module:
            return maybe(machine.unknown(f"`{module_name}` is made at run time"))
        raise modules.absence_error(machine, owner, name, Cause.NAME, refusal)
    if may_be_missing(value):
        machine.may_raise += 1
        if type(module) is Module and module.is_running and name not in module.names:
            return maybe(machine.defer(lambda: modules.get_attribute(machine, module, name)))
        return value
    return as_standard(machine, module, name, value) if type(module) is Module else value


def _find_in_object(machine: Machine, stand_in: Value, name: str) -> tuple[Value, None]:
    """Look into what has replaced a module. Only a module's names are known well enough to prove one absent."""
    outcome = machine.attempt(lambda: attributes.look_up(machine, stand_in, name))
    if outcome.error or outcome.result is MISSING:
        return maybe(machine.unknown("the module replaces itself with another object")), None
    return outcome.result, None


def _or_submodule(machine: Machine, package: str, name: str, value: Value) -> Value:
    module = machine.loaded(package)
    if module is not None and "__path__" not in module.names and f"{package}.{name}" not in machine.aliases:
        return value
    try:
        child = import_module(machine, f"{package}.{name}")
    except RaisedError as error:
        if value is not MISSING or (error.cause is Cause.MODULE and error.missing == f"{package}.{name}"):
            return value
        raise
    if type(child) is not Unknown:
        return either(
            [child, *(one for one in options_of(value) if one is not MISSING and type(one) not in (Unknown, Compiled))]
        )
    # A class is not a submodule that some other distribution adds to a folder.
    is_class_like = name[0].isupper() and not name.isupper() and module is not None and module.is_shared
    return value if value is not MISSING or is_class_like else maybe(child)


def _import_star(frame: Frame, module: Value, module_name: str) -> None:
    machine = frame.machine
    module = machine.force(module)
    if type(module) is Either:
        machine.each(module, lambda option: _import_star(frame, option, module_name))
    elif type(module) is not Module:
        machine.open_up(frame.names, module)
    else:
        if machine.patches.outdates(module):
            machine.open_up(frame.names, machine.unknown(modules.OUTDATED))
        frame.module.reads.update(module.reads)
        if module.is_running:
            frame.module.unfinished_stars.append(module)
        listed = module.names.get("__all__", MISSING)
        if listed is MISSING and modules.hook_of(machine, module) is not MISSING:
            listed = modules.find_name(machine, module, "__all__")[0]
        if listed is MISSING or may_be_missing(listed):
            _bind_public(frame, module, is_sure=listed is MISSING)
        for item in containers.items_of(machine, listed) if listed is not MISSING else ():
            _bind_listed(frame, module, module_name, maybe(item) if may_be_missing(listed) else item)


def _bind_public(frame: Frame, module: Module, is_sure: bool) -> None:
    machine = frame.machine
    frame.module.unfinished_stars += [other for other in module.unfinished_stars if other is not frame.module]
    for name, value in list(module.names.items()):
        if name is MORE:
            machine.open_up(frame.names, value)
        elif isinstance(name, str) and not name.startswith("_"):
            _bind_weakly(frame, name, value if is_sure else maybe(value))
    for name in finding.children_of(machine, module):
        if not name.startswith("_") and name not in module.names and name not in frame.names:
            scopes.bind(frame, name, maybe(Unknown("it is a submodule that may have been imported", module.path)))


def _bind_listed(frame: Frame, module: Module, module_name: str, item: Value) -> None:
    machine = frame.machine
    names = [machine.force(option) for option in options_of(item) if option is not MISSING]
    for name in names:
        if not isinstance(name, str):
            # Whatever it is, it is one of the module's own names.
            if modules.hook_of(machine, module) is not MISSING:
                machine.open_up(frame.names, name)
            _bind_unlisted(frame, module)
            continue
        value = module.names.get(name, MISSING)
        if value is MISSING:
            value = machine.defer(lambda name=name: if_there(import_from(machine, module, module_name, name)))  # type: ignore[misc]
            if finding.has_child(machine, module, name):
                machine.force(value)
        _bind_weakly(frame, name, maybe(value) if is_optional(item) or len(names) > 1 else if_there(value))


def _bind_unlisted(frame: Frame, module: Module) -> None:
    for name, value in list(module.names.items()):
        if name is MORE:
            frame.machine.open_up(frame.names, value)
        elif isinstance(name, str) and name not in frame.names:
            scopes.bind(frame, name, maybe(value))
    _bind_public(frame, module, is_sure=False)


def _bind_weakly(frame: Frame, name: str, value: Value) -> None:
    if may_be_missing(value):
        value = either([if_there(value), frame.names.get(name, MISSING)])
    scopes.bind(frame, name, value)


def is_loaded(machine: Machine, name: Value) -> bool:
    """Whether a module is in `sys.modules` whatever was imported before the running one."""
    module = machine.loaded(name) if isinstance(name, str) else None
    here = (machine.running, machine.frame.module)
    return module is not None and any(
        module in other.imports or f"{other.name}.".startswith(f"{name}.") for other in here
    )


def loaded_module(machine: Machine, name: Value) -> Value:
    if not isinstance(name, str):
        return machine.spread(name)
    machine.may_raise += not is_loaded(machine, name)
    return import_quietly(machine, name)


def set_loaded(machine: Machine, name: Value, value: Value) -> None:
    running = machine.running
    if isinstance(name, Unknown) and not name.prefix and _is_about_compiled_module(machine.frame):
        return  # it registers that module's own submodules, which are unknown as it is
    if not isinstance(name, str):
        package = running.name if "__path__" in running.names else running.name.rpartition(".")[0] or running.name
        machine.give_bit(running)
        machine.providers[running] = None
        running.aliased += [getattr(name, "prefix", "") or f"{package}."] * (value is not MISSING)
    elif value is MISSING and name == running.name and name not in machine.aliases:
        machine.aliases[name] = machine.unknown(
            f"`{name}` takes itself out of `sys.modules`, for another object to replace"
        )
    elif value is not None and name.partition(".")[0] == running.name.partition(".")[0]:
        if name == running.name and machine.journal is None and machine.modules.get(name) is running:
            machine.aliases[name] = value
        else:
            machine.store(machine.aliases, name, value)


def add_finder(machine: Machine, finder: Value) -> None:
    machine.give_bit(machine.running)
    machine.providers[machine.running] = None
    machine.running.finders.append(finder)


def _is_about_compiled_module(frame: Frame | None) -> bool:
    while frame and not (type(frame.receiver) is Module and frame.receiver.is_compiled):
        frame = frame.caller
    return frame is not None
