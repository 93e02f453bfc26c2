"""Many queries are shared with a second process."""

import os
import signal
import subprocess
import sys
import time

import pytest

from compatcheck.lookup.parallel.query_queue import QueryQueue

pytestmark = pytest.mark.skipif(
    not hasattr(os, "sched_getaffinity") or len(os.sched_getaffinity(0)) < 2, reason="needs two cores"
)

NAMES = [f"name{number}" for number in range(200)]
# Python runs this at start-up. The parent's first module waits for the worker's, so that each gets one library.
SPY = """
import os, sys, time
mode, note = os.environ["MODE"], os.path.join(os.path.dirname(__file__), "worker")
is_worker = any("parallel.worker" in word for word in sys.orig_argv)


def watch(event, arguments):
    if event != "compile" or b"name1 = 1" not in (arguments[0] or b""):
        return
    if is_worker:
        os.symlink(str(os.getpid()), note)
        if mode == "dies at work":
            os._exit(9)
        if mode == "hangs":
            time.sleep(600)
    deadline = time.monotonic() + 120
    while not os.path.islink(note) and time.monotonic() < deadline:
        time.sleep(0.02)


if mode == "one core":
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
elif mode != "dies at once":
    sys.addaudithook(watch)
elif is_worker:
    os._exit(9)
"""


@pytest.fixture(params=[0, 200_000], ids=["after parsing", "while workers parse"])
def busy(project, request):
    for library in ("kit", "web"):
        project.publish(f"{library}==1.0", {f"{library}.py": "".join(f"{name} = 1\n" for name in NAMES[1:])})
        imports = "".join(f"from {library} import {name}\n" for name in NAMES)
        project.write({f"use_{library}.py": imports + "#" * request.param})
    return project.write({"requirements.txt": "kit==1.0\nweb==1.0"})


def spied(project, mode):
    """The variables for a run, and the link to the worker's process id, which it makes once it reads a library."""
    folder = project.scratch / mode
    folder.mkdir()
    (folder / "sitecustomize.py").write_text(SPY)
    return {"PYTHONPATH": str(folder), "MODE": mode}, folder / "worker"


def is_running(process):
    try:
        with open(f"/proc/{process}/stat") as status:
            return status.read().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def test_the_result_is_the_same_with_a_worker_without_one_and_when_it_dies(busy):
    reports = set()
    for mode, has_worked in {"as usual": True, "one core": False, "dies at once": False, "dies at work": True}.items():
        variables, worker = spied(busy, mode)
        run = busy.check("--cache-dir", worker.parent / "cache", env=variables)
        assert run.places == ["use_kit.py:1 missing-import", "use_web.py:1 missing-import"]
        assert worker.is_symlink() == has_worked
        reports.add(run.stdout)
    assert len(reports) == 1


@pytest.mark.parametrize(("ending", "code"), [(signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)])
def test_no_worker_outlives_the_run(busy, ending, code):
    variables, worker = spied(busy, "hangs")
    command = [sys.executable, "-m", "compatcheck", "check", "--index-url", busy.index.url, "--cache-dir", busy.cache]
    with subprocess.Popen(command, cwd=busy.root, env=busy.environment(**variables), stderr=subprocess.PIPE) as run:
        while not worker.is_symlink():
            assert run.poll() is None
            time.sleep(0.05)
        run.send_signal(ending)
        assert b"Traceback" not in run.communicate(timeout=120)[1]
    assert run.returncode == code
    deadline = time.monotonic() + 120
    while is_running(worker.readlink()):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_library_is_left_to_the_process_that_reads_it_but_for_the_most_used():
    query_queue = QueryQueue()
    query_queue.add({"kit:a": "kit", "kit:b": "kit", "kit:c": "kit", "web": "web"})
    assert query_queue.take_for_worker() == ("web",)
    query_queue.read_by_worker.update({"web", "kit", "zip", "log"})
    query_queue.add({"web": "web", "web:a": "web", "zip": "zip", "log": "log", "new": "new"})
    query_queue.seal({"log"})
    assert list(iter(query_queue.take_for_parent, None)) == [("kit:a", "kit:b", "kit:c"), ("new",), ("log",)]
    assert list(iter(query_queue.take_for_worker, None)) == [("web:a",), ("zip",)]


def test_a_library_with_a_module_named_after_the_most_used_is_left_to_the_parent():
    query_queue = QueryQueue()
    query_queue.add({"kit:a": "kit", "kit:b": "kit", "formats.kit:load": "formats", "web": "web"})
    query_queue.seal(set())
    assert list(iter(query_queue.take_for_worker, None)) == [("web",)]
