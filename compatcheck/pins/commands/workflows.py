"""The install commands in GitHub's workflows and actions, and in GitLab's pipelines."""

import re
from collections.abc import Iterator, Mapping

import yaml
from msgspec.structs import replace

from compatcheck.pins.commands.model import UNKNOWN, InstallCommand
from compatcheck.pins.commands.shell import ShellState
from compatcheck.pins.commands.shell_words import expand
from compatcheck.pins.documents import UnreadableFileError

MOST_SCRIPT_TEXT = 4 << 20  # aliases can repeat a script far more often than the file's size suggests
_DEEPEST = 10
_GITLAB_SCRIPTS = ("before_script", "script")
_GITLAB_KEYWORDS = {"default", "variables", "include", "stages", "workflow", "spec", "cache", "image", "services"}

Table = dict[str, yaml.Node]


def commands_in_github_workflow(text: str) -> list[InstallCommand]:
    workflow = _Workflow(text)
    top = workflow.top
    jobs = {"": top["runs"]} if "runs" in top else workflow.table(top.get("jobs"))
    for name, node in jobs.items():
        job, shell = workflow.table(node), workflow.shell(name)
        inherited = workflow.variables(top.get("env"), {})
        inherited = workflow.variables(workflow.table(job.get("container")).get("env"), inherited)
        inherited = workflow.variables(job.get("env"), inherited)
        for step in map(workflow.table, _items(job.get("steps"))):
            shell.variables, shell.folder = workflow.variables(step.get("env"), inherited), ""
            if _text(step.get("shell")) != "python" and (script := step.get("run")):
                workflow.read(shell, script)
                # A later step gets what this one appends to GITHUB_ENV, which is not followed.
                if "GITHUB_ENV" in _text(script):
                    inherited = inherited | dict.fromkeys(re.findall(r"\b(\w+)=", _text(script)), UNKNOWN)
    return workflow.commands


def commands_in_gitlab_pipeline(text: str) -> list[InstallCommand]:
    workflow = _Workflow(text)
    top = workflow.top
    jobs = {name: workflow.table(node) for name, node in top.items() if name not in _GITLAB_KEYWORDS}
    extended = {_text(parent) for job in jobs.values() for parent in _items(job.get("extends"))}
    defaults = {key: top[key] for key in _GITLAB_SCRIPTS if key in top} | workflow.table(top.get("default"))
    for name, job in jobs.items():
        if not job or (name.startswith(".") and (name in extended or top[name] in workflow.merged)):
            continue  # a template is read as part of the jobs that use it
        shell, scripts = workflow.shell(name), dict(defaults)
        shell.variables = workflow.variables(top.get("variables"), {})
        for layer in _with_parents(name, jobs, set()):
            scripts |= layer
            shell.variables = workflow.variables(layer.get("variables"), shell.variables)
        for combination in _items(workflow.table(scripts.get("parallel")).get("matrix")):
            shell.variables.update(dict.fromkeys(workflow.table(combination), UNKNOWN))
        for key in _GITLAB_SCRIPTS:
            workflow.read(shell, scripts.get(key))
    return workflow.commands


class _Workflow:
    """A YAML file's nodes. They keep their lines, and `1.10` stays text."""

    def __init__(self, text: str) -> None:
        self.commands: list[InstallCommand] = []
        self.merged: set[yaml.Node] = set()  # by `<<`
        self._lines, self._room = text.split("\n"), MOST_SCRIPT_TEXT
        self._tables: dict[yaml.Node, Table] = {}
        try:
            documents = list(yaml.compose_all(text.encode(errors="replace").decode(), yaml.SafeLoader))
        except (yaml.YAMLError, RecursionError) as error:
            raise UnreadableFileError("it is not valid YAML") from error
        self.top = self.table(documents[-1] if documents else None)

    def shell(self, job: str) -> ShellState:
        return ShellState(f"job {job}" if job else "", commands=self.commands)

    def table(self, node: yaml.Node | None, depth: int = 0) -> Table:
        if not isinstance(node, yaml.MappingNode) or depth > _DEEPEST:
            return {}
        if node not in self._tables:
            self._tables[node] = table = {_text(key): value for key, value in node.value}
            for base in _items(table.pop("<<", None)):
                self.merged.add(base)
                table.update(self.table(base, depth + 1) | table)
        return self._tables[node]

    def variables(self, node: yaml.Node | None, inherited: Mapping[str, str]) -> dict[str, str]:
        variables = dict(inherited)
        for name, value in self.table(node).items():
            variables[name] = expand(_text(self.table(value).get("value", value)), variables)
        return variables

    def read(self, shell: ShellState, node: yaml.Node | None, depth: int = 0) -> None:
        """Read a script, or the nested lists of scripts that GitLab allows."""
        self._room -= len(_text(node)) + 16
        if self._room < 0 or depth > _DEEPEST or node is None:
            return
        if node.tag == "!reference":
            target: yaml.Node | None = None
            for position, key in enumerate(_items(node)):
                target = (self.table(target) if position else self.top).get(_text(key))
            self.read(shell, target, depth + 1)
        elif isinstance(node, yaml.SequenceNode):
            for item in node.value:
                self.read(shell, item, depth + 1)
        elif isinstance(node, yaml.ScalarNode):
            first = len(self.commands)
            shell.read(node.value, node.start_mark.line + 1 + (node.style in ("|", ">")))
            if node.style != "|":
                self.commands[first:] = [self._unfolded(command, node) for command in self.commands[first:]]

    def _unfolded(self, command: InstallCommand, node: yaml.Node) -> InstallCommand:
        """YAML joins the lines of most scalars, so each argument is looked for in the lines that were joined."""
        words, line = [], node.start_mark.line + 1
        for word in command.arguments:
            start = re.split(r"[^\w.-]", word.text)[0]
            last = min(node.end_mark.line + 1, len(self._lines), line + 100)
            line = next((number for number in range(line, last + 1) if start in self._lines[number - 1]), line)
            words.append(word._replace(line=line))
        return replace(command, arguments=tuple(words))


def _with_parents(name: str, jobs: dict[str, Table], seen: set[str]) -> Iterator[Table]:
    if name in jobs and name not in seen and len(seen) < _DEEPEST**2:
        seen.add(name)
        for parent in _items(jobs[name].get("extends")):
            yield from _with_parents(_text(parent), jobs, seen)
        yield jobs[name]


def _items(node: yaml.Node | None) -> list[yaml.Node]:
    return node.value if isinstance(node, yaml.SequenceNode) else [node] if node else []


def _text(node: yaml.Node | None) -> str:
    return str(node.value) if isinstance(node, yaml.ScalarNode) else ""
