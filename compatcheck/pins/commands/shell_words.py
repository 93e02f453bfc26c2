"""Shell text to simple commands, and their words with variables expanded."""

import re
import shlex
from collections.abc import Iterator, Mapping

from compatcheck.pins.commands.model import UNKNOWN, CommandWord

LONGEST_WORD = 4096

_SUBSTITUTION = r"\$\{\{[^\n]{0,300}?\}\}|\$\{(?:[^{}\n]|\{[^{}\n]*+\}){0,300}+\}|\$\((?:[^()]|\([^()]*+\)){0,2000}+\)"
_QUOTED = rf"""'[^']*+'|"(?:{_SUBSTITUTION}|[^"\\]|\\.)*+"|`[^`]*+`"""
# `shlex` keeps no positions, and knows neither here-documents nor `$(...)`. So this finds the words that it unquotes.
_TOKEN = re.compile(
    r"(?:[ \t]|\\[ \t]*\n)++|#[^\n]*+"
    r"|(?P<here><<-?[ \t]*+\\?(?P<quote>['\"]?)(?P<end>[A-Za-z_][\w.-]*+)(?P=quote))"
    r"|(?P<redirect>\d?+(?:<<<|&?>>?&?|<&?))"
    r"|(?P<separator>[;&|()\n])"
    rf"""|(?P<word>(?:{_SUBSTITUTION}|{_QUOTED}|[^\s'"\\;&|()<>`$]++|\\[^\n]|\\\n(?=\S)|\$)++)"""
    r"""|(?P<unclosed>['"`])""",
    re.DOTALL,
)
_EXPANDED = re.compile(rf"""(?P<literal>(?<!["\w])'[^'"]*+'|\\.)|{_SUBSTITUTION}|`[^`]*+`|\$(?:[A-Za-z_]\w*+|[\d@*])""")
_VARIABLE = re.compile(r"\$(?:\{\{\s*env\.(\w+)\s*\}\}|\{(\w+)(?:(:?[-=])(.*))?\}|(\w+))")
_RUNS_ITS_INPUT = {"RUN", "bash", "sh"}


def simple_commands(text: str, first_line: int = 1) -> Iterator[list[CommandWord]]:
    """The words of each command, still quoted. Comments, redirections and here-documents of data are left out."""
    words: list[CommandWord] = []
    documents: list[str] = []
    line, position, is_target = first_line, 0, False
    while token := _TOKEN.search(text, position):
        if token["unclosed"]:
            return  # the shell would refuse the rest
        if token["word"] and not is_target:
            words.append(CommandWord(token[0], line))
        elif token["here"] and words and words[-1].text not in _RUNS_ITS_INPUT:
            documents.append(token["end"])
        elif token["separator"] and words:
            yield words
            words = []
        is_target = bool(token["redirect"]) or (is_target and not (token["word"] or token["separator"]))
        end = token.end()
        while token[0] == "\n" and documents:
            closing = re.compile(rf"^[ \t]*+{re.escape(documents.pop(0))}[ \t]*$", re.MULTILINE).search(text, end)
            end = closing.end() if closing else len(text)
        line, position = line + text.count("\n", position, end), end
    if words:
        yield words


def expanded(word: CommandWord, variables: Mapping[str, str], *, split: bool = True) -> list[CommandWord]:
    """The arguments that one written word becomes. Only `variables` are known, never those of this process."""
    text = expand(word.text.replace("\\\n", ""), variables) if len(word.text) <= LONGEST_WORD else UNKNOWN
    if not re.search(r"""['"\\]""", text):
        parts = text.split()
    else:
        try:
            parts = shlex.split(text)
        except ValueError:
            parts = [UNKNOWN]
    return [CommandWord(part, word.line) for part in (parts if split else [" ".join(parts)])]


def expand(text: str, variables: Mapping[str, str]) -> str:
    def value_of(found: re.Match[str]) -> str:
        if found["literal"] and "${{" not in found[0]:  # GitHub substitutes before the shell sees any quote
            return found[0]
        if found["literal"]:
            return f"'{expand(found[0][1:-1], variables)}'"
        if not (variable := _VARIABLE.fullmatch(found[0])):
            return UNKNOWN
        value = variables.get(variable[1] or variable[2] or variable[5])
        if variable[3] and (value is None or (not value and ":" in variable[3])):
            return expand(variable[4], variables)
        return UNKNOWN if value is None else value

    text = _EXPANDED.sub(value_of, text) if "$" in text or "`" in text else text
    return text if len(text) <= LONGEST_WORD else UNKNOWN
