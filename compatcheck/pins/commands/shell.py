"""The install commands in shell code. Dockerfiles and workflows hold such code too."""

import posixpath
import re
from collections import ChainMap
from collections.abc import MutableMapping, Sequence
from dataclasses import dataclass, field

from compatcheck.pins.commands.model import UNKNOWN, CommandKind, CommandWord, InstallCommand
from compatcheck.pins.commands.shell_words import expanded, simple_commands

_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)(\+?)=")
_PIP = re.compile(r"pip[\d.]*(?:\.exe)?")
_CONDA = {"conda", "mamba", "micromamba"}
_SHELLS = {"bash", "sh", "zsh"}
_OPENS_BLOCK = {"if", "case", "for", "while", "until", "{"}
_CLOSES_BLOCK = {"fi", "esac", "done", "}"}
_KEYWORDS = {"then", "else", "elif", "do", "!", "export", "readonly", "local", "declare"} | _OPENS_BLOCK | _CLOSES_BLOCK
_ONLY_MENTION = {"echo", "printf", "grep", "sed", "alias", ":"}
_DEEPEST_SHELL = 3
_INDEX_VARIABLES = {
    "PIP_INDEX_URL": "--index-url",
    "PIP_EXTRA_INDEX_URL": "--extra-index-url",
    "PIP_FIND_LINKS": "--find-links",
    "PIP_CONSTRAINT": "--constraint",
}
_UV_VARIABLES = {
    "UV_INDEX_URL": "--index-url",
    "UV_DEFAULT_INDEX": "--index-url",
    "UV_EXTRA_INDEX_URL": "--extra-index-url",
    "UV_INDEX": "--extra-index-url",
    "UV_FIND_LINKS": "--find-links",
    "UV_CONSTRAINT": "--constraint",
}


