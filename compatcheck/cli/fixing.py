"""`check --fix` and `check --diff`."""

import sys
from collections.abc import Iterator

from compatcheck.cli.invocation import Invocation
from compatcheck.cli.streams import emit, is_terminal, say, wants_color
from compatcheck.fixes.apply import FixPlan, plan_fixes, write_fixes
from compatcheck.fixes.locks import stale_locks
from compatcheck.model.findings import Result
from compatcheck.report.diff import for_terminal
from compatcheck.report.plain import counted, printable, without_credentials
from compatcheck.report.view import View
from compatcheck.support.errors import CompatcheckError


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
    done = write_fixes(run.settings.root, _plan(run, result))
    _announce(done, "Fixed", run.view())
    if done.failures:
        raise CompatcheckError("\n".join(map(printable, done.failures)))
    return bool(done.edits)


def _plan(run: Invocation, result: Result) -> FixPlan:
    return plan_fixes(run.settings.root, run.view().shown(result.findings), unsafe=run.preferences.unsafe_fixes)


def _announce(plan: FixPlan, verb: str, view: View) -> None:
    for line in _outcomes(plan, verb, view):
        say(printable(line))  # a file's name may hold a line break


def _outcomes(plan: FixPlan, verb: str, view: View) -> Iterator[str]:
    for edit in plan.edits:
        rules = ", ".join(sorted({finding.rule for finding in edit.fixed}))
        yield f"{verb} {view.path(edit.path)}, for {counted(len(edit.fixed), 'finding')} ({rules})."
    raised = (edit.path for edit in plan.edits if any(finding.floor_fix for finding in edit.fixed))
    for lock, command in dict.fromkeys(found for path in raised for found in stale_locks(plan.root, path)):
        yield f"A raised floor leaves {view.path(lock)} out of date: run `{command}` in its folder."
    places: dict[str, list[str]] = {}
    for finding, reason in plan.refused:
        places.setdefault(reason, []).append(view.place(finding.place))
    for reason, (first, *others) in places.items():
        also = f" and {counted(len(others), 'other place')}" if others else ""
        yield f"Left {first}{also} alone: {reason}"
    if not (plan.edits or plan.refused or plan.failures):
        yield "No finding has an edit on offer."
