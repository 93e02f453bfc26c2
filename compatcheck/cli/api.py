"""`compatcheck api`."""

import click

from compatcheck.analysis import open_session
from compatcheck.cli.invocation import invocation
from compatcheck.cli.options import GroupedCommand, project_options
from compatcheck.cli.progress import progress_bar
from compatcheck.lookup.releases.api_history import spans_of
from compatcheck.report.history import render_json, render_text
from compatcheck.runner import OpenProject
from compatcheck.settings import values

_FORMATS = ("text", "json")
_ARGUMENTS = [click.Argument(["requirement"]), click.Argument(["dotted_name"], metavar="DOTTED.NAME")]


@click.command("api", cls=GroupedCommand, params=[*_ARGUMENTS, *project_options(_FORMATS)])
def command(requirement: str, dotted_name: str, **options: object) -> None:
    """Show which releases have an API.

    For example: compatcheck api 'kit>=1' kit.layers.Dense
    """
    run = invocation(options, _FORMATS)
    base = values.Base(".", run.settings.root)
    try:
        requirement, dotted_name = values.requirement(requirement, base), values.import_name(dotted_name, base)
    except values.BadValueError as error:
        raise click.UsageError(str(error)) from None
    with OpenProject(run.settings) as project, progress_bar() as progress:
        inputs = project.inputs(run.settings)[0]
        with open_session(inputs, project.store, progress) as session:
            spans = spans_of(requirement, dotted_name, inputs.declarations.scopes[0], run.settings, session)
    render = render_json if run.preferences.format == "json" else render_text
    run.deliver(render(dotted_name, spans, run.view()))
