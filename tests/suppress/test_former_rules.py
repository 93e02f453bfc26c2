"""What a team accepted stays accepted when the same fault is reported under another rule."""

import json

import pytest

SWALLOWED = """\
import kit

def work():
    try:
        kit.start(retries=2){comment}
    except Exception:
        pass
"""
# As the first release wrote it.
ENTRY = {
    "path": "app.py",
    "rule": "bad-call",
    "scope": "work",
    "api": "kit.start",
    "fingerprint": "0101271346dc19fb6fed",
}


@pytest.fixture
def swallowing(project):
    project.publish("kit==1.0", {"kit/__init__.py": "def start(retries=0): ...\n"})
    project.publish("kit==2.0", {"kit/__init__.py": "def start(): ...\n"})
    project.write({"requirements.txt": "kit>=1.0\n", "app.py": SWALLOWED.format(comment="")})
    assert project.check().places == ["app.py:5 dead-guard"]
    return project


def with_baseline(project):
    return project.write({".compatcheck-baseline.json": json.dumps({"schema": 1, "findings": [ENTRY]})})


def test_a_baseline_entry_of_the_former_rule_still_accepts_the_fault(swallowing):
    run = with_baseline(swallowing).check()
    assert (run.code, run.json["summary"]["accepted"], run.noted("unused-ignore")) == (0, 1, [])


def test_one_entry_never_accepts_two_faults(swallowing):
    swallowing.write({"app.py": SWALLOWED.format(comment="") + "    kit.start(retries=3)\n"})
    run = with_baseline(swallowing).check()
    assert run.places == ["app.py:5 dead-guard"]


def test_a_comment_with_the_former_rule_still_accepts_the_fault(swallowing):
    run = swallowing.write({"app.py": SWALLOWED.format(comment="  # compatcheck: ignore[bad-call]")}).check()
    assert (run.code, run.noted("unused-ignore")) == (0, [])
