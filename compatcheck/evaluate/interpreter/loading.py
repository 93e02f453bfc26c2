"""Running a module's file."""

import ast

from compatcheck.evaluate.domain import limits
from compatcheck.evaluate.domain.limits import LimitError
from compatcheck.evaluate.domain.machine import Machine
from compatcheck.evaluate.domain.objects import Instance, Module, RaisedError, SourceLine
from compatcheck.evaluate.domain.values import MORE, Binaries, Skipped, Unknown, skipped
from compatcheck.evaluate.interpreter import finding, statements
from compatcheck.evaluate.outline.source import Source, decode

_SET_BY_THE_LOADER = ("__doc__", "__loader__", "__cached__", "__builtins__", "__annotations__")


def load(machine: Machine, name: str, location: "finding.Location") -> Module:
    """Make a module and run it. A failure is kept in `Module.error`."""
    module = machine.modules[name] = Module(name, location.path)
    module.parent = machine.modules.get(name.rpartition(".")[0])
    machine.give_bit(module)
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
        names[MORE] = Binaries(f"`{name}` is a compiled module", (location.path,))
    else:
        _run(machine, module)
    if location.is_twin and module.error:
        module.error, module.is_doubtful = None, True
        names[MORE] = Unknown(f"`{name}` is compiled, and may not fail where its source does", location.path)
    if not machine.host.is_eager:
        _freeze(machine, module)
    return module


def _freeze(machine: Machine, module: Module) -> None:
    """All that runs within a package's import does so in one order. Only later writes are patches."""
    if package := next((package for package in module.lineage() if package.is_running), None):
        package.unfrozen.append(module)
        return
    for done in (*module.unfrozen, module):
        done.is_frozen = True
        machine.patches.freeze("", done.names)
    if module.name in machine.aliases:
        machine.patches.freeze(module.name, machine.aliases[module.name])


def read_source(machine: Machine, path: str) -> Source:
    return Source(path, decode(machine.host.read(path) or b""))


def _run(machine: Machine, module: Module) -> None:
    try:
        if len(machine.stack) >= limits.IMPORT_DEPTH:
            raise LimitError("lies too deep in a chain of imports")
        module.source = read_source(machine, module.path)
        body = module.source.statements()
    except limits.LIMITS as error:
        module.names[MORE], module.is_doubtful = Skipped(f"`{module.name}` {error}"), True
        return
    _announce_imports(machine, module, body)
    module.computes_names, module.copies_names = module.source.computes_names, module.source.copies_names
    module.is_running, earlier = True, len(machine.modules)
    machine.stack.append(module)
    with machine.apart(module) as frame:
        frame.is_lazy, frame.resumes, may_raise = not machine.host.is_eager, True, machine.may_raise
        try:
            statements.run_block(body, frame)
        except RaisedError as error:
            module.error = error.with_traceback(None)
        except limits.GAPS as error:  # even the widening of a statement has failed
            module.names[MORE] = skipped(machine.gap(error))
        finally:
            module.is_running, module.is_doubtful = False, machine.may_raise != may_raise
            machine.stack.pop()
    for other in list(machine.modules.values())[earlier:] if module.is_in_cycle else ():
        other.closure |= module.closure * bool(other.closure & module.bit)
    if module.error:
        _fail_dependants(machine, module)


def _fail_dependants(machine: Machine, failed: Module) -> None:
    """Fail the modules of a cycle that got past this one only because it was still running."""
    for module in machine.modules.values():
        if failed.error and module.imports.get(failed) and module.source and not (module.error or module.is_running):
            module.error = failed.error.through(SourceLine(module.source, module.imports[failed]))
            _fail_dependants(machine, module)


def _announce_imports(machine: Machine, module: Module, body: list[ast.stmt]) -> None:
    """Let the host fetch, side by side, the files that the module is about to import."""
    names = []
    for node in body:
        if type(node) is ast.ImportFrom:
            base = finding.absolute_name(module.names["__package__"], node.module or "", node.level) or ""
            is_package = base not in machine.modules or "__path__" in machine.modules[base].names
            names += [base, *(f"{base}.{alias.name}" for alias in node.names[:30] if is_package)]
        elif type(node) is ast.Import:
            names += [alias.name for alias in node.names]
    machine.host.expect(name for name in names if name not in machine.modules)
