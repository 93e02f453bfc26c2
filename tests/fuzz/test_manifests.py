"""A manifest or a lock with any value in any place gives pins or problems."""

import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import strategies as st

from compatcheck.pins.declarations import read_declarations
from compatcheck.pins.python_version import choose_target
from compatcheck.settings.model import Settings
from tests.support.fuzzing import damaged, fuzzed, one_of, strung
from tests.support.surfaces import TARGET

pytestmark = pytest.mark.usefixtures("isolated")  # from the pip settings of this machine

INDEX = {"name": "own", "url": "https://example.test/simple"}
ENTRY = {"version": "==1.0", "python": "^3.8", "markers": "os_name == 'posix'", "extras": ["a"], "source": "own"}
PACKAGE = {"name": "kit", "version": "1.0", "source": {"path": "a.whl"}, "markers": {"main": ""}, "groups": ["main"]}
DOCUMENTS = [
    ("pyproject.toml", {"project": {"name": "app", "requires-python": ">=3.9", "dependencies": ["kit>=1", "kit<3"]}}),
    ("pyproject.toml", {"project": {"optional-dependencies": {"a": ["kit==1", "app[b]"], "b": ["kit~=2.1"]}}}),
    ("pyproject.toml", {"dependency-groups": {"a": ["kit", {"include-group": "b"}], "b": ["kit==2"]}}),
    (
        "pyproject.toml",
        {"tool": {"setuptools": {"dynamic": {"dependencies": {"file": "a"}}, "package-dir": {"": "a"}}}},
    ),
    (
        "pyproject.toml",
        {"tool": {"poetry": {"dependencies": {"python": "^3.9", "kit": [ENTRY, "^2"]}, "source": [INDEX]}}},
    ),
    ("pyproject.toml", {"tool": {"uv": {"workspace": {"members": ["*"]}, "index": [INDEX], "find-links": ["a"]}}}),
    ("pyproject.toml", {"project": {"dependencies": ["kit"]}, "tool": {"uv": {"sources": {"kit": {"path": "."}}}}}),
    ("Pipfile", {"source": [INDEX], "packages": {"kit": {**ENTRY, "path": "."}}, "dev-packages": {"kit": "*"}}),
    ("Pipfile.lock", {"_meta": {"sources": [INDEX]}, "default": {"kit": ENTRY}}),
    ("poetry.lock", {"package": [PACKAGE, {"name": "kit", "version": "2.0", "python-versions": ">=3.9"}]}),
    ("environment.yml", {"dependencies": ["pip", {"pip": ["kit==1", "-r requirements.txt"]}]}),
]
PIECES = [*"^~*,.|/;[\0 01x", "kit", "==", "===", ">=", "<", "~=", "!=", "||", "+a", "1.0", "1!", "file:", "%00"]
JUNK = strung(PIECES, 5) | one_of(True, 1, 1.5, [], [[]], {}, {"a": 1})


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)} = {toml(item)}" for key, item in value.items()) + "}"
    return f"[{', '.join(map(toml, value))}]" if isinstance(value, list) else json.dumps(value)


def saved(name, document):
    if name in ("Pipfile.lock", "environment.yml"):
        return name, json.dumps(document, indent=1)
    return name, "".join(f"{key} = {toml(value)}\n" for key, value in document.items())


@fuzzed(st.one_of(st.builds(saved, st.just(name), damaged(document, JUNK)) for name, document in DOCUMENTS))
def test_any_value_gives_pins_or_problems_on_real_lines(file):
    files = dict(sorted([file, ("requirements.txt", "kit>=0.5\n")]))
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "a", "b", "project")
        root.mkdir(parents=True)
        for name, text in files.items():
            (root / name).write_text(text)
        settings = Settings(str(root), "")
        found = read_declarations(settings, list(files), choose_target(settings, list(files), TARGET))
    for place in [entry.place for entry in found.pins + found.problems]:
        assert 1 <= place.line <= files[place.path].count("\n") + 1
