"""A run that is stopped while it writes leaves the old or the new, and the next run is right."""

import os

import pytest

from tests.support.kit import assert_refused
from tests.support.magic import APP, with_silent_fallback
from tests.support.mishaps import disk_full_at, stopped

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals and resource limits")

CODES = {"SIGKILL": -9, "SIGINT": 130}
THE_BUG = ["app.py:7 silent-fallback"]


def contents(project):
    return {path.name: path.read_bytes() for path in project.root.iterdir()}


@pytest.mark.parametrize("ending", CODES)
@pytest.mark.parametrize(
    ("module", "call", "number"),
    [("database.py", "execute", 4), ("store.py", "executemany", 1), ("store.py", "executemany", 5)],
    ids=["before the table is made", "in the first transaction", "in a later one"],
)
def test_during_a_cache_write(project, ending, module, call, number):
    run = with_silent_fallback(project).check(before=stopped(ending, module, [call], number))
    assert (run.code, run.stdout) == (CODES[ending], "")
    after = project.check()
    assert (after.places, after.stderr) == (THE_BUG, "")


@pytest.mark.parametrize("ending", CODES)
@pytest.mark.parametrize(("call", "number"), [("open", 1), ("fsync", 1), ("replace", 1), ("fsync", 2)])
def test_during_a_fix(project, ending, call, number):
    old = contents(with_silent_fallback(project).write({"other.py": APP.replace("enable_magic", "enable_more")}))
    project.check("--fix")
    new = contents(project)
    run = project.write(old).check("--fix", before=stopped(ending, "atomic.py", [call], number))
    assert run.code == CODES[ending]
    assert all(contents(project)[name] in (old[name], new[name]) for name in old)
    project.check("--fix")
    assert contents(project) == new != old


@pytest.mark.parametrize("command", [["check", "--fix"], ["check", "--write-baseline"], ["snapshot"]], ids=" ".join)
def test_a_full_disk_changes_no_file(project, command):
    old = contents(with_silent_fallback(project))
    assert_refused(project.run(*command, before=disk_full_at(50)), "can't write", "File too large")
    assert contents(project) == old
    assert project.check().places == THE_BUG


def test_a_cache_that_is_removed_in_the_middle_of_a_run(project):
    remove = f"import shutil, signal; signal.signal(signal.SIGUSR1, lambda *_: shutil.rmtree({str(project.cache)!r}))"
    run = with_silent_fallback(project).check(before=remove + stopped("SIGUSR1", "store.py", ["executemany"], 2))
    assert run.places == project.check().places == THE_BUG
