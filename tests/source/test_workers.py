"""Worker processes give the same answer as one process, whatever happens to them."""

import os
import shutil
import signal
import subprocess
import sys
import time

import pytest

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2, reason="needs forked workers"
)

FILES = 12
BULK = f"'{'x' * 50_000}'\n"
# Python imports this at start-up. It acts when a worker opens a certain file to read it.
HOOK = """
import os, signal, sys, time

main = int(os.environ.setdefault("MAIN_PROCESS", str(os.getpid())))


def watch(event, arguments):
    if event == "open" and os.getpid() != main and str(arguments[0]).endswith("app_3.py"):
        {action}


{setup}
sys.addaudithook(watch)
"""
DIE = "os.kill(os.getpid(), signal.SIGKILL)"


@pytest.fixture
def large(pinned):
    return pinned.write({f"app_{n}.py": f"from kit import name_{n}  # missing-import\n{BULK}" for n in range(FILES)})


def hooked(project, action="pass", setup=""):
    folder = project.scratch / "hook"
    folder.mkdir(exist_ok=True)
    (folder / "sitecustomize.py").write_text(HOOK.format(action=action, setup=setup))
    return {"PYTHONPATH": str(folder)}


def test_serial_parallel_and_warm_runs_are_alike(large):
    parallel = large.assert_as_marked().stdout
    assert large.check().stdout == parallel
    shutil.rmtree(large.cache)
    one_core = "os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])"
    assert large.check(env=hooked(large, DIE, one_core)).stdout == parallel


def test_workers_that_are_no_forks_give_the_same(large):
    forked = large.check().stdout
    shutil.rmtree(large.cache)
    mark = large.scratch / "spawned"
    as_on_macos = "import sysconfig, urllib.request; sysconfig.get_config_vars(); sys.platform = 'darwin'"
    environment = hooked(
        large, f"'parse_files' in sys.orig_argv[2] and os.makedirs({str(mark)!r}, exist_ok=True)", as_on_macos
    )
    assert large.check("--platform", "linux", env=environment).stdout == forked
    assert mark.exists()


def test_the_work_of_a_dead_worker_is_done_again(large):
    mark = str(large.scratch / "died")
    run = large.check(env=hooked(large, f"if not os.path.exists({mark!r}): os.mkdir({mark!r}); {DIE}"))
    assert os.path.exists(mark)
    assert run.places == sorted(f"app_{n}.py:1 missing-import" for n in range(FILES))


def test_a_file_that_kills_every_worker_is_named_and_not_remembered(large):
    places = large.check(env=hooked(large, DIE)).places
    assert "app_3.py:1 unreadable-file" in places
    assert len(places) == FILES
    large.assert_as_marked()


@pytest.mark.parametrize(("ending", "code"), [(signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)])
def test_no_worker_outlives_the_run(large, ending, code):
    note = large.scratch / "worker"
    environment = large.environment(**hooked(large, f"os.symlink(str(os.getpid()), {str(note)!r}); time.sleep(600)"))
    options = ["--index-url", large.index.url, "--cache-dir", str(large.cache)]
    command = [sys.executable, "-m", "compatcheck", "check", *options]
    with subprocess.Popen(command, cwd=large.root, env=environment, stderr=subprocess.PIPE, text=True) as run:
        while not note.is_symlink():
            assert run.poll() is None
            time.sleep(0.05)
        run.send_signal(ending)
        # The pipe closes only when every process that inherited it has ended.
        errors = run.communicate(timeout=120)[1]
    assert run.returncode == code
    assert "Traceback" not in errors
