"""`compatcheck pins`."""

import click

from compatcheck.cli.invocation import invocation
from compatcheck.cli.options import project_options
from compatcheck.report.pins import render_json, render_text

_FORMATS = ("text", "json")


@click.command("pins", params=project_options(_FORMATS))
def command(**options: object) -> None:
    """List every declaration, and which one wins.

    Each has its file and line. Needs no network.
    """
    from compatcheck import pipeline

    run = invocation(options, _FORMATS)
    render = render_json if run.preferences.format == "json" else render_text
    run.deliver(render(pipeline.declarations(run.settings), run.view()))
