"""Which files are read, and which imports are the project's own."""

import os

import pytest

BUG = "from kit import launch\n"
FOUND = "from kit import launch  # missing-import\n"


def test_environments_and_ignored_code_are_left_out(pinned):
    left_out = [
        *("env/lib/a.py", "conda/lib/a.py", ".tox/a.py", "build/a.py", "x_pb2.py", "docs/gen/a.py"),
        *("sub/local/a.py", "vendor/deep/a.py", "sub/old_a.py"),
    ]
    kept = ["app.py", "keep_pb2.py", "sub/docs/gen/a.py", "local/a.py", "sub/build.py", ".github/tool.py"]
    ignores = {".gitignore": "# built\r\nbuild/\r\n*_pb2.py\r\n!keep_pb2.py\r\n/docs/gen\r\n*.txt\r\n!\r\n[z-a]\r\n"}
    marks = {"env/pyvenv.cfg": "", "conda/conda-meta/history": "", "sub/.gitignore": "local\n"}
    pinned.write({**dict.fromkeys(left_out, BUG), **dict.fromkeys(kept, FOUND), **ignores, **marks})
    pinned.assert_as_marked("--exclude", "vendor", "--exclude", "*/old_*.py")


@pytest.mark.parametrize(
    "own",
    [
        pytest.param({"kit.py": "", "app.py": BUG}, id="a module in the root"),
        pytest.param({"src/kit/__init__.py": "", "tests/test_app.py": BUG}, id="a package under src"),
        pytest.param({"tools/kit.py": "", "tools/run.py": BUG}, id="beside a script"),
        pytest.param({"kit/launch.py": "", "app.py": BUG}, id="in a namespace folder"),
        pytest.param({".gitignore": "kit/", "kit/__init__.py": "", "app.py": BUG}, id="generated"),
    ],
)
def test_an_own_module_wins_over_a_wheel(pinned, own):
    pinned.write(own).assert_as_marked()


def test_what_python_would_not_import_hides_no_wheel(pinned):
    data = {"kit/table.csv": "", "kit/prepare.py": "", "app.py": FOUND}
    package = {"pkg/__init__.py": "", "pkg/kit/__init__.py": "", "pkg/user.py": FOUND}
    pinned.write({**data, **package, "examples/kit.py": FOUND}).assert_as_marked()


def test_the_standard_library_is_no_library(project):
    run = project.write({"app.py": "import tomllib, distutils, _winapi, os.path\n"}).check()
    assert run.json["summary"] | {"files": 1, "present": 0, "absent": 0, "unknown": 0} == run.json["summary"]


def test_links_and_pipes(pinned):
    pinned.write({"sub/app.py": BUG})
    (pinned.root / "sub" / "again").symlink_to(pinned.root)
    (pinned.root / "loop.py").symlink_to("loop.py")
    (pinned.root / "broken.py").symlink_to("nowhere.py")
    os.mkfifo(pinned.root / "pipe.py")
    unreadable = [f"{name}.py:1 unreadable-file" for name in ("broken", "loop", "pipe")]
    assert pinned.check().places == [*unreadable, "sub/app.py:1 missing-import"]


def test_an_edit_that_keeps_the_size_and_the_time_is_seen(pinned):
    app = pinned.write({"app.py": "from kit import Client\n"}).root / "app.py"
    os.utime(app, (1, 1))
    assert pinned.check().places == []
    app.write_text(BUG)
    os.utime(app, (1, 1))
    assert pinned.check().places == ["app.py:1 missing-import"]
