"""What one file shows of a `hasattr`, `getattr`, `find_spec` or `importorskip` that says no."""

import ast
from collections.abc import Mapping

from compatcheck.model.guards import Flag, FlagUses, GuardForm, HandlerSummary, StandIn, top_level_names
from compatcheck.source.guards.bindings_on_failure import bound_in
from compatcheck.source.guards.branches import test_around
from compatcheck.source.guards.flag_tracker import FlagTracker
from compatcheck.source.guards.gates import gates_around
from compatcheck.source.guards.losses import tests_type
from compatcheck.source.guards.stand_ins import result_of
from compatcheck.source.guards.values import TRUTH, stand_in
from compatcheck.source.semantic.bound_tree import BoundTree
from compatcheck.syntax.nodes import DEFINITIONS, dotted_name, string_at
from compatcheck.syntax.suites import assignments


def probe_summary(call: ast.Call, form: GuardForm, syntax: BoundTree) -> HandlerSummary:
    gate = next((gate for gate, _ in gates_around(call, syntax)), None)
    if form is GuardForm.IMPORTORSKIP:
        return HandlerSummary(loud=True, gate=gate)
    answer = _answer(call, form)
    if answer is StandIn.REAL or _is_default_of_getattr(call, syntax) or _seeks_instances(call, answer, syntax):
        return HandlerSummary(replaced=True, gate=gate)
    tracker = FlagTracker(syntax, top_level_names(probed(call)))
    tracker.follow(call, answer, is_api=form is GuardForm.GETATTR)
    flag_uses = tracker.flag_uses()
    is_plain_value = form is GuardForm.GETATTR and answer in TRUTH and _is_operand(call, flag_uses, syntax)
    return HandlerSummary(
        replaced=is_plain_value or _prepares_default(call, answer, syntax), gate=gate, flag_uses=flag_uses
    )


def helper_summary(call: ast.Call, answer: StandIn, syntax: BoundTree) -> HandlerSummary:
    """For a call of the project's own helper that gives `answer`, or a pair of that and False."""
    gate = next((gate for gate, _ in gates_around(call, syntax)), None)
    user, tracker = syntax.parent(call), FlagTracker(syntax, top_level_names(probed(call)))
    if call in getattr(user, "decorator_list", ()):
        return HandlerSummary(loud=True, gate=gate)
    targets = [(name, syntax.home_of(name, each)) for each, _ in assignments(user) if (name := dotted_name(each))]
    if len(targets) == 2 and isinstance(getattr(user, "targets", [None])[0], ast.Tuple):
        values = (answer, StandIn.DUMMY if answer is StandIn.FALSE else StandIn.FALSE)
        for (name, home), value in zip(targets, values, strict=True):
            if name != "_" and value in TRUTH:
                tracker.bind(Flag(name, value, is_api=value is StandIn.NONE), home)
    else:
        tracker.follow(call, answer, is_api=answer is StandIn.NONE)
    is_bound_again = any(name != "_" and len(syntax.stores(name, home)) > 1 for name, home in targets[:1])
    replaced = is_bound_again or _prepares_default(call, answer, syntax)
    return HandlerSummary(replaced=replaced, gate=gate, flag_uses=tracker.flag_uses())


def _is_operand(call: ast.Call, flag_uses: FlagUses, syntax: BoundTree) -> bool:
    """An empty default that is neither tested, called nor returned is a value like any other."""
    user = syntax.parent(call)
    if isinstance(user, ast.Compare):
        return stand_in(user.comparators[0]) not in TRUTH
    is_followed = flag_uses.effects or flag_uses.exports or flag_uses.risks
    return not is_followed and not isinstance(user, ast.Return) and getattr(user, "func", None) is not call


def _answer(call: ast.Call, form: GuardForm) -> StandIn:
    if form is not GuardForm.GETATTR or len(call.args) != 3:
        return StandIn.FALSE if form is GuardForm.HASATTR else StandIn.NONE
    default = call.args[2]
    value = result_of(default) if isinstance(default, ast.Lambda) else stand_in(default)
    if isinstance(default, ast.Lambda):
        return StandIn.REAL if value is StandIn.REAL else StandIn.DUMMY
    is_chosen_value = value is StandIn.TRUE or (value not in TRUTH and not dotted_name(default))
    return StandIn.REAL if is_chosen_value else value


def probed(call: ast.Call) -> tuple[str, ...]:
    """The module or object that is asked, as the code spells it."""
    subject = call.args[0] if call.args else None
    name = subject.value if isinstance(subject, ast.Constant) else dotted_name(subject)
    return (str(name),) if name else ()


def _is_default_of_getattr(call: ast.Call, syntax: BoundTree) -> bool:
    """As in `getattr(lib, "new", getattr(lib, "old", None))`, where only one of the names need be there."""
    outer = syntax.parent(call)
    return isinstance(outer, ast.Call) and dotted_name(outer.func) == "getattr" and call in outer.args[2:]


def _seeks_instances(call: ast.Call, answer: StandIn, syntax: BoundTree) -> bool:
    """As in `hasattr(kit, "Old") and isinstance(x, kit.Old)`: without the class, the answer is rightly no."""
    test, name = test_around(call, answer, syntax), string_at(call, 1)
    if test is None or name is None:
        return False
    user, tests = syntax.parent(test.whole), [test.whole]
    if isinstance(user, ast.If) and not test.leaning and len(user.body) == 1 and isinstance(user.body[0], ast.If):
        tests += [] if user.body[0].orelse else [user.body[0].test]
    return any(tests_type(each, {f"{subject}.{name}" for subject in probed(call)}) for each in tests)


def _prepares_default(call: ast.Call, answer: StandIn, syntax: BoundTree) -> bool:
    """Whether the probe is one of several, defines what is missing, or only improves on an earlier binding."""
    test = test_around(call, answer, syntax)
    user = test and syntax.parent(test.whole)
    if test is None or not isinstance(user, ast.If):
        return False
    outer = syntax.parent(user)
    is_later_choice = isinstance(outer, ast.If) and outer.orelse == [user] and _is_probe_of(outer.test, call)
    is_either = not test.decided and any(_is_probe_of(other, call) for other, _ in test.others)
    missing, present = (user.body, user.orelse) if test.leaning else (user.orelse, user.body)
    improved = bound_in(present).keys() & _real(bound_in(syntax.siblings(user)[0]))
    supplied = bound_in(missing)
    is_shim = any(name.startswith(f"{subject}.") for name in supplied for subject in probed(call))
    return is_later_choice or is_either or is_shim or bool(_real(supplied)) or bool(improved and not test.others)


def _is_probe_of(test: ast.expr, call: ast.Call) -> bool:
    return any(
        isinstance(node, ast.Call) and dotted_name(node.func) == dotted_name(call.func) for node in ast.walk(test)
    )


def _real(bound: Mapping[str, ast.AST]) -> set[str]:
    def is_real(source: ast.AST) -> bool:
        if isinstance(source, DEFINITIONS):
            return result_of(source) is not StandIn.RAISES
        return not isinstance(source, ast.expr) or stand_in(source) not in TRUTH

    return {name for name, source in bound.items() if is_real(source)}
