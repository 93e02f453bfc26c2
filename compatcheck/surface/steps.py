"""Follows a query from its import, step by step."""

import types

from compatcheck.evaluate import (
    MISSING,
    Bound,
    Class,
    Compiled,
    Deferred,
    Either,
    External,
    Function,
    Instance,
    Module,
    RaisedError,
    Text,
    Unknown,
    Value,
    cause_in,
    if_there,
    import_module,
    look_up,
    may_be_missing,
    maybe,
    order_of,
    widened,
)
from compatcheck.model.queries import (
    AT_IMPORT,
    NO_SIGNATURE,
    PRESENT,
    RESULT,
    Answer,
    CallShape,
    Failure,
    Query,
    Verdict,
    unknown,
)
from compatcheck.surface import failures
from compatcheck.surface.calls import compiled, signatures
from compatcheck.surface.classes import annotations, members
from compatcheck.surface.classes.subclasses import subclasses_of
from compatcheck.surface.library import Library
from compatcheck.surface.modules import declarations, names
from compatcheck.surface.subjects import Callee, Typed

_DATA = (str, bytes, tuple, list, set, dict)


def answer(library: Library, query: Query) -> Answer:
    machine = library.machine
    try:
        value = import_module(machine, query.module)
    except RaisedError as error:
        return _from_error(library, query, AT_IMPORT, error, is_of_name=False)
    if query.module not in machine.modules and isinstance(value, Unknown) and type(value) is not Deferred:
        return unknown(value.reason)
    if query.name and query.name != "*":
        try:
            value = names.imported_name(library, value, query.module, query.name)
        except RaisedError as error:
            return _from_error(library, query, AT_IMPORT, error, is_of_name=True)
    return _Walk(library, query).go(value, 0)


def _absent(failure: Failure) -> Answer:
    return Answer(Verdict.ABSENT, failure=failure)


def _from_error(library: Library, query: Query, step: int, error: RaisedError, is_of_name: bool) -> Answer:
    failure = failures.of_error(library, query, step, error, is_of_name)
    return _absent(failure) if failure else unknown("looking it up raises an error that could not be confirmed")


class _Walk:
    def __init__(self, library: Library, query: Query) -> None:
        self._library, self._machine, self._query = library, library.machine, query

    def go(self, value: Value, position: int) -> Answer:
        if may_be_missing(value):
            is_explained = type(cause_in(value)) in (Unknown, Compiled, Text)
            return unknown(
                widened(value).reason if is_explained else "it exists only under a condition that can't be told"
            )
        if position == len(self._query.steps):
            return PRESENT
        subject = self._subject(value)
        if type(subject) is Either:
            return _agreed([self.go(option, position) for option in subject.options if option is not None])
        found = self._step(subject, position)
        if isinstance(subject, Typed) and not subject.is_exact and self._is_own_failure(found, position):
            return self._unless_a_subclass_differs(subject, position, found)
        return found

    def _is_own_failure(self, found: Answer, position: int) -> bool:
        """Whether the member itself is what is missing, or rejects the call."""
        return found.failure is not None and found.failure.step <= position + bool(self._query.call)

    def _unless_a_subclass_differs(self, subject: Typed, position: int, found: Answer) -> Answer:
        for subclass in subclasses_of(self._library, subject.cls):
            if isinstance(subclass, Unknown):
                return unknown(f"a subclass may have it: {subclass.reason}")
            if self._step(Typed(subclass, True), position).verdict is not Verdict.ABSENT:
                return unknown(f"`{subject.cls.name}` lacks it, but its subclass `{subclass.name}` may not")
        return found

    def _subject(self, value: Value) -> Value:
        """A value in the form that steps are taken from."""
        machine = self._machine
        value = if_there(value)
        if type(value) is Deferred:
            return self._deferred_subject(value)
        if type(value) is Function:
            return Callee(value, value)
        if type(value) is Instance and type(value.cls) is Class:
            return Typed(value.cls, True, value)
        if (
            type(value) is Bound
            and len(value.arguments) == 1
            and not value.keywords
            and type(value.function) is Function
        ):
            receiver = self._subject(machine.force(value.arguments[0]))
            if value.function.scope.cls and isinstance(receiver, (Typed, Class)):
                return Callee(value.function, value.function, receiver)
        return value

    def _deferred_subject(self, value: Deferred) -> Value:
        machine, declared = self._machine, members.declared_function(value)
        callee = machine.force(value.callee) if value.wrapped is None else None
        if type(callee) is Class and types.ModuleType not in order_of(machine, callee):
            return Typed(callee, True, maker=value.module)
        if declared and value.root is None and not _may_replace(machine.force(value)):
            return Callee(value, declared)
        result = machine.force(value)
        if type(result) is Unknown and (maker := members.declared_function(value.callee)) and value.wrapped is None:
            return annotations.result_of(self._library, maker, MISSING)
        return self._subject(result)

    def _step(self, subject: Value, position: int) -> Answer:
        step = self._query.steps[position]
        if step == RESULT:
            return self.go(self._result(subject), position + 1)
        if step[0] in "<[":
            return unknown("the type of this value is not followed")
        if not step.startswith("."):
            return self._call(subject, CallShape.parse(step))
        try:
            value = self._attribute(subject, step[1:])
        except RaisedError as error:
            return _from_error(self._library, self._query, position, error, is_of_name=True)
        if value is MISSING:
            return _absent(failures.of_member(self._library, self._query, position, subject))
        return self.go(value, position + 1)

    def _call(self, subject: Value, shape: CallShape) -> Answer:
        objection = signatures.objection(self._library, subject, shape)
        if isinstance(objection, Unknown):
            return unknown(f"{NO_SIGNATURE}: {objection.reason}")
        return _absent(failures.of_call(self._library, self._query, subject, objection)) if objection else PRESENT

    def _attribute(self, subject: Value, name: str) -> Value:
        if type(subject) is Module:
            return names.module_attribute(self._library, subject, name)
        if isinstance(subject, (Typed, Class)):
            return members.member(self._library, subject, name)
        if type(subject) is Compiled and declarations.stub_class_has(self._library, subject, name):
            return compiled.stub_method(self._library, subject, name)
        if type(subject) in _DATA and (method := compiled.built_in_method(self._library, type(subject), name)):
            return method
        if isinstance(subject, Callee):
            subject = self._machine.force(subject.target)
        value = look_up(self._machine, subject, name)
        if value is MISSING:
            return maybe(Unknown("it is a variable that may be given another value"))
        return maybe(widened(value)) if type(if_there(value)) is External else value

    def _result(self, subject: Value) -> Value:
        if type(subject) is Class:
            is_metaclass = type in order_of(self._machine, subject)
            return annotations.UNTYPED if is_metaclass else Typed(subject, True)
        if type(subject) is Compiled and declarations.stub_class_has(self._library, subject, None):
            return subject
        if isinstance(subject, Callee) and subject.declared:
            return annotations.result_of(self._library, subject.declared, subject.receiver)
        return widened(subject) if isinstance(subject, Unknown) else annotations.UNTYPED


def _may_replace(decorated: Value) -> bool:
    """Whether a decorator has turned a function into another kind of object, as a command or a task."""
    return isinstance(decorated, (Instance, Class, Module))


def _agreed(answers: list[Answer]) -> Answer:
    """The answer where a name stands for one of several things."""
    if answers and all(found.verdict is answers[0].verdict for found in answers):
        return answers[0]
    reasons = (found.reason for found in answers if found.reason)
    return unknown(next(reasons, "it depends on a condition that is only known at run time"))
