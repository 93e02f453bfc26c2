"""Binds the arguments of a call to one known signature."""

import ast
from collections.abc import Iterator

from compatcheck.evaluate import Definition, Function, Unknown, defaults_of
from compatcheck.model.queries import CallShape
from compatcheck.support.records import Record
from compatcheck.surface.nodes import parameters_of


class Rejection(Record, frozen=True):
    message: str
    keyword: str | None = None
    accepted: tuple[str, ...] = ()  # the keywords that it does take


# None where the arguments were bound, and an `Unknown` where the signature could not be determined.
Objection = Rejection | Unknown | None


class Signature(Record, frozen=True):
    name: str
    positional: list[str]
    keywords: list[str]
    required: list[str]
    has_more_positional: bool = False
    has_more_keywords: bool = False


class AcceptedCall(Record, frozen=True):
    """A function that a call reaches, with the arguments that it gets."""

    function: Function | None  # None for the constructor of a dataclass
    signature: Signature
    shape: CallShape


def bound_parameters(reached: list[AcceptedCall], shape: CallShape) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The parameter that each positional argument binds to, and all named parameters. A wrapper's are passed over."""
    for call in reached if shape.positional and not shape.unpacks_positional else ():
        signature, skipped = call.signature, call.shape.positional - shape.positional
        if skipped < 0 or call.shape.unpacks_positional:
            break
        own = signature.positional[skipped:]
        if own:
            node = call.function.definition if call.function else None
            rest = [f"*{node.args.vararg.arg}"] * shape.positional if node and node.args.vararg else []
            named = (
                name
                for name in dict.fromkeys([*own, *signature.keywords])
                if name not in signature.positional[:skipped]
            )
            return tuple([*own, *rest][: shape.positional]), tuple(named)
    return (), ()


def signature_of(name: str, node: Definition) -> Signature:
    parameters: ast.arguments = node.args
    positional = parameters_of(node)
    keywords = [parameter.arg for parameter in (*parameters.args, *parameters.kwonlyargs)]
    defaults = defaults_of(parameters)
    required = [name for name in dict.fromkeys([*positional, *keywords]) if name not in defaults]
    return Signature(name, positional, keywords, required, bool(parameters.vararg), bool(parameters.kwarg))


def bind(signature: Signature, shape: CallShape) -> Rejection | None:
    return next(_complaints(signature, shape), None)


def with_receiver(shape: CallShape) -> CallShape:
    return shape._replace(positional=shape.positional + 1)


def unless_rejected(objection: Objection, doubt: str | None) -> Objection:
    """For a signature that is enough to accept a call, but is no proof against one."""
    return Unknown(doubt) if doubt and isinstance(objection, Rejection) else objection


def _complaints(signature: Signature, shape: CallShape) -> Iterator[Rejection]:
    """What CPython would say."""
    name, filled = f"{signature.name}()", signature.positional[: shape.positional]
    for keyword in shape.keywords:
        if keyword not in signature.keywords and not signature.has_more_keywords:
            yield Rejection(
                f"{name} got an unexpected keyword argument '{keyword}'", keyword, tuple(signature.keywords)
            )
        if keyword in filled and keyword in signature.keywords:
            yield Rejection(f"{name} got multiple values for argument '{keyword}'", keyword)
    if shape.positional > len(signature.positional) and not signature.has_more_positional:
        most = len(signature.positional)
        yield Rejection(
            f"{name} takes at most {most} positional argument{'s' * (most != 1)} but {shape.positional} were given"
        )
    missing = [parameter for parameter in signature.required if parameter not in (*filled, *shape.keywords)]
    if missing and not shape.unpacks_positional and not shape.unpacks_keywords:
        listed = ", ".join(f"'{parameter}'" for parameter in missing)
        yield Rejection(f"{name} is missing {len(missing)} required argument{'s' * (len(missing) != 1)}: {listed}")
