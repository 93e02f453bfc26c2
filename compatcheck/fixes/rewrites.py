"""The new code for one `except` clause, `with suppress` or test of an option, made with libcst."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import libcst as cst

from compatcheck.fixes.refusal import NoSafeFixError

_LONGEST_LINE = 88  # the usual formatters' default


class Speech(NamedTuple):
    """What a handler is to do with its error."""

    error: str | None  # the name to give the exception, if it can have one
    statement: str  # with `{}` for the arguments
    arguments: tuple[str, ...]
    condition: str = ""  # under which alone it speaks

    @property
    def raises(self) -> bool:
        return self.statement.startswith("raise ")

    def lines(self, indentation: str, step: str) -> list[cst.BaseStatement]:
        code = self.statement.format(", ".join(self.arguments))
        room = _LONGEST_LINE - len(indentation + step * bool(self.condition))
        if len(code) > room:
            comma = "," * (len(self.arguments) > 1)
            arguments = (f"\n{step}".join(_pieces(self.arguments[0], room - len(step + comma))), *self.arguments[1:])
            code = self.statement.format("\n" + "".join(f"{step}{each}{comma}\n" for each in arguments))
        statement = cst.parse_statement(code)
        if not self.condition:
            return [statement]
        is_long = len(f"{indentation}if {self.condition}:") > _LONGEST_LINE
        header = f"if (\n{step}{self.condition}\n): pass" if is_long else f"if {self.condition}: pass"
        return [cst.parse_statement(header).with_changes(body=cst.IndentedBlock([statement], indent=step))]


def _pieces(literal: str, width: int) -> list[str]:
    """A string literal as several that Python joins, each as wide as allowed unless one word is wider."""
    prefix, _, text = literal[:-1].partition('"')
    pieces = [""]
    for word in re.findall(r" *[^ ]+ *", text):
        if pieces[-1] and len(f'{prefix}"{pieces[-1]}{word}"') > width:
            pieces.append("")
        pieces[-1] += word
    return [f'{prefix * ("{" in piece or "}" in piece)}"{piece}"' for piece in pieces]


def new_statement(speech: Speech, indentation: str, newline: str, step: str) -> str:
    """The lines of a speech that stands by itself."""
    lines = speech.lines(indentation, step)
    if not indentation:
        return cst.Module(lines, default_newline=newline).code  # type: ignore[arg-type]
    holder = cst.If(cst.Name("True"), cst.IndentedBlock(lines, indent=indentation))
    return cst.Module([holder], default_newline=newline).code.removeprefix(f"if True:{newline}")


def rewrite_clause(code: str, speech: Speech, newline: str, step: str) -> str:
    indentation = _indentation(code)
    keyword = f"{indentation}try: pass{newline}"
    module, statement, prefix = _parse(keyword + code, newline)
    if not isinstance(statement, (cst.Try, cst.TryStar)):
        raise NoSafeFixError("libcst can't read the handler")
    clause = statement.handlers[0]
    changes: dict[str, object] = {"body": _speaking(clause.body, speech, indentation + step, step)}
    if clause.name is None and speech.error:
        changes["name"] = cst.AsName(cst.Name(speech.error))
    if clause.type is None and speech.error:  # a bare clause can't name its error
        changes["type"] = cst.Name("Exception" if speech.raises else "BaseException")
        changes["whitespace_after_except"] = cst.SimpleWhitespace(" ")
    fixed = statement.with_changes(handlers=[clause.with_changes(**changes)])
    return _code(module, statement, fixed).removeprefix(prefix + keyword)


def rewrite_suppress(code: str, speech: Speech, classes: Sequence[str], newline: str, step: str) -> str:
    module, statement, prefix = _parse(code, newline)
    if not isinstance(statement, cst.With) or not classes:
        raise NoSafeFixError("this `with` does more than suppress")
    if "#" in module.code_for_node(statement.with_changes(body=cst.SimpleStatementSuite([cst.Pass()]))):
        raise NoSafeFixError("a comment within this `with` would be lost")
    caught = cst.parse_expression(f"({', '.join(classes)})" if len(classes) > 1 else classes[0].removeprefix("*"))
    name = cst.AsName(cst.Name(speech.error)) if speech.error else None
    body = cst.IndentedBlock(speech.lines(_indentation(code) + step, step), indent=step)
    fixed = cst.Try(statement.body, [cst.ExceptHandler(body, caught, name)])
    return _code(module, statement, fixed).removeprefix(prefix)


def _speaking(body: cst.BaseSuite, speech: Speech, indentation: str, step: str) -> cst.IndentedBlock:
    """The speech comes first. It takes the place of a lone statement that does nothing, or that it makes dead."""
    if isinstance(body, cst.SimpleStatementSuite):
        body = cst.IndentedBlock([cst.SimpleStatementLine(body.body)], body.trailing_whitespace, indent=step)
    block = cst.ensure_type(body, cst.IndentedBlock)
    said, rest = speech.lines(indentation, step), list(block.body)
    before: list[cst.BaseStatement] = []
    while speech.raises and rest and _is_only(rest[0], (cst.Expr, cst.Assign, cst.AnnAssign)) and not _is_idle(rest[0]):
        before.append(rest.pop(0))
    is_exit = speech.raises and len(rest) == 1 and _is_only(rest[0], (cst.Return, cst.Continue, cst.Break))
    if rest and (is_exit or _is_idle(rest[0])):
        old = cst.ensure_type(rest.pop(0), cst.SimpleStatementLine)
        said[0] = said[0].with_changes(leading_lines=old.leading_lines)
        if isinstance(said[-1], cst.If):
            said[-1] = said[-1].with_changes(body=said[-1].body.with_changes(header=old.trailing_whitespace))
        else:
            said[-1] = said[-1].with_changes(trailing_whitespace=old.trailing_whitespace)
    return block.with_changes(body=[*before, *said, *rest])


def _is_only(line: cst.BaseStatement, kinds: tuple[type[cst.BaseSmallStatement], ...]) -> bool:
    return isinstance(line, cst.SimpleStatementLine) and all(isinstance(each, kinds) for each in line.body)


def _is_idle(line: cst.BaseStatement) -> bool:
    return isinstance(line, cst.SimpleStatementLine) and all(
        isinstance(each, cst.Pass) or (isinstance(each, cst.Expr) and isinstance(each.value, cst.Ellipsis))
        for each in line.body
    )


def _indentation(code: str) -> str:
    return code[: len(code) - len(code.lstrip(" \t"))]


def _parse(code: str, newline: str) -> tuple[cst.Module, cst.CSTNode, str]:
    """The module, its one statement, and the line put before it so that it can keep its indentation."""
    prefix = f"if True:{newline}" if _indentation(code) else ""
    try:
        module = cst.parse_module(prefix + code)
    except cst.ParserSyntaxError as error:
        raise NoSafeFixError("libcst can't read the handler") from error
    if module.code != prefix + code:
        raise NoSafeFixError("libcst would change other bytes of the handler")
    statement = module.body[0]
    inner = cst.ensure_type(statement, cst.If).body.body[0] if prefix else statement
    return module.with_changes(default_newline=newline), inner, prefix


def _code(module: cst.Module, old: cst.CSTNode, new: cst.CSTNode) -> str:
    return cst.ensure_type(module.deep_replace(old, new), cst.Module).code
