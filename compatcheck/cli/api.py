"""`compatcheck api`."""

import click

from compatcheck.cli.invocation import invocation
from compatcheck.cli.options import project_options
from compatcheck.cli.progress import progress_bar
from compatcheck.report.history import render_json, render_text
from compatcheck.settings import values

_FORMATS = ("text", "json")
_ARGUMENTS = [click.Argument(["requirement"]), click.Argument(["dotted_name"], metavar="DOTTED.NAME")]


@click.command("api", params=[*_ARGUMENTS, *project_options(_FORMATS)])
def command(requirement: str, dotted_name: str, **options: object) -> None:
    """Show which releases have an API.

    For example: compatcheck api 'kit>=1' kit.layers.Dense
    """
    from compatcheck import pipeline

    run = invocation(options, _FORMATS)
    base = values.Base(".", run.settings.root)
    try:
        requirement, dotted_name = values.requirement(requirement, base), values.import_name(dotted_name, base)
    except values.BadValueError as error:
        raise click.UsageError(str(error)) from None
    with progress_bar() as progress:
        spans = pipeline.api_history(run.settings, requirement, dotted_name, progress)
    render = render_json if run.preferences.format == "json" else render_text
    run.deliver(render(dotted_name, spans, run.view()))
