"""`compatcheck pins`."""

import click

from compatcheck.cli.invocation import invocation
from compatcheck.cli.options import GroupedCommand, project_options
from compatcheck.report.pins import render_json, render_text
from compatcheck.runner import OpenProject

_FORMATS = ("text", "json")


@click.command("pins", cls=GroupedCommand, params=project_options(_FORMATS))
def command(**options: object) -> None:
    """List every declaration, and which one wins.

    Each has its file and line. Needs no network.
    """
    run = invocation(options, _FORMATS)
    render = render_json if run.preferences.format == "json" else render_text
    with OpenProject(run.settings) as project:
        run.deliver(render(project.inputs(run.settings)[0].declarations, run.view()))
