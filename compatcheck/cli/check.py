"""`compatcheck check`."""

import importlib
import os
from dataclasses import replace

import click
from msgspec import structs

from compatcheck.cli import exit_codes
from compatcheck.cli.invocation import Invocation, invocation
from compatcheck.cli.options import flag, project_options, repeated, single
from compatcheck.cli.progress import progress_bar
from compatcheck.cli.streams import say
from compatcheck.model.findings import Result, Severity
from compatcheck.report.plain import counted
from compatcheck.settings.keys import CHECK_FORMATS, FAIL_LEVELS
from compatcheck.settings.model import Preferences, Settings
from compatcheck.settings.names import BASELINE_FILE
from compatcheck.support.paths import relative_path

_OPTIONS = [
    click.Argument(["paths"], nargs=-1, metavar="[PATH]..."),
    repeated("--select", "RULES", "Report only these rules, parted by commas."),
    repeated("--ignore", "RULES", "Never report these rules."),
    repeated("--ignore-api", "NAMES", "Accept every finding about these APIs. A trailing .* covers what is below."),
    flag("--all", "Show notes too, and every place of a folded entry."),
    single("--fail-on", f"[{'|'.join(FAIL_LEVELS)}]", "The least severity that exits with 1. Default: warning."),
    flag("--strict/--no-strict", "Fail on unverified APIs too."),
    flag("--exit-zero", "Exit with 0 whatever is found."),
    flag("--fix/--no-fix", "Make silent handlers warn, and raise floors that are too low."),
    flag("--unsafe-fixes", "With --fix or --diff, also the edits that may change what works."),
    flag("--diff", "Show the edits of --fix, and change nothing."),
    flag("--write-baseline", f"Accept all that is found now, in {BASELINE_FILE}."),
    *project_options(CHECK_FORMATS),
]


@click.command("check", params=_OPTIONS)
def command(paths: tuple[str, ...], write_baseline: bool | None, **options: object) -> int:
    """Check the project's imports against the wheels that it pins.

    Paths narrow what is reported; pins and flags are still read from the whole project.
    Exits with 0 when clean, 1 on an error or a warning, and 2 when the check could not be done.
    """
    run = invocation(options, CHECK_FORMATS, paths, is_check=True)
    if write_baseline:
        if options["fix"] or options["diff"]:
            raise click.UsageError(
                "--write-baseline can't be used with --fix or --diff: fix first, then accept the rest"
            )
        return _write_baseline(run)
    result = checked(run.settings)
    if run.preferences.diff:
        from compatcheck.cli.fixing import show_fixes

        show_fixes(run, result)
        return exit_code(result, run.preferences)
    if run.preferences.fix:
        from compatcheck.cli.fixing import make_fixes

        if make_fixes(run, result):
            result = checked(replace(run.settings, refresh=False))
    _report(run, result)
    return exit_code(result, run.preferences)


def checked(settings: Settings) -> Result:
    from compatcheck import pipeline

    with progress_bar() as progress:
        return pipeline.check(settings, progress)


def exit_code(result: Result, preferences: Preferences) -> int:
    failing = {Severity.ERROR, Severity(preferences.fail_on)}
    failed = any(finding.severity in failing for finding in result.findings) or (
        preferences.strict and result.unverified
    )
    return exit_codes.FINDINGS if failed and not preferences.exit_zero else exit_codes.CLEAN


def _report(run: Invocation, result: Result) -> None:
    name = run.preferences.format
    renderer = importlib.import_module(f"compatcheck.report.formats.{'json_format' if name == 'json' else name}")
    run.deliver(renderer.render(result, run.view()))
    # A log must still say what was not checked, where the report goes elsewhere or has no room for it.
    if run.preferences.output_file or name in ("sarif", "gitlab"):
        _say_summary(run, result)


def _write_baseline(run: Invocation) -> int:
    from compatcheck import pipeline
    from compatcheck.report.summary import coverage_lines
    from compatcheck.suppress.baseline import write_baseline

    with progress_bar() as progress:
        result = pipeline.unaccepted(run.settings, progress)
    total = write_baseline(run.settings, result.findings, result.unverified)
    path = relative_path(os.path.join(run.settings.root, BASELINE_FILE))
    say(f"Wrote {path}, which accepts {counted(total, 'finding')}. Commit it.")
    say("\n".join(coverage_lines(result.summary, structs.replace(run.view(), color=False))))
    return exit_codes.CLEAN


def _say_summary(run: Invocation, result: Result) -> None:
    from compatcheck.report.summary import summary_lines

    say("\n".join(summary_lines(result, structs.replace(run.view(), color=False))))
