"""`compatcheck upgrade`."""

import click

from compatcheck.cli.invocation import Invocation, invocation
from compatcheck.cli.options import GroupedCommand, flag, grouped, project_options
from compatcheck.cli.progress import progress_bar
from compatcheck.cli.streams import say
from compatcheck.model.upgrades import UpgradePlan
from compatcheck.pins.markers import holds
from compatcheck.report import upgrades
from compatcheck.review.pin_edits import move_pins
from compatcheck.review.upgrade import UpgradePlanner
from compatcheck.runner import OpenProject
from compatcheck.settings import values

_RENDERERS = {"text": upgrades.render_text, "markdown": upgrades.render_markdown, "json": upgrades.render_json}
_OPTIONS = [
    click.Argument(["wanted"], nargs=-1, metavar="[REQUIREMENT]..."),
    *grouped(
        "Upgrading",
        flag("--write", "Move exact pins to the safe versions. Locks are never edited."),
        flag("--all", "Show notes too, and every place of a folded entry."),
    ),
    *project_options(list(_RENDERERS)),
]


@click.command("upgrade", cls=GroupedCommand, params=_OPTIONS)
def command(wanted: tuple[str, ...], write: bool | None, **options: object) -> None:
    """Find the newest safe release of each library.

    Shows what newer releases would break, and which features they would bring to life. With no REQUIREMENT, it covers
    every imported library. For example: compatcheck upgrade 'kit<3'
    """
    run = invocation(options, list(_RENDERERS), is_review=True)
    try:
        requirements = [values.requirement(text, values.Base(".", run.settings.root)) for text in wanted]
    except values.BadValueError as error:
        raise click.UsageError(str(error)) from None
    with OpenProject(run.settings) as project, progress_bar() as progress:
        planner = UpgradePlanner(project, run.settings, progress)
        plan = planner.plan(requirements)
        versions = planner.safe_together(_safe_versions(plan)) if write else {}
    run.deliver(_RENDERERS[run.preferences.format](plan, run.view()))
    if write:
        _write(run, planner, plan, versions)


def _safe_versions(plan: UpgradePlan) -> dict[str, str]:
    return {upgrade.distribution: upgrade.safe for upgrade in plan.upgrades if upgrade.safe != upgrade.current}


def _write(run: Invocation, planner: UpgradePlanner, plan: UpgradePlan, versions: dict[str, str]) -> None:
    view, pins = run.view(), [pin for inputs in planner.targets for pin in inputs.declarations.pins]
    checked = [pin for pin in pins if any(holds(pin.marker, inputs.target) for inputs in planner.targets)]
    edits = move_pins(run.settings.root, pins, versions, checked)
    for pin, version in edits.moved:
        say(f"Moved {pin.name}{pin.specifier} to {version} at {view.place(pin.place)}.")
    for name in sorted(_safe_versions(plan).keys() - versions.keys()):
        say(f"Left {name} alone: its safe version is not safe together with the others. Run `upgrade` again.")
    for place, reason in edits.left:
        say(f"Left {view.place(place)} alone: {reason}.")
    for path, refresh in edits.locks:
        say(f"To refresh {view.path(path)}, run in its folder: {refresh}")
    if not edits.moved:
        say("No pin was moved.")
