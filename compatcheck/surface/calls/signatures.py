"""Whether a callable accepts the arguments of a call. It rejects them only where its whole signature is known."""

import ast

from msgspec.structs import replace

from compatcheck.evaluate import (
    MISSING,
    MORE,
    Bound,
    Class,
    Compiled,
    Descriptor,
    Either,
    External,
    Function,
    Machine,
    Unknown,
    Value,
    cause_in,
    inherited,
    metaclass_defines,
    metaclasses_of,
    order_of,
)
from compatcheck.model.queries import CallShape, Step
from compatcheck.surface.calls import compiled, constructors, decorators
from compatcheck.surface.calls.arguments import Rejection, Signature, bind
from compatcheck.surface.calls.binding import AcceptedCall, Objection, signature_of, unless_rejected, with_receiver
from compatcheck.surface.calls.forwarding import Forward, Forwarding
from compatcheck.surface.classes import creation
from compatcheck.surface.classes.bodies import classes_of, declared_function, is_compiled, stores_of
from compatcheck.surface.library import Library
from compatcheck.surface.nodes import is_name
from compatcheck.surface.objects import access, annotations, inference
from compatcheck.surface.subjects import Callee, ClassOf, Typed, class_behind, class_of

_FORWARD_DEPTH = 12


class CallChecker:
    """Checks one call, and notes the functions that it is certain to reach."""

    def __init__(self, library: Library) -> None:
        self._library, self._machine = library, library.machine
        self.reached: list[AcceptedCall] = []  # the outermost first

    def objection(self, callee: Value, shape: CallShape) -> Objection:
        is_renamed = any(keyword.startswith("_") and "__" in keyword for keyword in shape.keywords)
        return unless_rejected(
            self._of_any(callee, shape, 0), "Python renames private keywords" if is_renamed else None
        )

    def _of_any(self, callee: Value, shape: CallShape, depth: int) -> Objection:
        if type(callee) is Class:
            return self._of_class(Typed(callee, True), shape, depth)
        if isinstance(callee, ClassOf):
            instance = callee.instance
            is_known = instance.derived is Step.SUBCLASS or (instance.derived and "__init__" in instance.cls.names)
            doubt = None if is_known else f"a subclass of `{instance.cls.name}` may have another constructor"
            return unless_rejected(self._of_class(instance, shape, depth), doubt)
        if isinstance(callee, (Compiled, compiled.Described)):
            return compiled.objection(self._library, callee, shape)
        if isinstance(callee, Typed):
            callee = _method(self._machine, inherited(self._machine, callee.cls, "__call__"), callee)
        return self._of_callee(callee, shape, depth) if isinstance(callee, Callee) else _not_a_function(callee)

    def _of_callee(self, callee: Callee, shape: CallShape, depth: int) -> Objection:
        target, declared, receiver = self._machine.force(callee.target), callee.declared, callee.receiver
        if type(target) is Either:
            found = self._of_one_of([(Callee(option, None, receiver), shape) for option in target.options], depth)
            return _not_a_function(target) if any(found) else None
        shape = shape if receiver is MISSING else with_receiver(shape)
        if type(target) is External and target.name == "object.__init__":
            return bind(Signature("object.__init__", ["self"], [], []), shape)
        if type(target) is Function:
            return self._of_function(target, receiver, shape, depth)
        if declared is None:
            return _not_a_function(target)
        if decorators.context_kind(self._library, declared):
            return self._of_function(declared, receiver, shape, depth)
        if decorators.is_dispatched(self._library, declared):
            found_one = self._of_function(declared, receiver, shape, depth)
            if not isinstance(found_one, Rejection) or found_one.keyword:
                return found_one
        return Unknown(f"a decorator of `{declared.name}` could not be followed")

    def _of_one_of(self, calls: list[tuple[Value, CallShape]], depth: int) -> list[Objection]:
        """Only what all of them reach is certain to be reached."""
        checkers = [CallChecker(self._library) for _ in calls]
        found = [checker._of_any(*call, depth) for checker, call in zip(checkers, calls, strict=True)]
        for first, *others in zip(*(checker.reached for checker in checkers), strict=False):
            if any(other.function is not first.function for other in others):
                break
            self.reached.append(first)
        return found

    def _of_class(self, instance: Typed, shape: CallShape, depth: int) -> Objection:
        machine, cls = self._machine, instance.cls
        order = order_of(machine, cls)
        if enumeration := next(filter(constructors.is_enum, order), None):
            return constructors.of_foreign_base(cls, enumeration, shape)  # its own constructors only make the members
        maker = next((base for base in order if type(base) is Class and "__new__" in base.names), None)
        found = self._of_initialiser(instance, shape, depth, maker is not None)
        if maker:
            new = machine.force(maker.names["__new__"])
            by_new = self._of_any(Callee(new.function if type(new) is Descriptor else new, None, cls), shape, depth)
            is_plain = not by_new and creation.makes_own_instance(self._library, cls)
            found = by_new or found
            if not (by_new or is_plain) or any(type(base) is not Class for base in order[:-1]):
                found = unless_rejected(found, f"`{maker.name}.__new__` may give another kind of object")
        if found is None and any(type(meta) is not Class for meta in metaclasses_of(machine, cls)):
            return Unknown(f"the metaclass of `{cls.name}` could not be followed")
        return unless_rejected(found, self._why_replaced(cls)) if found else None

    def _why_replaced(self, cls: Class) -> str | None:
        """Why the constructor that a class shows may not be the one that is called."""
        may_add = any(creation.metaclass_may_add(self._library, cls, name) for name in constructors.CONSTRUCTORS)
        if may_add or metaclass_defines(self._machine, cls, "__call__"):
            return f"the metaclass of `{cls.name}` may change its constructor"
        for base in classes_of(self._machine, cls):
            if MORE in base.names or constructors.replaces_constructors(base):
                return f"`{base.name}` may be given another constructor at run time"
        return None

    def _of_initialiser(self, instance: Typed, shape: CallShape, depth: int, has_new: bool) -> Objection:
        machine, cls = self._machine, instance.cls
        for base in order_of(machine, cls)[:-1]:
            if type(base) is not Class:
                if has_new and isinstance(base, type) and "__init__" not in vars(base):
                    continue  # an immutable type, which is set up by `__new__` alone
                if constructors.has_constructor(base):
                    return constructors.of_foreign_base(cls, base, shape)
            elif "__init__" in base.names:
                return self._of_any(Callee(inherited(machine, cls, "__init__"), None, instance), shape, depth)
            elif constructors.has_generated_init(base):
                return self._of_dataclass(base, shape)
            elif base.node is None and MORE in base.names:
                return Unknown(f"a decorator of `{base.name}` could not be followed")
        if has_new:
            return None
        if doubt := self._why_replaced(cls):
            return Unknown(doubt)
        found = bind(Signature(cls.name, [], [], []), shape)
        is_lenient = found and any(is_compiled(machine, base) for base in classes_of(machine, cls))
        return Unknown(f"`{cls.name}` is compiled, and may ignore its arguments") if is_lenient else found

    def _of_dataclass(self, cls: Class, shape: CallShape) -> Objection:
        signature = constructors.dataclass_signature(self._library, cls)
        if isinstance(signature, Unknown):
            return signature
        self.reached.append(AcceptedCall(None, signature, shape))
        return bind(signature, shape)

    def _of_function(self, function: Function, receiver: Value, shape: CallShape, depth: int) -> Objection:
        node, owner = function.definition, function.scope.cls
        if node is None:
            return Unknown(f"`{function.name}` can't be parsed")
        if {"__code__", "__defaults__", "__kwdefaults__"} & (function.attributes or {}).keys():
            return Unknown(f"the parameters of `{function.name}` are changed at run time")
        signature = signature_of(f"{owner.name}.{function.name}" if owner else function.name, node)
        if found := bind(signature, shape):
            return found
        self.reached.append(AcceptedCall(function, signature, shape))
        extra = tuple(keyword for keyword in shape.keywords if keyword not in signature.keywords)
        rest = shape._replace(positional=max(shape.positional - len(signature.positional), 0), keywords=extra)
        if not signature.has_more_keywords or not (extra or signature.has_more_positional) or depth >= _FORWARD_DEPTH:
            return None
        forwards = self._library.remember((Forwarding, node), lambda: Forwarding(node)).forwards(rest)
        objections = self._of_one_of([self._forwarded(function, receiver, one) for one in forwards], depth + 1)
        rejections = [one for one in objections if isinstance(one, Rejection)]
        if not rejections or len(rejections) < len(objections) or rejections[0].keyword not in (None, *shape.keywords):
            return None
        return replace(rejections[0], accepted=(*signature.keywords, *rejections[0].accepted))

    def _forwarded(self, function: Function, receiver: Value, forward: Forward) -> tuple[Value, CallShape]:
        """The callable to which a function hands its arguments, or None, and the arguments that it gets."""
        library, machine = self._library, self._machine
        owner, cls, shape = function.scope.cls, class_behind(receiver), forward.shape
        match forward.callee:
            case ast.Attribute(ast.Call(ast.Name("super"), arguments), name):
                is_usual = owner and name != "__new__" and (not arguments or is_name(arguments[0], owner.name))
                if cls and is_usual and not _is_mixed(receiver) and not _hides_generated_init(machine, cls, name):
                    return _method(machine, inherited(machine, cls, name, owner), receiver), shape
            case ast.Attribute(ast.Name("self" | "cls"), name) if cls and owner:
                is_exact = receiver.is_exact if isinstance(receiver, Typed) else receiver is cls
                if is_exact and not any(stores_of(base, name) for base in classes_of(machine, cls)):
                    return _method(machine, inherited(machine, cls, name), receiver), shape
            case ast.Name("cls") if type(receiver) is Class:
                return receiver, shape
            case _ if forward.root and function.scope.peek(forward.root) is not MISSING:
                callee = annotations.resolve(library, forward.callee, function.scope)
                if type(callee) is Function and callee.scope.cls and receiver is not MISSING and shape.positional:
                    # The receiver is among the arguments now, but a method under a decorator still has its `super()`.
                    return Callee(callee, None, receiver), shape._replace(positional=shape.positional - 1)
                return access.subject_of(library, callee) if isinstance(callee, (Function, Bound)) else callee, shape
            case ast.Attribute(ast.Name()) if shape.keywords and function.definition:
                method = inference.LocalValues(library, function.scope, function.definition, MISSING).value_of(
                    forward.callee
                )
                if isinstance(method, Callee) and isinstance(method.receiver, Typed) and method.receiver.is_exact:
                    return method, shape
        return None, shape


def _is_mixed(receiver: Value) -> bool:
    instance = receiver.instance if isinstance(receiver, ClassOf) else receiver
    return isinstance(instance, Typed) and instance.derived is Step.MIXED


def _hides_generated_init(machine: Machine, cls: Class, name: str) -> bool:
    """A dataclass has an `__init__` that is not among its names."""
    return name == "__init__" and any(map(constructors.has_generated_init, classes_of(machine, cls)))


def _not_a_function(value: Value) -> Unknown:
    return cause_in(value) or Unknown("it is not known to be one function or class")


def _method(machine: Machine, value: Value, receiver: Value) -> Callee:
    declared, value = declared_function(value), machine.force(value)
    if type(value) is not Descriptor:
        return Callee(value, declared, receiver if isinstance(receiver, Typed) else MISSING)
    if value.kind is classmethod:
        return Callee(value.function, declared, class_of(receiver) if isinstance(receiver, Typed) else receiver)
    return Callee(value.function, declared) if value.kind is staticmethod else Callee(value, None)
