"""Whatever happens to the cache, a run gives the right answer, and so does the next."""

import signal
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from compatcheck.cache.database import FILE_NAME
from tests.support.kit import APP, OLD, THE_BUG, bulky
from tests.support.mishaps import disk_full_at

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and resource limits")


@pytest.fixture(autouse=True)
def scenario(project):
    project.write(APP).publish("kit==1.0", bulky(OLD))


def start(project, before=""):
    """A check in a process of its own, which first runs the code `before`."""
    code = f"{before}\nimport runpy; runpy.run_module('compatcheck', run_name='__main__')"
    options = ["--python-version", "3.11", "--index-url", project.index.url, "--cache-dir", project.cache]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    command = [sys.executable, "-P", "-c", code, "check", *options]
    return subprocess.Popen(command, cwd=project.root, env=project.environment(), **pipes)


def test_a_damaged_cache_is_rebuilt(project, index):
    first = project.check()
    for path in project.cache.iterdir():
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2] + b"junk")
    second = project.check()
    index.requests.clear()
    assert first.stdout == second.stdout == project.check().stdout
    assert second.stderr.count("was damaged") == 1
    assert index.requests == []


def test_a_file_of_the_same_name_in_another_layout_is_rebuilt(project):
    project.cache.mkdir()
    with closing(sqlite3.connect(project.cache / FILE_NAME)) as connection:
        connection.execute("CREATE TABLE entries (other)")
    first, second = project.check(), project.check()
    assert (first.places, second.places, second.stderr) == (THE_BUG, THE_BUG, "")


def test_runs_side_by_side(project):
    with ThreadPoolExecutor(4) as pool:
        runs = list(pool.map(lambda _: project.check(), range(4)))
    assert [(run.places, run.stderr) for run in runs] == [(THE_BUG, "")] * 4


def test_no_cache_at_all(project):
    project.cache.write_text("a file is in the way")
    run = project.check()
    assert run.places == THE_BUG
    assert run.stderr.count("can't be written") == 1


@posix_only
def test_a_full_disk(project):
    run = project.check(before=disk_full_at(60_000))
    assert (run.places, run.stderr.count("can't be written")) == (THE_BUG, 1)
    assert project.check().places == THE_BUG


@posix_only
@pytest.mark.parametrize(("name", "code"), [("SIGKILL", -9), ("SIGINT", 130)])
def test_a_run_that_is_stopped_in_the_middle_of_a_download(project, index, name, code):
    index.stall = True
    process = start(project, "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)")
    while process.poll() is None and not any(path.endswith(".whl") for path in index.requests):
        time.sleep(0.01)
    process.send_signal(getattr(signal, name))
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode == code
    index.stall = False
    assert project.check().places == THE_BUG


def test_an_unchanged_run_parses_no_declaration_and_still_notices_every_change(project):
    project.publish("kit==2.0", {"kit/__init__.py": ""})
    project.write({"requirements.txt": "kit\n-c ../caps.txt", "app.py": "from kit import gone", "../caps.txt": ""})
    project.write({"../low.txt": "kit<2"})
    time.sleep(2.6)  # the times of a younger file are not trusted

    def run(**variables):
        done = project.check(env={"PYTHONPROFILEIMPORTTIME": "1", **variables})
        return done.findings[0]["version"], "compatcheck.pins" in done.stderr

    assert [run(), run()] == [("2.0", True), ("2.0", False)]
    assert [run(PIP_CONSTRAINT="../low.txt"), run()] == [("1.0", True), ("2.0", True)]
    project.write({"../caps.txt": "kit<2"})
    assert run() == ("1.0", True)
