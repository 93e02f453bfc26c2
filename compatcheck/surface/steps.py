"""Follows a query from its import, step by step."""

import ast
import functools
from dataclasses import replace

from compatcheck.evaluate import (
    MISSING,
    Class,
    Compiled,
    Deferred,
    Either,
    Function,
    Module,
    RaisedError,
    Text,
    Unknown,
    Value,
    cause_in,
    import_module,
    inherited,
    may_be_missing,
    widened,
)
from compatcheck.model.queries import (
    AT_IMPORT,
    NO_SIGNATURE,
    PRESENT,
    RESULT,
    Answer,
    AttributePatch,
    CallShape,
    Deprecation,
    Failure,
    FailureKind,
    Instantiation,
    Override,
    Query,
    Step,
    Verdict,
    parse_check,
    unknown,
)
from compatcheck.surface import failures
from compatcheck.surface.calls import compiled, deprecations
from compatcheck.surface.calls.arguments import bound_parameters
from compatcheck.surface.calls.signatures import CallChecker
from compatcheck.surface.checks import abstract, overrides
from compatcheck.surface.classes import creation, members, served, stubbed, subclasses
from compatcheck.surface.classes.bodies import declared_function, fields_of, methods_named
from compatcheck.surface.library import Library
from compatcheck.surface.modules import names
from compatcheck.surface.objects import access, protocols, results, variables
from compatcheck.surface.objects.annotations import only_describes
from compatcheck.surface.subjects import (
    UNTYPED,
    Callee,
    ClassOf,
    GenericKind,
    GenericValue,
    SuperOf,
    Typed,
    class_behind,
)

_NOT_A_CLASS = unknown("it is not known to be one class")


def answer(library: Library, query: Query) -> Answer:
    machine = library.machine
    try:
        value = import_module(machine, query.module)
    except RaisedError as error:
        return _from_error(library, query, AT_IMPORT, error, is_of_name=False)
    if query.module not in machine.modules and isinstance(value, Unknown) and type(value) is not Deferred:
        return unknown(value.reason)
    if not query.name or query.name == "*":
        return _Walk(library, query).go(value, 0)
    machine.warnings.clear()
    try:
        named = names.imported_name(library, value, query.module, query.name)
    except RaisedError as error:
        return _from_error(library, query, AT_IMPORT, error, is_of_name=True)
    deprecation = _served_with_warning(library, AT_IMPORT, query.name)
    return _with(deprecation, _Walk(library, query).go_from(value, query.name, named, 0))


def _absent(failure: Failure) -> Answer:
    return Answer(Verdict.ABSENT, failure=failure)


def _from_error(library: Library, query: Query, step: int, error: RaisedError, is_of_name: bool) -> Answer:
    failure = failures.of_error(library, query, step, error, is_of_name)
    return _absent(failure) if failure else unknown("looking it up raises an error that could not be confirmed")


def _served_with_warning(library: Library, step: int, name: str) -> Deprecation | None:
    warning = library.machine.warnings.get(name)
    return deprecations.deprecation_of(library, step, *warning) if warning else None


def _with(deprecation: Deprecation | None, found: Answer) -> Answer:
    return replace(found, deprecations=(deprecation, *found.deprecations)) if deprecation else found


