"""Running a module's file."""

import ast

from compatcheck.evaluate import finding, imports, limits, statements
from compatcheck.evaluate.limits import LimitError
from compatcheck.evaluate.machine import Machine
from compatcheck.evaluate.objects import Instance, Module, Place, RaisedError
from compatcheck.evaluate.outline import Source, decode
from compatcheck.evaluate.values import MORE, Unknown

_SET_BY_THE_LOADER = ("__doc__", "__loader__", "__cached__", "__builtins__", "__annotations__")


def load(machine: Machine, name: str, location: "finding.Location") -> Module:
    """Make a module and run it. A failure is kept in `Module.error`."""
    module = machine.modules[name] = Module(name, location.path)
    package = name if location.folders else name.rpartition(".")[0]
    names = module.names
    names.update(dict.fromkeys(_SET_BY_THE_LOADER, machine.models["__doc__"]))
    spec = Instance(object, {"name": name, "parent": package, "origin": location.path, MORE: names["__doc__"]})
    names.update(
        __name__=name, __package__=package, __file__=None if location.is_bare else location.path, __spec__=spec
    )
    if location.folders:
        names["__path__"] = list(location.folders)
    if location.is_bare:
        module.is_shared = True
    elif location.path.endswith(finding.COMPILED_SUFFIXES):
        module.is_compiled = module.is_doubtful = True
        machine.providers[module] = None
        names[MORE] = Unknown(f"`{name}` is a compiled module", location.path)
    else:
        _run(machine, module)
    return module


def read_source(machine: Machine, path: str) -> Source:
    return Source(path, decode(machine.host.read(path) or b""))


def _run(machine: Machine, module: Module) -> None:
    try:
        if machine.import_depth >= limits.IMPORT_DEPTH:
            raise LimitError("lies too deep in a chain of imports")
        module.source = read_source(machine, module.path)
        body = module.source.statements()
    except LimitError as error:
        module.names[MORE], module.is_doubtful = Unknown(f"`{module.name}` {error}"), True
        return
    _announce_imports(machine, module, body)
    module.is_running = True
    machine.import_depth += 1
    with machine.apart(module) as frame:
        frame.is_lazy, doubts = not machine.host.is_eager, machine.doubts
        try:
            statements.run_top_level(body, frame)
        except RaisedError as error:
            module.error = error.with_traceback(None)
        finally:
            module.is_running, module.is_doubtful = False, machine.doubts != doubts
            machine.import_depth -= 1
    if module.error:
        _fail_dependants(machine, module)


def _fail_dependants(machine: Machine, failed: Module) -> None:
    """Fail the modules of a cycle that got past this one only because it was still running."""
    for module in machine.modules.values():
        if failed.error and module.imports.get(failed) and module.source and not (module.error or module.is_running):
            module.error = failed.error.through(Place(module.source, module.imports[failed]))
            _fail_dependants(machine, module)


def _announce_imports(machine: Machine, module: Module, body: list[ast.stmt]) -> None:
    """Let the host fetch, side by side, the files that the module is about to import."""
    names = []
    for node in body:
        if type(node) is ast.ImportFrom:
            base = imports.absolute_name(module.names["__package__"], node.module or "", node.level) or ""
            is_package = base not in machine.modules or "__path__" in machine.modules[base].names
            names += [base, *(f"{base}.{alias.name}" for alias in node.names[:30] if is_package)]
        elif type(node) is ast.Import:
            names += [alias.name for alias in node.names]
    machine.host.expect(name for name in names if name not in machine.modules)
