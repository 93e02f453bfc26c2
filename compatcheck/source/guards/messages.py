"""Whether code leaves a trace: it raises, exits, warns, prints or logs at info or above."""

import ast

from compatcheck.syntax.nodes import dotted_name, last_name, names_in, words_of
from compatcheck.syntax.suites import Suite, call_of, inner_suites

_LOUD_WORDS = frozenset(
    {"warn", "warning", "error", "exception", "critical", "fatal", "info", "log", "print", "pprint", "echo", "secho"}
    | {"exit", "quit", "abort", "die", "fail", "skip", "xfail", "raise", "reraise", "deprecate", "deprecated"}
)
_QUIET_WORDS = frozenset({"debug", "trace", "verbose"})
_MAKING_WORDS = frozenset({"get", "set", "add", "make", "create", "build"})  # as in `get_info()`, which says nothing


def is_debug_log(call: ast.Call) -> bool:
    level = last_name(call.args[0]) if call.args and last_name(call) == "log" else ""
    name = f"{last_name(call)}_{level}".strip("_").lower()
    words = words_of(name)
    is_logging = name.partition("_")[0] in _QUIET_WORDS or not _LOUD_WORDS.isdisjoint(words)
    return is_logging and not _QUIET_WORDS.isdisjoint(words)  # which `start_debug_mode()` is not


def is_message(call: ast.Call) -> bool:
    """A call that says something, at whatever level."""
    words = words_of(last_name(call))
    if dotted_name(call.func).endswith(("stderr.write", "stdout.write")) or is_debug_log(call):
        return True
    return not _LOUD_WORDS.isdisjoint(words) and _MAKING_WORDS.isdisjoint(words)


def speaks(statement: ast.stmt) -> bool:
    """Whether this very statement leaves a trace."""
    if isinstance(statement, ast.Assert):
        return isinstance(statement.test, ast.Constant) and not statement.test.value
    call = call_of(statement)
    return isinstance(statement, ast.Raise) or (call is not None and is_message(call) and not is_debug_log(call))


def is_loud(suite: Suite, error: str | None = None) -> bool:
    """Whether a handler, which may know its exception as `error`, can leave a trace."""
    return any(_is_loud(statement, error) for statement in suite)


def _is_loud(statement: ast.stmt, error: str | None) -> bool:
    if isinstance(statement, ast.If):
        tested = names_in(statement.test)
        # Raising again for any error but the expected one says nothing about the expected one.
        passes_on_others = error in tested and isinstance(statement.body[-1], ast.Raise) and not statement.body[-1].exc
        if passes_on_others or words_of(" ".join(tested)) & {"logging", *_QUIET_WORDS}:
            return is_loud(statement.orelse, error)
    if suites := inner_suites(statement):
        return any(is_loud(suite, error) for suite in suites)
    if speaks(statement) or isinstance(statement, ast.Assert):
        return True
    call = call_of(statement)
    # An error that is kept, returned or handed on is there to be shown.
    return error is not None and error in names_in(statement) and not (call and is_debug_log(call))
