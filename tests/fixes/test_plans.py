"""A file can't be made to change in the middle of a command, so these go through the planner itself."""

import pytest

from compatcheck import Finding, FloorFix, HandlerFix, Place, Severity
from compatcheck.fixes.apply import plan_fixes, write_fixes

SILENT = "try:\n    import kit\nexcept ImportError:\n    pass\n"
AT_HANDLER = Finding(
    "silent-fallback", Severity.WARNING, Place("app.py", 3), "", handler_fix=HandlerFix("kit", "kit", None, False)
)


def floor_finding(version, safe=True):
    fix = FloorFix("kit", Place("requirements.txt", 1), "1.0", version, safe)
    return Finding("range-gap", Severity.ERROR, Place("app.py", 1), "", floor_fix=fix)


def test_a_file_that_changed_after_the_plan_is_not_overwritten(tmp_path):
    (tmp_path / "app.py").write_text(SILENT)
    plan = plan_fixes(str(tmp_path), [AT_HANDLER], unsafe=False)
    (tmp_path / "app.py").write_text(SILENT + "mine = 1\n")
    assert write_fixes(str(tmp_path), plan).failures[0].startswith("app.py changed")
    assert (tmp_path / "app.py").read_text() == SILENT + "mine = 1\n"


def test_a_handler_that_moved_after_the_check_is_refused(tmp_path):
    (tmp_path / "app.py").write_text("\n\n\n" + SILENT)
    plan = plan_fixes(str(tmp_path), [AT_HANDLER], unsafe=False)
    assert (plan.edits, [reason for _, reason in plan.refused]) == ((), ["the handler is no longer on that line"])


@pytest.mark.parametrize(("unsafe", "line", "refused"), [(False, b"kit>=1.10\n", 1), (True, b"kit>=2.0\n", 0)])
def test_the_highest_floor_that_is_allowed_wins(tmp_path, unsafe, line, refused):
    (tmp_path / "requirements.txt").write_text("kit>=1.0\n")
    findings = [floor_finding("1.9"), floor_finding("1.10"), floor_finding("2.0", safe=False)]
    plan = plan_fixes(str(tmp_path), findings, unsafe=unsafe)
    assert ([edit.new for edit in plan.edits], len(plan.refused)) == ([line], refused)
