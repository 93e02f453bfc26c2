import pytest

POETRY = "[tool.poetry.dependencies]\n"
SETUP = "from setuptools import setup\n"
CASES = {
    "requirements": ("requirements.txt", "a-kit>=1.0\nKit[x] <2, {}  # kit>=1.0\n", ">= 1.0", ">= 1.2.1"),
    "continued line": ("requirements.txt", "kit \\\n  {}\n", ">1.0", ">=1.2.1"),
    "a ceiling stays": ("requirements.txt", "kit{}\n", "~=1.0", ">=1.2.1,<2"),
    "a lower floor goes": ("requirements.txt", "kit{}\n", ">0.5, >=1.0, !=1.1, !=1.3", ">=1.2.1, !=1.3"),
    "one ceiling is enough": ("requirements.txt", "kit{}\n", "~=1.0,<1.5", ">=1.2.1,<1.5"),
    "the lower ceiling stays": ("requirements.txt", "kit{}\n", "~=1.0,<3", ">=1.2.1,<2"),
    "an excluded release is no floor": ("requirements.txt", "kit{}\n", ">=1.0,!=1.2.1", ">=1.0,!=1.2.1"),
    "one of a line": ("pyproject.toml", '[project]\ndependencies = ["kit-b>=1.0", "kit{}"]\n', ">=1.0", ">=1.2.1"),
    "caret": ("pyproject.toml", POETRY + 'kit = {{ extras = ["x"], version = "{}" }}\n', "^1.0", "^1.2.1"),
    "table": ("pyproject.toml", '[tool.poetry.dependencies.kit]\nversion = "{}"\n', "~1", ">=1.2.1,<2"),
    "setup.cfg": ("setup.cfg", "[options]\ninstall_requires =\n  kit{}; python_version>'3'\n", ">=1", ">=1.2.1"),
    "setup.py": ("setup.py", SETUP + 'NEEDS = [\n  "kit{}",\n]\nsetup(install_requires=NEEDS)\n', ">=1", ">=1.2.1"),
}


@pytest.fixture(autouse=True)
def releases(project):
    for version, text in {"1.0": "", "1.1": "", "1.2.1": "launch = 1\n"}.items():
        project.publish(f"kit=={version}", {"kit.py": text})
    project.write({"app.py": "from kit import launch\n"})


def fixed(project, name, content):
    project.write({name: content}).check("--fix", "--unchecked", "a-kit", "--unchecked", "kit-b")
    return (project.root / name).read_bytes()


@pytest.mark.parametrize(("name", "template", "old", "new"), CASES.values(), ids=CASES)
def test_only_the_floor_changes(project, name, template, old, new):
    assert fixed(project, name, template.format(old)) == template.format(new).encode()


@pytest.mark.parametrize("encoding", ["utf-16", "gbk"])
def test_the_encoding_and_line_ends_stay(project, encoding):
    before, after = (f"# 框架\r\nkit>={floor}\r\n".encode(encoding) for floor in ("1.0", "1.2.1"))
    assert fixed(project, "requirements.txt", before) == after


def test_a_computed_floor_is_left_alone(project):
    text = SETUP + 'MINOR = 0\nsetup(install_requires=[f"kit>=1.{MINOR}"])\n'
    assert fixed(project, "setup.py", text) == text.encode()
    assert project.check().places == ["app.py:1 range-gap"]


def test_the_lock_to_refresh_is_named(project):
    project.write({"requirements.in": "kit>=1.0\n", "requirements.txt": "kit==1.2.1\n"})
    run = project.check("--fix", "--unsafe-fixes")
    assert (project.root / "requirements.in").read_text() == "kit>=1.2.1\n"
    assert "leaves requirements.txt out of date: run `pip-compile requirements.in`" in run.stderr
