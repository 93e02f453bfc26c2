"""The objects that code may change, found by following the paths of its footprint from its scope and its arguments."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from compatcheck.evaluate.domain import inspection
from compatcheck.evaluate.domain.machine import Frame, Machine
from compatcheck.evaluate.domain.objects import (
    Arguments,
    Bound,
    Class,
    FinderList,
    Function,
    Instance,
    Keywords,
    Module,
    ModuleTable,
    Namespace,
)
from compatcheck.evaluate.domain.values import Deferred, Either, External, Skipped, Unknown, Value
from compatcheck.evaluate.interpreter import finding
from compatcheck.evaluate.outline.footprints import Change, Footprint, TracedCall, Write, parameters_of
from compatcheck.evaluate.outline.paths import (
    BOX,
    ITEM,
    LOCALS,
    NAMED_MODULE,
    OWN_MODULE,
    RESULT,
    SOME_MODULE,
    SUPER,
    Path,
    joined,
)

T = TypeVar("T")

CALLEE_DEPTH = 4  # calls below a function whose writes count as its own

_CHANGEABLE = (list, set, dict, Instance, Class, Module, ModuleTable, FinderList)
_IMPORT_STATE = frozenset({"__all__", "__path__"})
_HANDLES = frozenset((root, *rest) for root in (OWN_MODULE, SOME_MODULE) for rest in ((), ("__dict__",))) | {(LOCALS,)}


class ModuleName(NamedTuple):
    """A module that is looked up only once the code runs. The empty name stands for that of its caller."""

    name: str


class WriteTarget(NamedTuple):
    """An object that may be changed. `steps` lead on from one whose value is not known yet."""

    value: Value
    steps: Path
    change: Change
    key: str | None


@dataclass(slots=True)
class Effects:
    targets: dict[tuple[object, ...], WriteTarget] = field(default_factory=dict)
    given: dict[Write, None] = field(default_factory=dict)  # writes whose path starts at a parameter
    called: set[Path] = field(default_factory=set)  # paths from a parameter to something that is called
    changes_names: bool = False  # of a module or a class, or what can be imported
    # The variables of running modules that this rests on, since those may yet be bound.
    variables: dict[tuple[Frame, str], Value] = field(default_factory=dict)

    def add(self, target: WriteTarget) -> None:
        self.targets[target.value if type(target.value) is ModuleName else id(target.value), *target[1:]] = target


def effects_of(machine: Machine, function: Function, depth: int = CALLEE_DEPTH) -> Effects:
    effects = machine.effects.get((function, depth))
    if effects is None or any(scope.peek(name) is not value for (scope, name), value in effects.variables.items()):
        effects = machine.effects[function, depth] = _Resolver(machine, function.scope, function, depth).resolved()
    return effects


def effects_of_statements(frame: Frame, footprint: Footprint) -> Effects:
    return _Resolver(frame.machine, frame, None, CALLEE_DEPTH + 1).resolved(footprint)


def effects_on_arguments(
    machine: Machine, callee: Value, function: Function, arguments: Arguments, keywords: Keywords
) -> Iterator[WriteTarget]:
    """What one call may change through the values that it is given, and through the functions among them."""
    effects = effects_of(machine, function)
    if not (effects.given or effects.called):
        return
    given: dict[int | str | None, Sequence[Value]] = {}
    for key, value in (*enumerate(_first_arguments(callee, function) + arguments), *keywords.items()):
        given[key if isinstance(key, (int, str)) else None] = [value]
    for write in effects.given:
        for value, steps in _given_for(function, write.path, given):
            yield from _targets(_follow([value], steps), write)
    for path in effects.called:
        for value, steps in _given_for(function, path, given):
            for found in _callables([value], steps):
                for callback in inspection.functions_behind(found):
                    yield from effects_of(machine, callback).targets.values()


def reached_from(value: Value, target: WriteTarget) -> Iterator[WriteTarget]:
    """The rest of a target, once its value is known."""
    return _targets(_follow([value], target.steps), target)


def _first_arguments(callee: Value, function: Function) -> list[Value]:
    if type(callee) is Bound:
        return _first_arguments(callee.function, function) + callee.arguments
    if type(callee) is Deferred and callee.root and _is_method(function):
        return [callee.root]
    if _is_class(callee):
        return [None]  # the new instance, which nothing else holds yet
    return [callee] if type(callee) is Instance or (type(callee) is Deferred and not callee.wrapped) else []


def _is_class(callee: Value) -> bool:
    return type(callee.wrapped if type(callee) is Deferred else callee) is Class


def _is_method(function: Function) -> bool:
    return function.scope.cls is not None and not _is_decorated(function, "staticmethod")


def _is_decorated(function: Function, name: str) -> bool:
    return any(getattr(node, "id", "") == name for node in getattr(function.node, "decorator_list", ()))


def _given_for(
    function: Function, path: Path, arguments: Mapping[int | str | None, Sequence[T]]
) -> Iterator[tuple[T, Path]]:
    """The arguments that a path's parameter may take, each with the rest of the path."""
    signature, parameter, steps = (function.definition or function.node).args, path[0], path[1:]
    positional = [one.arg for one in (*signature.posonlyargs, *signature.args)]
    keys: Iterable[int | str | None] = (parameter, positional.index(parameter) if parameter in positional else -1, None)
    if parameter in (one.arg for one in (signature.vararg, signature.kwarg) if one):
        keys = [key for key in arguments if key not in (*positional, *range(len(positional))) and steps[:1] == (ITEM,)]
        steps = steps[1:]
    return ((argument, steps) for key in keys for argument in arguments.get(key, ()))


