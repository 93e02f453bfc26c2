"""`compatcheck check`."""

from dataclasses import replace

import click
from msgspec import structs

from compatcheck import runner
from compatcheck.cli import exit_codes
from compatcheck.cli.invocation import Invocation, invocation
from compatcheck.cli.options import GroupedCommand, flag, grouped, project_options, repeated, single
from compatcheck.cli.progress import progress_bar
from compatcheck.cli.streams import say
from compatcheck.model.findings import Result, Severity
from compatcheck.report.summary import summary_lines
from compatcheck.settings.keys import CHECK_FORMATS, FAIL_LEVELS
from compatcheck.settings.model import Preferences, Settings
from compatcheck.settings.names import BASELINE_FILE

_OPTIONS = [
    click.Argument(["paths"], nargs=-1, metavar="[PATH]..."),
    *grouped(
        "What to report",
        single("--since", "REVISION", "Report only what is new since the merge base of this revision and HEAD."),
        repeated("--select", "RULES", "Report only these rules, separated by commas."),
        repeated("--ignore", "RULES", "Never report these rules."),
        repeated("--ignore-api", "NAMES", "Accept every finding about these APIs. A trailing .* covers what is below."),
        flag("--all", "Show notes too, and every place of a folded entry."),
    ),
    *grouped(
        "When to fail",
        single("--fail-on", f"[{'|'.join(FAIL_LEVELS)}]", "The lowest severity that exits with 1. Default: warning."),
        flag("--strict/--no-strict", "Fail on unverified APIs too."),
        flag("--exit-zero", "Exit with 0 whatever is found."),
    ),
    *grouped(
        "Fixing and accepting findings",
        flag("--fix/--no-fix", "Make silent handlers warn, and raise floors that are too low."),
        flag("--unsafe-fixes", "With --fix or --diff, also the edits that may change what works."),
        flag("--diff", "Show the edits of --fix, and change nothing."),
        flag("--write-baseline", f"Accept every current finding, in {BASELINE_FILE}."),
    ),
    *project_options(CHECK_FORMATS),
]


@click.command("check", cls=GroupedCommand, params=_OPTIONS)
def command(paths: tuple[str, ...], since: str | None, write_baseline: bool | None, **options: object) -> int:
    """Check the project's imports against the wheels that it pins.

    Paths narrow what is reported; pins and flags are still read from the whole project.
    Exits with 0 when clean, 1 on an error or a warning, and 2 when the check could not be done.
    """
    run = invocation(options, CHECK_FORMATS, paths, is_check=True, is_review=since is not None)
    if write_baseline:
        if since is not None:
            raise click.UsageError("--write-baseline can't be used with --since: a baseline holds every finding")
        if options["fix"] or options["diff"]:
            raise click.UsageError(
                "--write-baseline can't be used with --fix or --diff: fix first, then accept the rest"
            )
        from compatcheck.cli.baseline import accept_all

        accept_all(run)
        return exit_codes.CLEAN
    result = checked(run.settings, since)
    if run.preferences.diff or run.preferences.fix:
        from compatcheck.cli.fixing import make_fixes, show_fixes

        if run.preferences.diff:
            show_fixes(run, result)
            return exit_code(result, run.preferences)
        if make_fixes(run, result):
            result = checked(replace(run.settings, refresh=False), since)
    _report(run, result)
    return exit_code(result, run.preferences)


def checked(settings: Settings, since: str | None = None) -> Result:
    with progress_bar() as progress:
        if since is None:
            return runner.check(settings, progress)
        from compatcheck.review.since import check_since

        return check_since(settings, since, progress)


def exit_code(result: Result, preferences: Preferences) -> int:
    failing = {Severity.ERROR, Severity(preferences.fail_on)}
    failed = any(finding.severity in failing for finding in result.findings) or (
        preferences.strict and result.unverified
    )
    return exit_codes.FINDINGS if failed and not preferences.exit_zero else exit_codes.CLEAN


def _report(run: Invocation, result: Result) -> None:
    run.deliver(run.output_format.render(result, run.view()))
    # A log must still say what was not checked when the report goes elsewhere or has no summary.
    if run.preferences.output_file or not run.output_format.has_summary:
        say("\n".join(summary_lines(result, structs.replace(run.view(), color=False))))