class _Walk:
    def __init__(self, library: Library, query: Query) -> None:
        self._library, self._machine, self._query = library, library.machine, query

    def go(self, value: Value, position: int) -> Answer:
        if may_be_missing(value):
            is_explained = type(cause_in(value)) in (Unknown, Compiled, Text)
            return unknown(
                widened(value).reason if is_explained else "it exists only under a condition that can't be determined"
            )
        if position == len(self._query.steps):
            return PRESENT
        if self._query.steps[position] == Step.INFERRED:
            return self.go(value, position + 1)
        subject = access.subject_of(self._library, value)
        if (
            isinstance(subject, GenericValue)
            and subject.kind is GenericKind.DECORATOR
            and self._query.steps[position][0] == "."
        ):
            return self.go(subject.arguments[0](), position)
        if type(subject) is Either and (twins := stubbed.twins_in(subject)):
            return self._of_twins(*twins, position)
        if type(subject) is Either:
            return _agreed([self.go(option, position) for option in subject.options if option is not None])
        found = self._step(subject, position)
        if (
            (found.failure or found.provisional)
            and isinstance(subject, Typed)
            and not (subject.is_exact or subject.derived)
        ):
            return self._unless_a_subclass_differs(subject, position, found)
        return found

    def go_from(self, owner: Value, name: str, value: Value, position: int) -> Answer:
        """As `go`, for the value of an attribute."""
        found = self.go(value, position)
        if (found.failure or found.provisional) and variables.may_be_replaced(self._library, owner, name, value):
            return unknown(f"other code of the library may put another kind of object in `{name}`")
        return found

    def _of_twins(self, source: Class, native: Compiled, position: int) -> Answer:
        """The class in Python describes its compiled twin, as a stub would."""
        found = self.go(source, position)
        failure = found.failure or found.provisional
        if failure and not (
            failure.kind is FailureKind.ATTRIBUTE
            and failure.owner == source.names.label
            and stubbed.twin_lacks(self._library, source, native, self._query.steps[failure.step][1:])
        ):
            return unknown(native.reason)
        return found

    def _unless_a_subclass_differs(self, subject: Typed, position: int, found: Answer) -> Answer:
        step, failure = self._query.steps[position], found.failure or found.provisional
        check = parse_check(step)
        name = (
            check.name
            if isinstance(check, AttributePatch)
            else step[1:]
            if step[0] == "."
            else "__call__"
            if step[0] == "("
            else protocols.special_method(step)
        )
        is_missing = failure is not None and failure.step == position
        for subclass in subclasses.that_may_change(self._library, subject.cls, name, is_missing):
            if isinstance(subclass, Unknown):
                return unknown(f"a subclass may have it: {subclass.reason}")
            other = self._step(Typed(subclass, True, annotated=subject.cls), position)
            if not (other.failure or (other.provisional and found.provisional)):
                return unknown(f"`{subject.cls.name}` lacks it, but its subclass `{subclass.name}` may not")
            found = _with_setters_of(other, found)
        if found.failure and not found.failure.overridable and found.failure.step <= position + bool(self._query.call):
            return replace(found, failure=replace(found.failure, overridable=f"{subject.cls.names.label}.{name}"))
        return found

    def _step(self, subject: Value, position: int) -> Answer:
        step = self._query.steps[position]
        if step.startswith("."):
            return self._attribute(subject, step[1:], position)
        if step == RESULT:
            return self.go(results.result_of(self._library, subject), position + 1)
        if step.startswith("("):
            return self._call(subject, CallShape.parse(step), position)
        if check := parse_check(step):
            return (
                self._patch(subject, check.name, position)
                if isinstance(check, AttributePatch)
                else self._of_subclass(subject, check)
            )
        if step in (Step.INSTANCE, Step.SUBCLASS, Step.MIXED, Step.SUPER):
            return self.go(related(self._library, subject, Step(step)), position + 1)
        return self.go(protocols.taken_from(self._library, subject, step), position + 1)

    def _attribute(self, subject: Value, name: str, position: int) -> Answer:
        library = self._library
        self._machine.warnings.clear()
        try:
            value = access.attribute_of(library, subject, name)
        except RaisedError as error:
            return _from_error(library, self._query, position, error, is_of_name=True)
        if value is MISSING:
            return _absent(failures.of_member(library, self._query, position, subject))
        deprecation = _served_with_warning(library, position, name)
        found = self.go_from(subject, name, value, position + 1)
        if not isinstance(subject, Typed):
            return _with(deprecation, found)
        is_called = position == len(self._query.steps) - 2 and self._query.call
        if is_called and may_be_missing(value) and served.is_only_data(library, subject, name):
            return replace(found, provisional=failures.of_member(library, self._query, position, subject))
        if (
            (found.failure or found.provisional)
            and members.is_inferred(value)
            and subclasses.is_set_from_outside(library, subject.cls.module, name)
        ):
            return unknown(f"other code of the library may put another kind of object in `{name}`")
        return _with(members.deprecated_property(library, position, subject, name), found)

    def _call(self, subject: Value, shape: CallShape, position: int) -> Answer:
        library, checker = self._library, CallChecker(self._library)
        objection = checker.objection(subject, shape)
        if isinstance(objection, Unknown):
            return _with(self._by_decorator(subject, position), unknown(f"{NO_SIGNATURE}: {objection.reason}"))
        if objection and isinstance(subject, Callee) and subject.doubt:
            return unknown(f"{NO_SIGNATURE}: {subject.doubt}")
        if objection and isinstance(subject, Typed) and not creation.makes_own_instance(library, subject.cls):
            return unknown(f"{NO_SIGNATURE}: `{subject.cls.name}.__new__` may give another callable")
        if objection:
            return _absent(failures.of_call(library, self._query, subject, objection))
        warnings = (deprecations.by_call(library, position, call) for call in checker.reached)
        deprecation = self._by_decorator(subject, position) or next(filter(None, warnings), None)
        bound, parameters = bound_parameters(((call.signature, call.shape) for call in checker.reached), shape)
        return _with(deprecation, replace(PRESENT, bound=bound, parameters=parameters))

    def _by_decorator(self, subject: Value, position: int) -> Deprecation | None:
        declared = subject.declared if isinstance(subject, Callee) else None
        candidates: list[Function | Class | None] = [declared]
        if type(subject) is Class:
            candidates = [subject, declared_function(inherited(self._machine, subject, "__init__"))]
        found = (deprecations.by_decorator(self._library, position, one) for one in candidates if one)
        return next(filter(None, found), None)

    def _of_subclass(self, subject: Value, check: Override | Instantiation) -> Answer:
        if not isinstance(subject, ClassOf):
            return _NOT_A_CLASS
        library, cls = self._library, subject.instance.cls
        found = (
            overrides.rejected_call(library, cls, check)
            if isinstance(check, Override)
            else abstract.missing_methods(library, cls, check.defined)
        )
        if isinstance(found, Unknown):
            return unknown(found.reason)
        if not found:
            return PRESENT
        if subject.instance.derived is Step.MIXED:
            return unknown("another base of the class may define methods in its place")
        if isinstance(found, list):
            return _absent(failures.of_abstract(library, self._query, cls, found))
        return _absent(failures.of_override(library, self._query, cls, found))

    def _patch(self, subject: Value, name: str, position: int) -> Answer:
        """The veto looks for code that reads the name."""
        if not (type(subject) is Module or class_behind(subject)):
            return unknown(widened(subject).reason if isinstance(subject, Unknown) else UNTYPED.reason)
        cls = class_behind(subject)
        if name.startswith("__") or (cls and members.intercepts_writes(self._library, cls)):
            return unknown("the assignment may be handled by Python itself or by a `__setattr__`")
        if type(subject) is Class and members.member(self._library, Typed(subject, False), name) is not MISSING:
            subject = Typed(subject, False)  # an instance may read it from its class
        read = self._query._replace(steps=(*self._query.steps[:position], f".{name}"))
        found = _Walk(self._library, read)._attribute(subject, name, position)
        failure = failures.of_patch(found.failure) if found.failure else None
        if failure is None:
            return unknown("reading it raises an error") if found.failure else Answer(found.verdict, found.reason)
        if isinstance(subject, Typed):
            return replace(
                unknown("the object may be given attributes that the library never reads"), provisional=failure
            )
        return _absent(failure)


