"""However a run ends, the exit code is true and there is no traceback."""

import contextlib
import os
import pty
import re
import signal
import subprocess
import sys
import time

import pytest

from compatcheck import runner
from compatcheck.cli.main import main
from compatcheck.cli.progress import bar_line
from tests.support.magic import with_dead_guard

needs_full_device = pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")


def start(project, *options, **streams):
    command = [sys.executable, "-P", "-m", "compatcheck", "check", "--index-url", project.index.url, *options]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams}
    # Python would keep bytecode that a full disk cut short.
    environment = project.environment(TERM="xterm", PYTHONDONTWRITEBYTECODE="1")
    return subprocess.Popen(command, cwd=project.root, env=environment, text=True, **streams)


def test_ctrl_c_during_a_stalled_download(project):
    project.index.stall = True
    # A shell that runs the tests in the background would leave the signal ignored.
    with start(with_dead_guard(project), preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        while not any(".whl" in request for request in project.index.requests):
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        stdout, stderr = process.communicate(timeout=60)
    assert (process.returncode, stdout, stderr.strip()) == (130, "", "compatcheck: interrupted")
    project.index.stall = False
    assert project.check().places == ["app.py:4 dead-guard"]


def test_a_closed_pipe_keeps_the_verdict(project):
    reading, writing = os.pipe()
    os.close(reading)
    with start(with_dead_guard(project), "--exit-zero", stdout=writing) as process:
        os.close(writing)
        assert (process.stderr.read(), process.wait()) == ("", 0)


@needs_full_device
def test_a_full_disk_under_standard_output(project):
    with open("/dev/full", "w") as full, start(with_dead_guard(project), stdout=full) as process:
        assert process.stderr.read() == "compatcheck: error: can't write the report: No space left on device\n"
        assert process.wait() == 2


def test_an_output_file_that_does_not_fit_leaves_the_old_one(project):
    import resource

    with_dead_guard(project).write({"out.txt": "the last report"})
    with start(project) as warming:
        warming.communicate()

    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    with start(project, "--output-file", "out.txt", preexec_fn=fill_the_disk) as process:
        assert "out.txt: File too large" in process.stderr.read()
        assert process.wait() == 2
    assert (project.root / "out.txt").read_text() == "the last report"
    assert sorted(os.listdir(project.root)) == ["app.py", "out.txt", "requirements.txt"]


def test_a_bug_of_ours_is_not_mistaken_for_findings(tmp_path, monkeypatch, capsys):
    def crash(settings, progress):
        raise KeyError("https://me:s3cret@example.test/")

    monkeypatch.setattr(runner, "check", crash)
    monkeypatch.delenv("COMPATCHECK_DEBUG", raising=False)
    assert main(["check", "--exit-zero", str(tmp_path)]) == 2
    stdout, stderr = capsys.readouterr()
    assert (stdout, "a bug in compatcheck" in stderr, "s3cret" in stderr) == ("", True, False)


def test_progress_is_drawn_on_a_terminal_and_then_erased(project):
    project.index.latency = 0.3
    screen, terminal = pty.openpty()
    with start(with_dead_guard(project), stderr=terminal) as process:
        os.close(terminal)
        drawn = b""
        with contextlib.suppress(OSError):  # how a terminal says that its other end has closed
            while piece := os.read(screen, 4096):
                drawn += piece
        os.close(screen)
        assert "dead-guard" in process.stdout.read()
    assert drawn.startswith(b"\r\x1b[K[")
    assert drawn.endswith(b"\r\x1b[K")


def test_the_bar_fills_where_work_is_counted():
    assert bar_line("reading 5/20 files", 0) == "[=====               ] reading 5/20 files"


def test_a_long_run_without_a_terminal_logs_its_progress(project):
    before = "import compatcheck.cli.progress as progress; progress.LOG_SECONDS = {}".format
    project.index.latency = 0.3
    lines = with_dead_guard(project).check(before=before(0.25)).stderr.splitlines()
    assert lines
    assert [line for line in lines if not re.fullmatch(r"compatcheck: \d+ s: \w[ -~]+", line)] == []
