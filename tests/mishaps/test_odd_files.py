"""Links that lead nowhere, pipes and odd names, where a file is expected."""

import os

import pytest

from tests.support.kit import APP, OLD, THE_BUG, assert_refused
from tests.support.magic import APP as GUARDED
from tests.support.magic import with_silent_fallback

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs links and named pipes")

ODD = {"loop": lambda path: path.symlink_to(path.name), "pipe": lambda path: os.mkfifo(path)}


@pytest.fixture
def app(project):
    project.publish("kit==1.0", OLD)
    return project.write(APP)


@pytest.mark.parametrize("odd", ODD)
def test_in_place_of_a_declaration_or_a_gitignore(app, odd):
    for name in (".gitignore", "requirements-dev.txt", "uv.lock"):
        ODD[odd](app.root / name)
    assert app.check().places == [*THE_BUG, "requirements-dev.txt:1 unresolved-pin", "uv.lock:1 unresolved-pin"]


@pytest.mark.parametrize("odd", ODD)
@pytest.mark.parametrize("name", [".compatcheck-snapshot.json", ".compatcheck-baseline.json"])
def test_in_place_of_a_committed_file(app, odd, name):
    ODD[odd](app.root / name)
    assert_refused(app.check(), name)


def test_a_loop_in_place_of_the_cache(app):
    ODD["loop"](app.cache)
    run = app.check()
    assert (run.places, run.stderr.count("can't be written")) == (THE_BUG, 1)


def test_a_file_with_the_longest_name_is_fixed(project):
    name = "a" * 252 + ".py"
    assert f"Fixed {name}" in with_silent_fallback(project).write({name: GUARDED}).check("--fix").stderr


def test_a_folder_that_is_removed_during_the_walk(app):
    remove = """
import os, sys
sys.addaudithook(lambda event, given: event == "os.scandir" and str(given[0]).endswith("/build/") and os.rmdir("build"))
"""
    (app.root / "build").mkdir()
    assert app.check(before=remove).places == THE_BUG
    assert not (app.root / "build").exists()
