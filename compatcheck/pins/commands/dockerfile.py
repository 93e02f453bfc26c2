"""The install commands in a Dockerfile, with its `ARG` and `ENV` values."""

import json
import re
import shlex
from collections import ChainMap
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from compatcheck.pins.commands.model import UNKNOWN, CommandWord, InstallCommand
from compatcheck.pins.commands.shell import ShellState
from compatcheck.pins.commands.shell_words import expanded, simple_commands

_FLAGS = re.compile(r"(?:(?:\s|\\\n)*+--\S++)*+")
_HERE_DOCUMENT = re.compile(r"""(?<!<)<<-?(["']?)([A-Za-z_]\w*)\1""")


class _Instruction(NamedTuple):
    keyword: str
    text: str  # with as many lines as the file has for it
    line: int


def commands_in_dockerfile(text: str) -> list[InstallCommand]:
    """A stage that starts from an earlier one continues its environment, so it may replace what that installed."""
    before_any_stage = stage = ShellState()
    stages: dict[str, ShellState] = {}
    commands = stage.commands
    for keyword, arguments, line in _instructions(text):
        if keyword == "FROM":
            image, *rest = _words(_without_flags(arguments), before_any_stage.variables) or [""]
            name, parent = rest[-1].lower() if rest else str(len(stages)), stages.get(image.lower())
            stage = stages[name] = ShellState(f"stage {name}" if stages else "", commands=commands)
            if parent:
                stage.environment, stage.variables, stage.clones = (
                    parent.environment,
                    {**parent.variables},
                    parent.clones,
                )
        elif keyword == "ARG":
            for name, equals, value in (word.partition("=") for word in _words(arguments, stage.variables)):
                inherited = stage.variables.get(name) or before_any_stage.variables.get(name)
                if equals or inherited:
                    stage.variables[name] = value if equals else inherited or UNKNOWN
        elif keyword == "ENV" and (words := _words(arguments, stage.variables)):
            pairs = words if "=" in words[0] else [f"{words[0]}={' '.join(words[1:])}"]
            stage.variables.update(pair.partition("=")[::2] for pair in pairs)
        elif keyword == "WORKDIR":
            stage.run([CommandWord(word, line) for word in ("cd", *_words(arguments, stage.variables))])
        elif keyword == "RUN":
            _run(stage, _without_flags(arguments), line)
    return commands


def _run(stage: ShellState, text: str, line: int) -> None:
    """Each `RUN` has a shell of its own. Only what it wrote to pip's settings outlasts it."""
    variables, folder, assigned = stage.variables, stage.folder, dict[str, str]()
    stage.variables = ChainMap(assigned, variables)
    with suppress(ValueError, RecursionError):
        if text.lstrip().startswith("["):
            text = shlex.join(map(str, json.loads(text.replace("\\\n", ""))))
    stage.read(text, line)
    if "config" in text:
        variables.update({name: value for name, value in assigned.items() if name.startswith("PIP_")})
    stage.variables, stage.folder = variables, folder


def _instructions(text: str) -> Iterator[_Instruction]:
    escape = "`" if re.match(r"(?:#.*\n)*?#\s*escape\s*=\s*`", text, re.IGNORECASE) else "\\"
    lines = enumerate(text.split("\n"), 1)
    for number, line in lines:
        if _is_skipped(line):
            continue
        keyword, _, rest = line.strip().replace("\t", " ").partition(" ")
        parts = [rest]
        while parts[-1].endswith(escape):
            parts[-1] = f"{parts[-1][:-1]}\\"
            following = next(lines, None)
            # Docker drops comments and blank lines even in the middle of an instruction.
            parts.append("" if following is None else escape if _is_skipped(following[1]) else following[1].rstrip())
        for _, end in _HERE_DOCUMENT.findall(" ".join(parts)) if keyword.upper() in ("RUN", "COPY") else ():
            for _, body in lines:
                parts.append(body)
                if body.strip() == end:
                    break
        yield _Instruction(keyword.upper(), "\n".join(parts), number)


def _is_skipped(line: str) -> bool:
    return line.lstrip()[:1] in ("", "#")


def _without_flags(text: str) -> str:
    return _FLAGS.sub(lambda flags: "\\\n" * flags[0].count("\n"), text, count=1)


def _words(text: str, variables: Mapping[str, str]) -> list[str]:
    """Docker has no redirections, so `ARG SPEC=kit>=1` needs no quotes."""
    text = re.sub(r"""("[^"]*"|'[^']*')|[<>;&|]""", lambda found: found[1] or f"\\{found[0]}", text)
    return [expanded(word, variables, split=False)[0].text for words in simple_commands(text) for word in words]
