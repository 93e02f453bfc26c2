"""The parts of a `try` or `suppress`: what it imports, what its handlers catch, and its comments."""

import ast
from typing import NamedTuple, Protocol

from compatcheck.source.semantic.exceptions import spelled_classes
from compatcheck.support import codec
from compatcheck.syntax.nodes import IMPORTS, TRIES, last_name, line_of
from compatcheck.syntax.suites import flattened, inner_suites
from compatcheck.syntax.tree import FileSyntax

Statement = ast.Try | ast.TryStar | ast.With | ast.AsyncWith  # of a guard

_MOST_KEPT_CHARACTERS = 200  # of a statement that is no import: libcst is slow, and crashes on deep nesting


class StatementMemo(Protocol):
    def get(self, kind: str, key: str) -> bytes | None: ...

    def put(self, kind: str, key: str, value: bytes, /) -> None: ...


class GuardStatement(NamedTuple):
    caught: tuple[tuple[str, ...], ...]  # for each handler, its classes as they are spelled
    imports: tuple[str, ...] = ()
    comments: tuple[str, ...] = ()  # of its imports and handlers


def statement_of(statement: Statement, syntax: FileSyntax, memo: StatementMemo) -> GuardStatement:
    """Remembered by the statement's text, so that an edit elsewhere in the file doesn't load libcst."""
    code = _abridged(statement, syntax)
    key = codec.digest(code)
    if (known := memo.get("guard-outline", key)) is not None:
        return codec.loads(GuardStatement, known)
    from compatcheck.source.guards.concrete import read_statement

    parts = read_statement(code) or bare_statement(statement)
    memo.put("guard-outline", key, codec.dumps(parts))
    return parts


def bare_statement(statement: Statement) -> GuardStatement:
    """Only the handlers, without libcst: a `try` that imports nothing is common, and almost never a guard."""
    if isinstance(statement, TRIES):
        return GuardStatement(tuple(spelled_classes(handler.type) for handler in statement.handlers))
    calls = [item.context_expr for item in statement.items if isinstance(item.context_expr, ast.Call)]
    calls = [call for call in calls if last_name(call) == "suppress"] or calls
    return GuardStatement(
        (tuple(name for call in calls for argument in call.args for name in spelled_classes(argument)),)
    )


def _abridged(statement: Statement, syntax: FileSyntax) -> str:
    """The statement's lines, with `...` for each long statement within it that imports nothing."""
    lines: dict[int, str] = {n: syntax.lines[n - 1] for n in range(statement.lineno, (statement.end_lineno or 0) + 1)}
    pending = [inner for suite in inner_suites(statement) for inner in suite]
    while pending:
        inner = pending.pop()
        numbers = range(line_of(inner), (inner.end_lineno or 0) + 1)
        text = "\n".join(lines.get(number, "") for number in numbers)
        stands_alone = text[: inner.col_offset].isspace() and not text.lstrip().startswith("elif")
        if any(isinstance(each, IMPORTS) for each in flattened([inner])) or not stands_alone:
            pending += (each for suite in inner_suites(inner) for each in suite)
        elif len(text) > _MOST_KEPT_CHARACTERS:
            lines |= dict.fromkeys(numbers, "") | {numbers[0]: text[: inner.col_offset] + "..."}
    return "if True:\n" * bool(statement.col_offset) + "".join(f"{line}\n" for line in lines.values() if line)
