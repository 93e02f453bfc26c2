"""What can't be read is named, what can't be written is left as it was, and the next run is right."""

import os

import pytest

from tests.support.kit import APP, OLD, THE_BUG, assert_refused
from tests.support.magic import with_silent_fallback
from tests.support.mishaps import UNPRIVILEGED, needs_permissions

pytestmark = needs_permissions


@pytest.fixture
def chmod():
    """Sets a mode until the test ends, so that its folder can be removed."""
    modes = {}

    def change(path, mode):
        modes.setdefault(path, path.stat().st_mode)
        path.chmod(mode)

    yield change
    for path, mode in reversed(modes.items()):
        path.chmod(mode)


@pytest.fixture
def app(project):
    project.publish("kit==1.0", OLD)
    return project.write(APP)


def check(project, *options):
    return project.check(*options, before=UNPRIVILEGED)


def test_a_folder_that_cannot_be_listed_is_refused_unless_it_is_left_out(app, chmod):
    chmod(app.write({"private/app.py": ""}).root / "private", 0)
    assert_refused(check(app), "private", "exclude")
    assert check(app, "--exclude", "private").places == THE_BUG
    assert check(app.write({".gitignore": "private/"})).places == THE_BUG


def test_the_files_of_a_folder_that_cannot_be_entered_are_named(app, chmod):
    chmod(app.write({"private/app.py": ""}).root / "private", 0o444)
    assert check(app).places == [*THE_BUG, "private/app.py:1 unreadable-file"]


@pytest.mark.parametrize(
    ("name", "place"),
    [
        ("app.py", "app.py:1 unreadable-file"),
        ("requirements.txt", "requirements.txt:1 unresolved-pin"),
        ("setup.py", "setup.py:1 unresolved-pin"),
    ],
)
def test_an_unreadable_file_is_a_finding_whatever_the_cache_holds(app, chmod, name, place):
    assert check(app.write({"setup.py": ""})).places == THE_BUG
    chmod(app.root / name, 0)
    assert place in check(app).places
    chmod(app.root / name, 0o644)
    assert check(app).places == THE_BUG


@pytest.mark.parametrize(
    "name",
    [
        "compatcheck.toml",
        "pyproject.toml",
        ".compatcheck-baseline.json",
        ".compatcheck-snapshot.json",
        ".python-version",
    ],
)
def test_an_unreadable_file_that_steers_the_check_is_refused(app, chmod, name):
    chmod(app.write({name: ""}).root / name, 0)
    assert_refused(app.command("check", "--index-url", app.index.url, before=UNPRIVILEGED), name, "ermission denied")


@pytest.mark.parametrize("file_mode", [0o444, 0o644])
def test_a_read_only_cache_is_still_read(app, chmod, file_mode):
    check(app)
    for path in app.cache.iterdir():
        chmod(path, file_mode)
    chmod(app.cache, 0o555)
    run = check(app.write({"other.py": "import os\n"}), "--offline")
    assert (run.places, run.stderr.count("can't be written")) == (THE_BUG, 1)
    assert_refused(app.command("cache", "clean", "--cache-dir", app.cache, before=UNPRIVILEGED), "can't empty")


def test_a_cache_that_was_read_only_is_written_again(app, chmod):
    check(app)
    (database,) = app.cache.iterdir()
    chmod(database, 0o444)
    assert check(app.write({"other.py": ""})).places == THE_BUG
    chmod(database, 0o644)
    run = check(app.write({"third.py": ""}))
    assert (run.places, run.stderr) == (THE_BUG, "")


@pytest.mark.parametrize("mode", [0o555, 0])
def test_a_home_folder_that_is_closed_to_us(app, chmod, mode):
    chmod(app.home, mode)
    run = app.command("check", "--format", "json", "--index-url", app.index.url, before=UNPRIVILEGED)
    assert (run.places, run.stderr.count("can't be written")) == (THE_BUG, 1)


@pytest.mark.parametrize(("name", "mode"), [("app.py", 0o444), (".", 0o555)])
def test_a_fix_leaves_what_is_read_only(project, chmod, name, mode):
    old = (with_silent_fallback(project).root / "app.py").read_bytes()
    project.write({"other/app.py": old})
    chmod(project.root / name, mode)
    run = check(project, "--fix")
    assert run.code == 1
    assert "alone: app.py is read-only" in run.stderr
    assert "Fixed other/app.py" in run.stderr
    assert (project.root / "app.py").read_bytes() == old


def test_a_fix_keeps_the_mode_and_the_owner(project):
    path = with_silent_fallback(project).root / "app.py"
    path.chmod(0o750)
    if os.geteuid() == 0:  # as in a container, over a user's checkout
        os.chown(path, 1234, 1234)
    old = path.stat()
    assert "Fixed app.py" in project.check("--fix").stderr
    new = path.stat()
    assert (new.st_mode, new.st_uid, new.st_gid) == (old.st_mode, old.st_uid, old.st_gid)
