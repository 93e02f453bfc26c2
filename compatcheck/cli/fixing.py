"""`check --fix` and `check --diff`."""

import sys

from compatcheck.cli.invocation import Invocation
from compatcheck.cli.streams import emit, is_terminal, say, wants_color
from compatcheck.fixes.apply import FixPlan, plan_fixes, write_fixes
from compatcheck.model.findings import Result
from compatcheck.report.diff import for_terminal
from compatcheck.report.plain import counted, without_credentials
from compatcheck.report.view import View


def show_fixes(run: Invocation, result: Result) -> None:
    plan, output_file = _plan(run, result), run.preferences.output_file
    diff = without_credentials(plan.diff())
    # Anywhere else the diff stays exact, for `git apply`.
    if not output_file and (is_terminal(sys.stdout) or wants_color(run.preferences.color)):
        diff = for_terminal(diff, run.view())
    emit(diff, output_file)
    _announce(plan, "Would fix", run.view())


def make_fixes(run: Invocation, result: Result) -> bool:
    """Edit the project, and say whether anything changed."""
    plan = _plan(run, result)
    write_fixes(run.settings.root, plan)
    _announce(plan, "Fixed", run.view())
    return bool(plan.edits)


def _plan(run: Invocation, result: Result) -> FixPlan:
    return plan_fixes(run.settings.root, run.view().shown(result.findings), unsafe=run.preferences.unsafe_fixes)


def _announce(plan: FixPlan, verb: str, view: View) -> None:
    for edit in plan.edits:
        rules = ", ".join(sorted({finding.rule for finding in edit.mended}))
        say(f"{verb} {view.path(edit.path)}, for {counted(len(edit.mended), 'finding')} ({rules}).")
    places: dict[str, list[str]] = {}
    for finding, reason in plan.refused:
        places.setdefault(reason, []).append(view.place(finding.place))
    for reason, (first, *others) in places.items():
        also = f" and {counted(len(others), 'other place')}" if others else ""
        say(f"Left {first}{also} alone: {reason}")
    if not plan.edits and not plan.refused:
        say("No finding has an edit on offer.")
