"""The project's own helpers for optional imports, such as `optional_import("kit")`: their definitions and calls.

A file alone can't show whether an imported function is such a helper. So each call that may be one is judged for every
value that it could give, and linking keeps the judgement that fits, if any does.
"""

import ast
from collections.abc import Callable, Iterator

from compatcheck.model.guards import IMPORT_ERRORS, Handler, StandIn
from compatcheck.source.guards.bindings_on_failure import bound_in
from compatcheck.source.guards.losses import IMPORTING_CALLS
from compatcheck.source.guards.probes import helper_summary
from compatcheck.source.guards.values import TRUTH, stand_in
from compatcheck.source.project.standard_library import is_standard
from compatcheck.source.semantic.blocks import Block, Scope
from compatcheck.source.semantic.bound_tree import BoundTree
from compatcheck.source.semantic.chains import is_module_name
from compatcheck.source.semantic.index import SemanticIndex
from compatcheck.source.summaries.model import HelperCall, ImportHelper
from compatcheck.syntax.nodes import (
    FUNCTIONS,
    TRIES,
    dotted_name,
    last_name,
    named_parameters,
    string_of,
    words_of,
)
from compatcheck.syntax.suites import flattened

_FINDING_CALLS = frozenset({"find_spec", "find_loader"})
# These only spare the judging of every call with a string. The callee's body decides.
_LIKELY_WORDS = frozenset(
    {"import", "module", "package", "library", "lib", "dependency", "dep", "optional", "available", "installed"}
    | {"require", "requires", "required", "needs", "has", "have", "try", "maybe", "soft", "exists", "importable"}
)
_TAKE_IMPORT_ERRORS = IMPORT_ERRORS | {"Exception", "BaseException"}
_ANSWERS = (StandIn.NONE, StandIn.FALSE, StandIn.DUMMY)


def candidate_calls(index: SemanticIndex) -> list[tuple[ast.Call, Block]]:
    """The calls that import or find a module, or are named as if they did."""
    found = []
    for outermost, _, block in index.references:
        call, node = None, outermost
        while isinstance(node, (ast.Attribute, ast.Call)):  # inwards, to the call that runs first
            call, node = (node, node.func) if isinstance(node, ast.Call) else (call, node.value)
        if call and call.args and type(call.args[0]) in (ast.Name, ast.Constant):
            name = last_name(call)
            if name in _FINDING_CALLS or not _LIKELY_WORDS.isdisjoint(words_of(name)):
                found.append((call, block))
    return found


def import_helpers(calls: list[tuple[ast.Call, Block]]) -> dict[Scope, ImportHelper]:
    """The functions that try the module which their first parameter names."""
    found: dict[Scope, ImportHelper] = {}
    for call, block in calls:
        name = dotted_name(call.args[0])
        owner = block.scope.owner_of(name)
        if owner is None or not isinstance(owner.node, FUNCTIONS) or len(owner.bindings[name]) > 1:
            continue
        is_first = next(iter(named_parameters(owner.node)), None) == name
        helper = _helper(call, block, owner.node, name) if is_first else None
        if helper and (owner not in found or found[owner].forwards_to or (helper.runs and not found[owner].runs)):
            found[owner] = helper
    return found


def _helper(
    call: ast.Call, block: Block, function: ast.FunctionDef | ast.AsyncFunctionDef, name: str
) -> ImportHelper | None:
    calls = [node for node in ast.walk(function) if isinstance(node, ast.Call)]
    loads = (each for each in calls if last_name(each) in IMPORTING_CALLS | _FINDING_CALLS)
    if any(not each.args or dotted_name(each.args[0]) != name for each in loads):
        return None  # it also tries something else, which may be another way
    if last_name(call) not in IMPORTING_CALLS:
        results = (each.value for each in flattened(function.body) if isinstance(each, ast.Return))
        if any(_asks_for_absence(value) for value in results):
            return None
        return ImportHelper(
            StandIn.FALSE, forwards_to="" if last_name(call) in _FINDING_CALLS else dotted_name(call.func)
        )
    attempt = next((each.node for each in block.attempts if not _TAKE_IMPORT_ERRORS.isdisjoint(each.catches)), None)
    if attempt is None:
        return None
    handler = attempt.handlers[0].body if isinstance(attempt, TRIES) and attempt.handlers else []
    returns = [each for each in (*flattened(handler), function.body[-1]) if isinstance(each, ast.Return)]
    value = returns[0].value if returns else None
    first = value.elts[0] if isinstance(value, ast.Tuple) and value.elts else value
    source = bound_in(handler).get(dotted_name(first), first)
    answer = stand_in(source) if isinstance(source, ast.expr | None) else StandIn.REAL
    if answer is StandIn.TRUE:
        return None
    read = {dotted_name(each.args[1]) for each in calls if last_name(each) == "getattr" and len(each.args) > 1}
    member = next(((at, each) for at, each in enumerate(named_parameters(function)) if each in read), None)
    return ImportHelper(answer if answer in TRUTH else StandIn.DUMMY, True, isinstance(value, ast.Tuple), member)


def _asks_for_absence(value: ast.expr | None) -> bool:
    if isinstance(value, ast.Compare):
        return isinstance(value.ops[0], (ast.Is, ast.Eq))
    return isinstance(value, ast.UnaryOp)


def helper_calls(syntax: BoundTree, context_of: Callable[[Block], int]) -> Iterator[HelperCall]:
    """One within a `try` is left to that guard."""
    for call, block in candidate_calls(syntax.index):
        module, callee = string_of(call.args[0]), dotted_name(call.func)
        if not module or not callee or block.attempts or last_name(call) in IMPORTING_CALLS | _FINDING_CALLS:
            continue
        if is_module_name(module) and not is_standard(module):
            named = [
                *((str(at), each) for at, each in enumerate(call.args)),
                *((k.arg, k.value) for k in call.keywords),
            ]
            yield HelperCall(
                callee,
                module,
                {key: text for key, value in named[1:] if key and (text := string_of(value))},
                context_of(block),
                syntax.columns.span(call.args[0]),
                Handler(*syntax.first_line_of(call), ("ImportError",)),
                {answer: helper_summary(call, answer, syntax) for answer in _ANSWERS},
                isinstance(getattr(syntax.parent(call), "targets", [None])[0], ast.Tuple),
            )
