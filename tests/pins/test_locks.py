import json

import pytest

LOOSE = '[project]\nname = "app"\ndependencies = ["kit"]\n'
OLD, NEW = "python_version < '3.9'", "python_version >= '3.9'"


def entries(table, marker):
    """Two versions of `kit`, of which the newer is for other Pythons."""
    pairs = (("2.0", OLD), ("1.5", NEW))
    return "".join(f'[[{table}]]\nname = "Kit"\nversion = "{v}"\n{marker.format(m)}\n' for v, m in pairs)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("uv.lock", "version = 1\n" + entries("package", 'resolution-markers = ["{}"]')),
        ("poetry.lock", entries("package", 'groups = ["main"]\nmarkers = {{main = "{}"}}')),
        ("pdm.lock", entries("package", 'marker = "{}"')),
        ("pylock.toml", entries("packages", "marker = \"{} and 'dev' in dependency_groups\"")),
        ("Pipfile.lock", json.dumps({"default": {"kit": {"version": "==1.5", "markers": NEW}}})),
        ("requirements-lock.txt", "kit==1.5\n"),
    ],
    ids=lambda value: value.partition("\n")[0][:21],
)
def test_a_lock_decides_the_version(checked, name, text):
    assert checked({"pyproject.toml": LOOSE, name: text}) == ["1.5"]


def test_lines_are_right_after_lists_of_files(pins):
    lock = """
        version = 1
        [[package]]
        name = "app"
        source = { editable = "." }
        [[package]]
        name = "one"
        version = "1"
        wheels = [
            { url = "https://example.test/one-1-py3-none-any.whl" },
            { url = "https://example.test/one-1-py2-none-any.whl" },
        ]
        [[package]]
        name = "two"
        version = "2"
    """
    assert pins({"uv.lock": lock}) == ["uv.lock:6 lock one==1", "uv.lock:13 lock two==2"]


def test_a_lock_alone_declares(checked):
    assert checked({"pylock.toml": '[[packages]]\nname = "kit"\nversion = "1.0"\n'}) == ["1.0"]


def test_a_side_file_does_not_change_what_a_lock_installs(checked):
    files = {
        "pyproject.toml": '[project]\nname = "app"\ndependencies = ["other"]\n',
        "uv.lock": '[[package]]\nname = "kit"\nversion = "1.5"\n',
        "requirements-docs.txt": "kit==1.0\n",
    }
    assert checked(files, "--unchecked", "other") == ["1.5"]


def test_a_workspace_member_shares_the_lock_and_finds_its_siblings(checked):
    files = {
        "pyproject.toml": '[tool.uv.workspace]\nmembers = ["libs/*"]\n',
        "uv.lock": '[[package]]\nname = "kit"\nversion = "1.5"\n',
        "libs/a/pyproject.toml": '[project]\nname = "a"\ndependencies = ["b"]\n',
        "libs/b/pyproject.toml": '[project]\nname = "b"\ndependencies = ["kit"]\n',
        "libs/b/src/b/__init__.py": "",
        "libs/a/uses_b.py": "import b\n",
    }
    assert checked(files, at="libs/a/app.py") == ["1.5"]
