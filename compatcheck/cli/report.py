"""`compatcheck report`."""

import click

from compatcheck.cli.check import checked
from compatcheck.cli.invocation import invocation
from compatcheck.cli.options import GroupedCommand, project_options
from compatcheck.report import features
from compatcheck.report.html import page
from compatcheck.settings.keys import REPORT_FORMATS

_RENDERERS = {
    "text": features.render_text,
    "markdown": features.render_markdown,
    "html": page.render,
    "json": features.render_json,
}


@click.command(
    "report",
    cls=GroupedCommand,
    params=[click.Argument(["paths"], nargs=-1, metavar="[PATH]..."), *project_options(REPORT_FORMATS)],
)
def command(paths: tuple[str, ...], **options: object) -> None:
    """Map the optional features: live, dead or unverified.

    Each has its option, guard, API and pin. Exits with 0 whatever the map shows.
    """
    run = invocation(options, REPORT_FORMATS, paths)
    run.deliver(_RENDERERS[run.preferences.format](checked(run.settings), run.view()))