def _follow(values: Iterable[Value], steps: Path) -> Iterator[tuple[Value, Path]]:
    """Where steps lead, stopping at a value that is not known yet."""
    for value in values:
        if type(value) is Either:
            yield from _follow(value.options, steps)
        elif not steps or type(value) in (Deferred, ModuleName) or isinstance(value, Unknown):
            yield value, steps
        else:
            yield from _follow(inspection.step_from(value, steps[0]), steps[1:])


def _callables(values: Iterable[Value], steps: Path) -> Iterator[Value]:
    for value, rest in _follow(values, steps):
        if rest and type(value) is Deferred:
            yield from _callables([inspection.peek(value, rest[0])], rest[1:])
        else:
            yield value


def _targets(found: Iterable[tuple[Value, Path]], write: Write | WriteTarget) -> Iterator[WriteTarget]:
    for value, steps in found:
        is_function = write.change is not Change.ATTRIBUTE and isinstance(value, (Module, Class))  # `kit.append(...)`
        if BOX not in steps and not is_function and isinstance(value, (*_CHANGEABLE, Deferred, ModuleName)):
            yield WriteTarget(value, steps, write.change, write.key)


class _Resolver:
    """Works out the effects of a function, or with no function those of statements that run in `scope`."""

    def __init__(self, machine: Machine, scope: Frame, function: Function | None, depth: int) -> None:
        self._machine, self._scope, self._function, self._depth = machine, scope, function, depth
        definition = function and function.definition
        self._parameters = parameters_of(definition) if definition else []
        self._receiver = self._parameters[0] if self._parameters and function and _is_method(function) else None
        self._effects = Effects()
        self._results: dict[Path, list[Value]] = {}  # by the path of the callee

    def resolved(self, footprint: Footprint | None = None) -> Effects:
        footprint = self._function.footprint if self._function else footprint
        assert footprint is not None
        for name in footprint.shared:
            self._effects.add(WriteTarget(self._scope.globals, (), Change.ITEM, name))
        for write in footprint.writes:
            self._write(write)
        for call in footprint.calls:
            self._call(call)
        return self._effects

    def _write(self, write: Write) -> None:
        effects, path = self._effects, self._from_receiver(write.path)
        if path[0] in self._parameters:
            effects.given[write._replace(path=path)] = None
        for target in _targets(self._reached(path), write):
            effects.add(target)
            is_namespace = isinstance(target.value, (Module, Class, Namespace, ModuleName, ModuleTable, FinderList))
            effects.changes_names |= is_namespace or path[-1] in _IMPORT_STATE

    def _from_receiver(self, path: Path) -> Path:
        return (self._receiver, *path[1:]) if path[0] == SUPER and self._receiver else path

    def _reached(self, path: Path) -> Iterator[tuple[Value, Path]]:
        if RESULT not in path:
            return _follow(*self._start(path))
        place = path.index(RESULT)
        if path[:place] not in self._results:
            functions = (one for callee in self._callees(path[:place]) for one in inspection.functions_behind(callee))
            self._results[path[:place]] = [found for one in functions for found in self._returned_by(one)]
        return _follow(self._results[path[:place]], path[place + 1 :])

    def _returned_by(self, function: Function) -> list[Value]:
        """The objects from outside a function that it returns, as a getter does."""
        inner = _Resolver(self._machine, function.scope, function, 0)
        inner._effects.variables = self._effects.variables
        paths = (path for path in function.footprint.returns if RESULT not in path and BOX not in path)
        return [value for path in paths for value, steps in inner._reached(path) if not steps]

    def _start(self, path: Path) -> tuple[list[Value], Path]:
        """The values of a path's root, and the steps from them."""
        scope, root = self._scope, path[0]
        if root == self._receiver or root == SUPER:
            owner = scope.cls or (scope.function and scope.function.scope.cls)
            classes = [] if not owner else owner.bases if root == SUPER else [owner]
            return [Instance(cls) for cls in classes if path[1:2] not in ((), ("__dict__",))], path[1:]
        if root == NAMED_MODULE:
            relative = path[1].lstrip(".")
            name = finding.absolute_name(scope.globals.get("__package__"), relative, len(path[1]) - len(relative))
            return [ModuleName(name)] if name and not self._is_standard(name) else self._modelled(name, path[2:]), path[
                2:
            ]
        if root in (OWN_MODULE, SOME_MODULE, LOCALS):
            own = {OWN_MODULE: scope.module, SOME_MODULE: ModuleName(""), LOCALS: not self._function and scope.names}
            return [own[root]], path[1:]
        if root in self._parameters:
            return [], ()
        value = scope.peek(root)
        if scope.module.is_running:
            self._effects.variables[scope, root] = value
        if type(value) is External and len(path) > 1:
            return self._modelled(value.name, path[1:]) or [value], path[2:]
        return [value], path[1:]

    def _is_standard(self, module: str) -> bool:
        return finding.is_standard(self._machine.host, module.partition(".")[0])

    def _modelled(self, module: str | None, steps: Path) -> list[Value]:
        model = self._machine.models.get(f"{module}.{steps[0]}") if steps else None
        return [] if model is None else [model]

    def _call(self, call: TracedCall) -> None:
        path = call.callee
        if path and path[0] in self._parameters and path[0] != self._receiver and not call.is_nested:
            self._effects.called.add(path)
        callees = list(self._callees(path))
        for callee in callees:
            for function in inspection.functions_behind(callee) if self._depth else ():
                self._include(call, callee, function)
        if not callees or any(map(_is_unseen, callees)):
            self._hand_over(call, callees)

    def _callees(self, path: Path) -> Iterator[Value]:
        if path and RESULT in path:
            for value, steps in self._reached(path):
                yield from _callables([value], steps)
        elif path:
            yield from _callables(*self._start(path))

    def _hand_over(self, call: TracedCall, callees: list[Value]) -> None:
        """Code that we can't see may add to what it is given. In a function, only a module's names are taken to be."""
        for path in (path for paths in call.arguments.values() for path in paths):
            if path in _HANDLES or (callees and not self._function):
                self._write(Write(path, Change.ITEM))
                self._write(Write(path, Change.ATTRIBUTE))
        if any(type(callee) is Skipped for callee in callees):
            self._write(Write((SOME_MODULE,), Change.ATTRIBUTE))

    def _include(self, call: TracedCall, callee: Value, function: Function) -> None:
        effects, inner = self._effects, effects_of(self._machine, function, self._depth - 1)
        effects.targets |= inner.targets
        effects.variables |= inner.variables
        effects.changes_names |= inner.changes_names
        if not (inner.given or inner.called):
            return
        arguments = self._with_receiver(call, callee, function)
        for write in list(inner.given):
            for start, steps in _given_for(function, write.path, arguments):
                self._write(write._replace(path=joined(start, steps)))
        for path in list(inner.called) if self._depth > 1 else ():
            for start, steps in _given_for(function, path, arguments):
                self._depth -= 1
                self._call(TracedCall(joined(start, steps), {}, call.is_nested))
                self._depth += 1

    def _with_receiver(
        self, call: TracedCall, callee: Value, function: Function
    ) -> Mapping[int | str | None, Sequence[Path]]:
        """A call's arguments, by the positions of the function's parameters."""
        owner = call.callee[:-1]
        is_through_class = bool(owner) and any(map(_is_class, self._callees(owner)))
        is_unbound = is_through_class and type(callee) is Function and not _is_decorated(function, "classmethod")
        if not _is_method(function) or is_unbound:
            return call.arguments
        receiver = [] if _is_class(callee) else [call.callee] if type(callee) is Instance or not owner else [owner]
        return {0: receiver, **{key + 1 if type(key) is int else key: paths for key, paths in call.arguments.items()}}


def _is_unseen(callee: Value) -> bool:
    if type(callee) is External:
        return not callee.is_standard
    return type(callee) is ModuleName or (isinstance(callee, Unknown) and not inspection.functions_behind(callee))


def loads_modules(function: Function) -> bool:
    """Whether a function is certain to import something, or does so by a computed name."""
    body = function.definition.body if function.definition else []
    if any(isinstance(body, list) and node in body for node in function.footprint.imports):
        return True
    return function.footprint.finds_modules
