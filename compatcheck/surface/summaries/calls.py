"""Finds the functions that a call reaches, by trying a few calls."""

import ast
import re
from dataclasses import replace

from compatcheck.evaluate import Unknown, Value
from compatcheck.model.queries import NO_SIGNATURE, CallShape, Deprecation
from compatcheck.surface.calls import deprecations
from compatcheck.surface.calls.arguments import Rejection
from compatcheck.surface.calls.binding import AcceptedCall
from compatcheck.surface.calls.forwarding import Forward, Forwarding
from compatcheck.surface.calls.signatures import CallChecker
from compatcheck.surface.library import Library
from compatcheck.surface.nodes import strings_in
from compatcheck.surface.summaries.model import CallLayer, CallSummary
from compatcheck.surface.summaries.signature_text import parse_signature, signature_text

UNUSED_NAME = "no_library_has_this_name"
_MAY_WARN = re.compile(r"(?:warn|deprecat)\w*[\s\\]*\(", re.IGNORECASE)  # only chooses the functions to read


def layers_of(library: Library, callee: Value) -> CallSummary | None:
    """A summary without an `owner`. None where the callable is more than a chain of functions."""
    checker = CallChecker(library)
    objection = checker.objection(callee, CallShape(0, (UNUSED_NAME,), unpacks_keywords=True))
    reached, last = checker.reached, objection.by if isinstance(objection, Rejection) else None
    if objection:
        # The function that rejects a keyword is reached by one that it takes.
        taken = {name for call in reached for name in (*call.signature.keywords, *_handled(library, call))}
        own = (
            [name for name in last[0].keywords if name not in {*taken, *last[0].positional[: last[1].positional]}]
            if last
            else []
        )
        checker = CallChecker(library)
        again = checker.objection(callee, CallShape(0, tuple(own[:1]), unpacks_keywords=True))
        if isinstance(again, Unknown):
            is_constant = CallChecker(library).objection(callee, CallShape(0, (), True, True))
            return CallSummary(reason=f"{NO_SIGNATURE}: {again.reason}") if is_constant and not reached else None
        reached = max(checker.reached, reached, key=len)
    is_implicit = last is not None and not (reached and reached[-1].signature == last[0])
    calls = [*reached, AcceptedCall(None, *last)] if last and is_implicit else reached
    if len(calls) > 1 and any(call.signature.name.endswith("__new__") for call in calls):
        return None  # `__new__` and `__init__` each get all the arguments
    layers: list[CallLayer] = []
    for position, call in enumerate(calls):
        layer = _layer(library, call, calls[position - 1] if position else None)
        if layer is None:
            return None
        layers.append(replace(layer, is_implicit=is_implicit and call is calls[-1]))
        targets = {(ast.dump(forward.callee), forward.shape) for forward in _forwards(library, call)}
        if len(targets) > 1:
            return CallSummary(tuple(layers), is_cut=True)
        if not targets and call is not calls[-1]:
            return None
    return CallSummary(tuple(layers)) if layers else None


def _forwards(library: Library, call: AcceptedCall) -> list[Forward]:
    node = call.function.definition if call.function and call.signature.has_more_keywords else None
    return library.remember((Forwarding, node), lambda: Forwarding(node)).forwards(CallShape(0)) if node else []


def _handled(library: Library, call: AcceptedCall) -> tuple[str, ...]:
    return tuple(_words_in(call)) if _forwards(library, call) else ()


def _words_in(call: AcceptedCall) -> list[str]:
    """The strings in a function's body that could be keywords."""
    node = call.function.definition if call.function else None
    body = [] if node is None else node.body if isinstance(node.body, list) else [node.body]
    return sorted({text for part in body for text in strings_in(part) if text.isidentifier()})


def _layer(library: Library, call: AcceptedCall, outer: AcceptedCall | None) -> CallLayer | None:
    text, warnings = signature_text(call.signature), _warnings(library, call)
    if warnings is None or parse_signature(text) != call.signature:
        return None
    only_keywords = call.shape.unpacks_positional
    passed_on = max(outer.shape.positional - len(outer.signature.positional), 0) if outer and not only_keywords else 0
    return CallLayer(text, call.shape.positional - passed_on, only_keywords, _handled(library, call), *warnings)


def _warnings(library: Library, call: AcceptedCall) -> tuple[tuple[str, ...], Deprecation | None] | None:
    """The parameters that decide whether it warns, and its warning without them. None where that isn't all."""
    if call.function is None or not _MAY_WARN.search(call.function.text):
        return (), None

    def given(*names: str, is_open: bool = call.shape.unpacks_positional) -> Deprecation | None:
        shape = CallShape(call.shape.positional, names, is_open, is_open)
        return deprecations.by_call(library, 0, AcceptedCall(call.function, call.signature, shape))

    signature, usual = call.signature, given()
    names = [*signature.positional, *signature.keywords, *(_words_in(call) if signature.has_more_keywords else ())]
    deciding = tuple(name for name in dict.fromkeys(names) if given(name) != usual)
    others = [name for name in names if name not in deciding]
    return (deciding, usual) if usual == given(is_open=True) == given(*others) else None