def related(library: Library, subject: Value, step: Step) -> Value:
    if step is Step.SUPER:
        return SuperOf(subject.instance) if isinstance(subject, ClassOf) else subject
    if type(subject) is Compiled and step is Step.INSTANCE:
        return compiled.instance_of(library, subject, is_exact=False)
    if type(subject) is not Class:
        return widened(subject) if isinstance(subject, Unknown) else UNTYPED
    if step is not Step.INSTANCE:
        return ClassOf(Typed(subject, False, derived=step))
    if only_describes(library, subject):
        return Unknown(f"the metaclass of `{subject.name}` lets it stand for objects of other classes")
    has_members = any(name == "__init__" or not str(name).startswith("_") for name in subject.names)
    if not (subject.bases or has_members or fields_of(subject)):
        return Unknown(f"`{subject.name}` has no public member, so it is a marker or other code fills its instances")
    if any(
        isinstance(method.body, list) and isinstance(method.body[-1], ast.Raise) and len(method.body) <= 2
        for method in methods_named(subject, "__init__")
    ):
        return Unknown(f"`{subject.name}` has no instances, so the annotation stands for what it makes")
    return Typed(subject, False, maker=subject.module)


def _with_setters_of(other: Answer, found: Answer) -> Answer:
    if not (found.failure and other.failure and other.failure.setters):
        return found
    setters = tuple(dict.fromkeys([*found.failure.setters, *other.failure.setters]))
    return replace(found, failure=replace(found.failure, setters=setters))


def _agreed(answers: list[Answer]) -> Answer:
    """The answer where a name stands for one of several things."""
    if answers and all(found.verdict is answers[0].verdict for found in answers):
        first = functools.reduce(lambda found, other: _with_setters_of(other, found), answers)
        return first if answers.count(first) == len(answers) else Answer(first.verdict, first.reason, first.failure)
    reasons = (found.reason for found in answers if found.reason)
    return unknown(next(reasons, "it depends on a condition that is only known at run time"))
