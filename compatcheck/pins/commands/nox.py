"""What a noxfile's sessions install, from its syntax tree. The file is never run."""

import ast
from collections import Counter
from collections.abc import Mapping

from compatcheck.pins.commands.model import UNKNOWN, CommandWord, InstallCommand
from compatcheck.pins.commands.shell import ShellState
from compatcheck.syntax.parsing import parse

_PROGRAMS = {
    "install": ("pip", "install"),
    "conda_install": ("conda", "install"),
    **dict.fromkeys(("run", "run_install", "run_always"), ()),
}
_MOST_WORDS = 1000

Constants = Mapping[str, list[CommandWord]]


def commands_in_noxfile(text: str) -> list[InstallCommand]:
    tree = parse(text.encode(errors="replace").decode())
    if tree is None:
        return []  # reported as a source file
    functions = [node for node in tree.body if isinstance(node, ast.FunctionDef)]
    shared = _constants([node for node in tree.body if node not in functions], {})
    commands: list[InstallCommand] = []
    for function in functions:
        parameters = {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)}
        constants = _constants(function.body, {name: shared[name] for name in shared.keys() - parameters})
        shell = ShellState(f"session {function.name}", commands=commands)
        calls = (node for node in ast.walk(function) if isinstance(node, ast.Call))
        for call in sorted(calls, key=lambda node: (node.lineno, node.col_offset)):
            method = call.func
            if isinstance(method, ast.Attribute) and method.attr in _PROGRAMS and _name(method.value) in parameters:
                program = [CommandWord(word, call.lineno) for word in _PROGRAMS[method.attr]]
                shell.run([*program, *(word for argument in call.args for word in _words(argument, constants))])
    return commands


def _constants(body: list[ast.stmt], inherited: Constants) -> Constants:
    """The names that are bound once, by a plain assignment."""
    nodes = (node for statement in body for node in ast.walk(statement))
    stores = Counter(node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store))
    constants = {name: value for name, value in inherited.items() if name not in stores}
    for statement in body:
        if isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value:
            name = _name(statement.targets[0] if isinstance(statement, ast.Assign) else statement.target)
            if stores[name] == 1:
                constants[name] = _words(statement.value, constants)
    return constants


def _words(node: ast.expr, constants: Constants) -> list[CommandWord]:
    """The strings that an expression stands for. One that can't be determined is UNKNOWN."""
    match node:
        case ast.Constant(value=str(text)):
            return [CommandWord(text, node.lineno)]
        case ast.Name(id=name) if name in constants:
            return constants[name]
        case ast.Starred(value=value) | ast.FormattedValue(value=value, conversion=-1, format_spec=None):
            return _words(value, constants)
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [word for item in items for word in _words(item, constants)][:_MOST_WORDS]
        case ast.JoinedStr(values=parts):
            return [_joined(parts, constants, node.lineno)]
        case ast.BinOp(left=ast.Constant(value=str()) as left, op=ast.Add(), right=right):
            return [_joined([left, right], constants, node.lineno)]
    return [CommandWord(UNKNOWN, node.lineno)]


def _joined(parts: list[ast.expr], constants: Constants, line: int) -> CommandWord:
    text = "".join(words[0].text if len(words := _words(part, constants)) == 1 else UNKNOWN for part in parts)
    return CommandWord(text if len(text) < 4096 else UNKNOWN, line)


def _name(node: ast.expr) -> str:
    return node.id if isinstance(node, ast.Name) else ""
