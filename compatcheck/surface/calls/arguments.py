"""Binds the arguments of a call to one known signature. It needs no evaluator, so summaries use it too."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from compatcheck.model.queries import CallShape
from compatcheck.support.records import Record


class Signature(Record, frozen=True):
    name: str
    positional: list[str]
    keywords: list[str]
    required: list[str]
    has_more_positional: bool = False
    has_more_keywords: bool = False
    rest: str = ""  # the name of `*args`, where it is known


class Rejection(Record, frozen=True):
    message: str
    keyword: str | None = None
    accepted: tuple[str, ...] = ()  # the keywords that it does take
    by: tuple[Signature, CallShape] | None = None  # the signature that rejects, and the arguments that it got


def bind(signature: Signature, shape: CallShape) -> Rejection | None:
    rejection = next(_complaints(signature, shape), None)
    return replace(rejection, by=(signature, shape)) if rejection else None


def bound_parameters(
    reached: Iterable[tuple[Signature, CallShape]], shape: CallShape
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The parameter that each positional argument binds to, and all named parameters. A wrapper's are passed over."""
    for signature, given in reached if shape.positional and not shape.unpacks_positional else ():
        skipped = given.positional - shape.positional
        if skipped < 0 or given.unpacks_positional:
            break
        own = signature.positional[skipped:]
        if own:
            rest = [f"*{signature.rest}"] * shape.positional if signature.rest else []
            named = (
                name
                for name in dict.fromkeys([*own, *signature.keywords])
                if name not in signature.positional[:skipped]
            )
            return tuple([*own, *rest][: shape.positional]), tuple(named)
    return (), ()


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
