"""A throwaway project, its wheels on a loopback index, and the real command to check it with."""

import json
import os
import re
import subprocess
import sys
import textwrap
from dataclasses import dataclass

from tests.support.wheels import build_wheel

MARK = re.compile(r"# ([a-z]+(?:-[a-z]+)+)$")
DROPPED = ("PIP_", "UV_", "COMPATCHECK_", "GITHUB_", "NO_COLOR", "FORCE_COLOR", "NETRC", "XDG_", "PYTHONDONTWRITE")
MAIN = "import runpy; runpy.run_module('compatcheck', run_name='__main__')"


@dataclass
class Run:
    code: int
    stdout: str
    stderr: str

    @property
    def json(self):
        assert self.code in (0, 1), self.stderr
        return json.loads(self.stdout)

    @property
    def findings(self):
        """Errors and warnings."""
        return [finding for finding in self.json["findings"] if finding["severity"] != "note"]

    @property
    def notes(self):
        return [finding for finding in self.json["findings"] if finding["severity"] == "note"]

    def noted(self, rule):
        """The path of each of a rule's notes, sorted."""
        return sorted(note["path"] for note in self.notes if note["rule"] == rule)

    @property
    def places(self):
        """Each error and warning as `path:line rule`, sorted."""
        return sorted(f"{finding['path']}:{finding['line']} {finding['rule']}" for finding in self.findings)

    @property
    def said(self):
        """All the words of the errors and warnings."""
        return "\n".join(line for finding in self.findings for line in [finding["message"], *finding["help"]])

    @property
    def unverified(self):
        """The reason for each unverified API."""
        return {entry["api"]: entry["reason"] for entry in self.json["unverified"]}


class Project:
    def __init__(self, scratch, index):
        self.scratch, self.index = scratch, index
        self.root, self.cache, self.wheels, self.home = (
            scratch / name for name in ("project", "cache", "wheels", "home")
        )
        for folder in (self.root, self.wheels, self.home):
            folder.mkdir()
        self.marked = {}

    def write(self, files):
        """Write `{path: text or bytes}`. Text is dedented, and a closing `# rule-name` marks an expected finding."""
        for path, content in files.items():
            self.marked[path] = []
            if isinstance(content, str):
                text = textwrap.dedent(content).removeprefix("\n")
                marks = ((number, MARK.search(line)) for number, line in enumerate(text.split("\n"), 1))
                self.marked[path] = [f"{path}:{number} {mark[1]}" for number, mark in marks if mark]
                content = text.encode()
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            (self.root / path).write_bytes(content)
        return self

    def publish(self, pin, files, *, yanked=False, uploaded=None, **details):
        """Build the wheel `name==version` from `{path: text}`, and put it on the index."""
        wheel = build_wheel(pin, files, self.wheels, **details)
        self.index.add(wheel, yanked=yanked, uploaded=uploaded)
        return wheel

    def environment(self, **variables):
        """This process's variables, less those that could lead a client off the loopback index."""
        kept = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(DROPPED) and not name.lower().endswith("_proxy")
        }
        kept["COMPATCHECK_DEBUG"] = "1"
        return {**kept, "HOME": str(self.home), "PIP_CONFIG_FILE": os.devnull, "UV_NO_CONFIG": "1", **variables}

    def command(self, *arguments, env=None, cwd=None, before=""):
        """Run `compatcheck` with exactly these arguments. Its process first runs the code `before`."""
        program = ["-c", f"{before}\n{MAIN}"] if before else ["-m", "compatcheck"]
        done = subprocess.run(
            [sys.executable, "-P", *program, *map(str, arguments)],
            cwd=cwd or self.root,
            env=self.environment(**(env or {})),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )
        assert "Traceback (most recent call last)" not in done.stderr, done.stderr
        return Run(done.returncode, done.stdout, done.stderr)

    def run(self, subcommand, *arguments, **where):
        """Run a subcommand for Python 3.11 against the loopback index. JSON, unless a `--format` follows."""
        usual = ["--format", "json", "--python-version", "3.11", "--index-url", self.index.url]
        return self.command(subcommand, *usual, "--cache-dir", self.cache, *arguments, **where)

    def check(self, *arguments, **where):
        return self.run("check", *arguments, **where)

    def assert_as_marked(self, *arguments):
        """Check, and require exactly the errors and warnings that the files' `# rule-name` comments mark."""
        run = self.check(*arguments)
        expected = sorted(place for places in self.marked.values() for place in places)
        assert run.places == expected, run.said
        assert run.code == (1 if expected else 0)
        return run
