"""Turns what the evaluator has proven into a `Failure`."""

import re
from dataclasses import replace

from compatcheck.evaluate import Cause, Class, Function, Instance, RaisedError, Unknown, Value, children_of, order_of
from compatcheck.model.queries import AT_IMPORT, Failure, FailureKind, Link, Query
from compatcheck.surface.calls.arguments import Rejection
from compatcheck.surface.checks.overrides import RejectedCall
from compatcheck.surface.classes import computed, members
from compatcheck.surface.library import Library
from compatcheck.surface.modules import names
from compatcheck.surface.site import relative
from compatcheck.surface.sources import module_of
from compatcheck.surface.spelling import closest
from compatcheck.surface.subjects import Callee, Typed, class_behind

LONGEST_CODE = 160

_SAYS_NOTHING_NEW = re.compile(
    r"(?i)(?:module \S+ has no attribute|no \S+ attribute|cannot import name)? ?\S*(?: from \S+)?"
)


def _api(query: Query, step: int) -> str:
    return query._replace(steps=query.steps[: step + 1]).api


def _kinds(kind: type[BaseException]) -> tuple[str, ...]:
    return tuple(base.__name__ for base in kind.__mro__[:-1])


def of_error(library: Library, query: Query, step: int, error: RaisedError, is_of_name: bool) -> Failure | None:
    """`is_of_name` tells the look-up of a name from the import of the module that is asked for it."""
    site, owner = library.site, error.owner
    if owner is None or not error.is_proven or type(error.value) is not Instance:
        return None
    order = order_of(library.machine, error.value.cls)
    raises = tuple(
        base.name if isinstance(base, Class) else base.__name__
        for base in order[:-1]
        if isinstance(base, (Class, type))
    )
    if "BaseException" not in raises:
        return None
    chain = tuple(
        Link(site.owner_of(source.path), relative(source.path), line, source.line(line)[:LONGEST_CODE])
        for source, line in error.trace
        if source.path
    )
    culprit = site.owner_of(owner.path)
    message = next((text for text in error.arguments[:1] if isinstance(text, str)), "")
    message = "" if _SAYS_NOTHING_NEW.fullmatch(message) else message
    if any(link.distribution != culprit for link in chain):
        missing = error.missing or owner.name
        offers = _offers(library, error)
        return Failure(FailureKind.BROKEN, step, missing, raises, culprit, owner.name, message, offers, chain=chain)
    if is_of_name:
        kind, missing = FailureKind.NAME if step == AT_IMPORT else FailureKind.ATTRIBUTE, _api(query, step)
    else:
        kind, missing = FailureKind.MODULE, error.missing if not chain else _first_failing(library, query.module)
    if chain and error.missing and not message:
        message = f"{chain[-1].path}:{chain[-1].line} needs `{error.missing}`, which is not in the wheel"
    return Failure(kind, step, missing, raises, culprit, owner.name, message, () if chain else _offers(library, error))


def _first_failing(library: Library, name: str) -> str:
    parts = name.split(".")
    packages = (library.machine.modules.get(".".join(parts[:end])) for end in range(1, len(parts)))
    return next((package.name for package in packages if package and package.error), name)


def _offers(library: Library, error: RaisedError) -> tuple[str, ...]:
    if error.owner is None or not error.missing:
        return ()
    is_module = error.cause is Cause.MODULE
    offered = children_of(library.machine, error.owner) if is_module else names.public_names(library, error.owner)
    return closest(error.missing.rpartition(".")[2], offered)


def of_member(library: Library, query: Query, step: int, owner: Value) -> Failure:
    cls = class_behind(owner)
    assert cls is not None
    offers = closest(query.steps[step][1:], members.member_names(library, cls, isinstance(owner, Typed)))
    distribution = library.site.owner_of(cls.module.path)
    return Failure(
        FailureKind.ATTRIBUTE,
        step,
        _api(query, step),
        _kinds(AttributeError),
        distribution,
        cls.names.label,
        offers=offers,
        setters=computed.setters_of(library, cls) if isinstance(owner, Typed) else (),
    )


def of_patch(absence: Failure) -> Failure | None:
    """None where reading the name does more than fail to find it."""
    if absence.kind is not FailureKind.ATTRIBUTE or "AttributeError" not in absence.raises:
        return None
    return replace(absence, kind=FailureKind.PATCH, raises=())


def _of_subclass(library: Library, query: Query, kind: FailureKind, cls: Class, message: str) -> Failure:
    distribution = library.site.owner_of(cls.module.path)
    return Failure(kind, len(query.steps) - 1, query.api, _kinds(TypeError), distribution, cls.names.label, message)


def of_override(library: Library, query: Query, cls: Class, call: RejectedCall) -> Failure:
    path = call.source.path
    link = Link(library.site.owner_of(path), relative(path), call.line, call.source.line(call.line)[:LONGEST_CODE])
    failure = _of_subclass(library, query, FailureKind.OVERRIDE, cls, call.rejection.message)
    return replace(failure, keyword=call.rejection.keyword, chain=(link,))


def of_abstract(library: Library, query: Query, cls: Class, missing: list[str]) -> Failure:
    message = f"Can't instantiate abstract class with abstract method{'s' * (len(missing) > 1)} {', '.join(missing)}"
    return replace(_of_subclass(library, query, FailureKind.ABSTRACT, cls, message), offers=tuple(missing))


def of_call(library: Library, query: Query, callee: Value, rejection: Rejection) -> Failure:
    function = (callee.declared or library.machine.force(callee.target)) if isinstance(callee, Callee) else None
    if isinstance(function, Function):
        scope = function.scope
        path, owner = scope.module.path, scope.cls.names.label if scope.cls else scope.module.name
    elif isinstance(callee, Unknown):
        path, owner = callee.path, module_of(relative(callee.path))
    else:
        cls = class_behind(callee.receiver if isinstance(callee, Callee) else callee)
        assert cls is not None
        path, owner = cls.module.path, cls.names.label
    accepted = (keyword for keyword in rejection.accepted if keyword not in ("self", "cls"))
    return Failure(
        FailureKind.CALL,
        len(query.steps) - 1,
        query.api,
        _kinds(TypeError),
        library.site.owner_of(path),
        owner,
        rejection.message,
        closest(rejection.keyword, accepted) if rejection.keyword else (),
        rejection.keyword,
    )
