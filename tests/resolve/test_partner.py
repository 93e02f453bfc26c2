"""Many queries are shared with a second process."""

import os
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(
    not hasattr(os, "sched_getaffinity") or len(os.sched_getaffinity(0)) < 2, reason="needs two cores"
)

COUNT = 200
# Python runs this at start-up. It notes each partner, and can take away the parent's second core or the partner's life.
SPY = """
import os, sys
is_partner = any("resolve.partner" in word for word in sys.orig_argv)
if is_partner:
    open(os.path.join(os.path.dirname(__file__), "partner-started"), "w").close()
if os.environ["MODE"] == "one core":
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
if os.environ["MODE"] == "partner dies" and is_partner:
    os._exit(9)
"""


def check_in(project, mode):
    """The report, and whether a partner was started."""
    spy = Path(project.scratch, mode)
    spy.mkdir()
    (spy / "sitecustomize.py").write_text(SPY)
    run = project.check("--cache-dir", spy / "cache", env={"PYTHONPATH": str(spy), "MODE": mode})
    return run, (spy / "partner-started").exists()


def test_the_result_is_the_same_with_a_partner_without_one_and_when_it_dies(project):
    names = [f"name{number}" for number in range(COUNT)]
    for library in ("kit", "web"):
        project.publish(f"{library}==1.0", {f"{library}.py": "".join(f"{name} = 1\n" for name in names[1:])})
        project.write({f"use_{library}.py": "".join(f"from {library} import {name}\n" for name in names)})
    project.write({"requirements.txt": "kit==1.0\nweb==1.0"})
    runs = [check_in(project, mode) for mode in ("as usual", "one core", "partner dies")]
    assert [started for _, started in runs] == [True, False, True]
    assert runs[0][0].places == ["use_kit.py:1 missing-import", "use_web.py:1 missing-import"]
    assert len({run.stdout for run, _ in runs}) == 1
