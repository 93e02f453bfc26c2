import dataclasses
import pickle
import re
import subprocess
import sys
from pathlib import Path

import pytest

import compatcheck
from tests.support.history import publish_kit
from tests.support.wheels import build_wheel

PAGE = Path(__file__).parents[2] / "docs" / "writing-a-rule.md"
RULE = re.search(r"```python team_rules.py\n(.*?)```", PAGE.read_text(), re.DOTALL)[1]


@pytest.fixture
def plug_in(project):
    """The documented rule, installed from its own wheel. Returns its module's file."""
    entry_points = "[compatcheck.rules]\nprivate-api = team_rules:rule\n"
    files = {
        "team_rules.py": RULE,
        "team_rules.md": "# private-api\n\nIt may go in any release.\n",
        "team_rules-1.0.dist-info/entry_points.txt": entry_points,
    }
    wheel = build_wheel("team-rules==1.0", files, project.scratch)
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-index", "--target", project.scratch / "site"]
    project.publish("kit==1.0", {"kit/__init__.py": "", "kit/_core.py": ""})
    project.write({"requirements.txt": "kit==1.0", "app.py": "import kit\nimport kit._core"})
    assert check_with(project).places == []
    subprocess.run([*install, wheel], check=True, env=project.environment())
    return project.scratch / "site" / "team_rules.py"


def check_with(project, *arguments):
    return project.check(*arguments, env={"PYTHONPATH": str(project.scratch / "site")})


def test_an_installed_rule_reports_explains_and_can_be_ignored(project, plug_in):
    run = check_with(project)
    assert (run.places, run.said) == (["app.py:2 private-api"], "`kit._core` is private to kit")
    assert "any release" in project.command("explain", "private-api", env={"PYTHONPATH": str(plug_in.parent)}).stdout
    assert check_with(project, "--ignore", "private-api").places == []


def test_an_edit_of_a_rule_reaches_the_cached_result(project, plug_in):
    check_with(project)
    plug_in.write_text(RULE.replace("is private to", "belongs to"))
    assert check_with(project).said == "`kit._core` belongs to kit"


@pytest.mark.parametrize("fault", [("evidence.uses()", "1 / 0"), ("from compatcheck", "from nowhere")])
def test_a_rule_that_fails_is_named(project, plug_in, fault):
    plug_in.write_text(RULE.replace(*fault))
    run = check_with(project)
    assert run.code == 2
    assert "private-api" in run.stderr


def test_check_returns_the_result_and_prints_nothing(project, capfd):
    publish_kit(project, "1.0")
    project.write({"app.py": "from kit import launch, start"})
    options = {"no_index": True, "find_links": [str(project.wheels)], "cache_dir": str(project.cache)}
    result = compatcheck.check(project.root, with_=["kit==1.0"], **options)
    assert [(str(f.place), f.rule, f.severity) for f in result.findings] == [("app.py:1", "missing-import", "error")]
    assert (result.summary.present, result.summary.absent) == (1, 1)
    assert capfd.readouterr() == ("", "")


HOST = """
import gc, logging, os, signal, sys, threading, warnings
import compatcheck

check = compatcheck.check


def state():
    loggers = [(log.level, list(log.handlers)) for log in map(logging.getLogger, ("", "compatcheck"))]
    signals = [signal.getsignal(number) for number in signal.Signals], signal.pthread_sigmask(signal.SIG_BLOCK, [])
    collector = gc.isenabled(), gc.get_threshold(), gc.get_freeze_count() > 0
    process = sys.getrecursionlimit(), threading.stack_size(), threading.active_count(), os.getcwd(), dict(os.environ)
    return loggers, signals, collector, process, list(warnings.filters)


gc.freeze()
before = state()
# Not even for a moment, since the host's other threads would notice.
for module, names in [(os, "fork"), (gc, "disable freeze unfreeze set_threshold"), (sys, "setrecursionlimit")]:
    for name in names.split():
        setattr(module, name, None)
signal.signal = warnings.catch_warnings = None
result = check(sys.argv[1], index_url=sys.argv[2], cache_dir=sys.argv[3])
assert state() == before
try:
    os.wait()
except ChildProcessError:
    print(len(result.findings), "findings, and no child is left")
"""


def test_check_leaves_its_host_process_as_it_found_it(project):
    publish_kit(project)
    project.write({"requirements.txt": "kit==1.0"})
    project.write({f"app_{n}.py": f"from kit import launch\n{'#' * 100_000}{n}" for n in range(3)})  # so, workers
    command = [sys.executable, "-W", "error", "-c", HOST, project.root, project.index.url, project.cache]
    done = subprocess.run(command, env=project.environment(), capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("3 findings, and no child is left\n", "")


def test_check_logs_to_the_hosts_logger_and_raises_its_errors_there(project, caplog):
    publish_kit(project, "1.0")
    project.write({"requirements.txt": "kit==1.0", "app.py": "import kit"})
    options = {"no_index": True, "find_links": [str(project.wheels)], "cache_dir": str(project.cache)}
    with caplog.at_level("DEBUG", "compatcheck"):
        compatcheck.check(project.root, **options)
    assert "pin: kit==1.0 at requirements.txt:1 wins in ." in caplog.messages
    with pytest.raises(compatcheck.CompatcheckError, match="no-such-rule"):
        compatcheck.check(project.root, select=["no-such-rule"], **options)


def test_check_refuses_an_unknown_option(project):
    with pytest.raises(compatcheck.CompatcheckError, match="python-version"):
        compatcheck.check(project.root, python_verison="3.11")


def test_every_exported_name_loads_and_no_other_does():
    assert [name for name in compatcheck.__all__ if getattr(compatcheck, name).__name__ != name] == []
    assert not hasattr(compatcheck, "HandlerSummary")


def test_a_public_record_behaves_as_a_frozen_dataclass():
    place = compatcheck.Place("app.py", line=3)
    assert dataclasses.asdict(place) == {"path": "app.py", "line": 3, "column": 1, "end_column": None, "cell": None}
    assert {dataclasses.replace(place, line=4)} == {compatcheck.Place("app.py", 4)}
    assert pickle.loads(pickle.dumps(place)) == place
    with pytest.raises(dataclasses.FrozenInstanceError):
        place.line = 4


@pytest.mark.parametrize(
    ("values", "named", "cause"),
    [
        (["app.py"], {}, "'line'"),
        (["app.py", 1], {"row": 1}, "row"),
        (["app.py", 1], {"line": 1}, "line"),
        (["app.py", *range(5)], {}, "positional arguments"),
    ],
)
def test_a_public_record_refuses_wrong_arguments(values, named, cause):
    with pytest.raises(TypeError, match=cause):
        compatcheck.Place(*values, **named)
