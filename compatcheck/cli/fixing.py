"""`check --fix` and `check --diff`."""

from compatcheck.cli.invocation import Invocation
from compatcheck.cli.streams import emit, say
from compatcheck.findings import Result
from compatcheck.fixes.apply import FixPlan, plan_fixes, write_fixes
from compatcheck.report.plain import counted


def show_fixes(run: Invocation, result: Result) -> None:
    plan = _plan(run, result)
    emit(plan.diff(), run.preferences.output_file)
    say(f"Would change {counted(len(plan.edits), 'file')}.")


def make_fixes(run: Invocation, result: Result) -> bool:
    """Edit the project, and say whether anything changed."""
    plan = _plan(run, result)
    write_fixes(run.settings.root, plan)
    return bool(plan.edits)


def _plan(run: Invocation, result: Result) -> FixPlan:
    return plan_fixes(run.settings.root, run.view().shown(result.findings), unsafe=run.preferences.unsafe_fixes)