@dataclass
class ShellState:
    """Follows the variables and clones of one job, stage or script, and collects what it installs."""

    environment: str = ""
    variables: MutableMapping[str, str] = field(default_factory=dict)
    commands: list[InstallCommand] = field(default_factory=list)
    clones: dict[str, str] = field(default_factory=dict)  # the name of each folder that git made, with its URL
    folder: str = ""  # the name of the working folder
    _blocks: int = 0

    def read(self, text: str, first_line: int = 1, depth: int = 0) -> None:
        for written in simple_commands(text, first_line):
            start, assigned = self._prefix(written)
            if start == len(written):
                self._assign(assigned)
                continue
            words = [each for word in written[start:] for each in expanded(word, self.variables)]
            names = [posixpath.basename(word.text) for word in words]
            if depth < _DEEPEST_SHELL and (script := _inline_script(words, names)):
                self.read(script.text, script.line, depth + 1)
            else:
                self.run(words, assigned)

    def run(self, words: Sequence[CommandWord], assigned: dict[str, str] | None = None) -> None:
        """Take note of one command. A wrapper such as `sudo` or `conda run` may come before the installer."""
        texts = [word.text for word in words]
        if not texts or texts[0] in _ONLY_MENTION:
            return
        if texts[0] in ("cd", "pushd", "popd"):
            self.folder = posixpath.basename(texts[-1].rstrip("/"))
        elif texts[0] == "git" and "clone" in texts:
            self._clone(texts)
        elif "config" in texts and "set" in texts and re.fullmatch(r"(global|install)\.[\w-]+", texts[-2]):
            self.variables[f"PIP_{texts[-2].partition('.')[2].replace('-', '_').upper()}"] = texts[-1]
        elif texts[1:2] == ["setup.py"] and {"install", "develop"}.intersection(texts):
            self._add(CommandKind.PIP, [CommandWord(".", words[0].line)])
        elif found := _subcommand(texts):
            kind, position = found
            names = {} if kind is not CommandKind.PIP else _UV_VARIABLES if "uv" in texts else _INDEX_VARIABLES
            variables = ChainMap(assigned or {}, self.variables)
            options = [f"{flag}={value}" for name, flag in names.items() for value in variables.get(name, "").split()]
            self._add(kind, [*(CommandWord(option, words[0].line) for option in options), *words[position + 1 :]])

    def _prefix(self, written: Sequence[CommandWord]) -> tuple[int, dict[str, str]]:
        """Where the command's name is, after keywords and assignments, and the values that those assign."""
        assigned: dict[str, str] = {}
        for position, word in enumerate(written):
            if word.text in ("for", "read"):
                self._blocks += word.text == "for"
                return len(written), {other.text: UNKNOWN for other in written[position + 1 : position + 3]}
            if assignment := _ASSIGNMENT.match(word.text):
                value = word._replace(text=word.text[assignment.end() :])
                known = expanded(value, ChainMap(assigned, self.variables), split=False)[0].text
                # An empty value may be the start of an array, whose items are not followed.
                assigned[assignment[1]] = UNKNOWN if assignment[2] or not value.text else known
            elif word.text in _KEYWORDS:
                self._blocks = max(0, self._blocks + (word.text in _OPENS_BLOCK) - (word.text in _CLOSES_BLOCK))
            else:
                return position, assigned
        return len(written), assigned

    def _assign(self, assigned: dict[str, str]) -> None:
        for name, value in assigned.items():
            depends_on_a_branch = self._blocks and self.variables.get(name, value) != value
            self.variables[name] = UNKNOWN if depends_on_a_branch else value

    def _clone(self, texts: list[str]) -> None:
        for position, text in enumerate(texts):
            if re.match(r"(?:https?|ssh|git)://|git@", text):
                following = texts[position + 1 : position + 2]
                folder = following[0] if following and not following[0].startswith("-") else text.removesuffix(".git")
                self.clones[posixpath.basename(folder.rstrip("/"))] = f"git+{text}"

    def _add(self, kind: CommandKind, arguments: list[CommandWord]) -> None:
        self.commands.append(InstallCommand(kind, tuple(self._cloned(arguments)), self.environment))

    def _cloned(self, arguments: list[CommandWord]) -> list[CommandWord]:
        """A folder that git made stands for its URL. A bare name is a folder only after `-e`."""
        result = []
        for before, word in zip([None, *arguments], arguments, strict=False):
            path = word.text.partition("[")[0]
            is_folder = path == "." or "/" in path or (before is not None and before.text in ("-e", "--editable"))
            name = self.folder if path.rstrip("/") == "." else posixpath.basename(path.rstrip("/"))
            result.append(word._replace(text=self.clones[name]) if is_folder and name in self.clones else word)
        return result


def commands_in_script(text: str) -> list[InstallCommand]:
    (shell := ShellState()).read(text)
    return shell.commands


def _inline_script(words: Sequence[CommandWord], names: Sequence[str]) -> CommandWord | None:
    """The code in `bash -c CODE`."""
    if names and names[0] not in _ONLY_MENTION and not _SHELLS.isdisjoint(names):
        flags = (position for position, name in enumerate(names[:-1]) if re.fullmatch(r"-[a-z]*c", name))
        return next((words[position + 1] for position in flags), None)
    return None


def _subcommand(texts: Sequence[str]) -> tuple[CommandKind, int] | None:
    """The kind of an installer's command, and the position of its verb."""
    program = ""
    for position, text in enumerate(texts):
        if program == "pip" and text in ("install", "uninstall"):
            return CommandKind.PIP if text == "install" else CommandKind.UNINSTALL, position
        if program == "conda" and text in ("install", "create") and texts[position - 1] != "env":
            return CommandKind.CONDA, position
        name = posixpath.basename(text)
        if _PIP.fullmatch(name) or name in _CONDA:
            program = "conda" if name in _CONDA else "pip"
        elif not text.startswith("-") and not texts[position - 1].startswith("--"):
            program = ""  # as in `conda run make install`
    return None
