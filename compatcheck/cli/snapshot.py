"""`compatcheck snapshot`."""

import json
import os
from dataclasses import replace

import click

from compatcheck.analysis import LinkedSources, link_sources, open_session, resolve_uses
from compatcheck.cache.store import Store
from compatcheck.cli.invocation import invocation
from compatcheck.cli.options import GroupedCommand, project_options
from compatcheck.cli.progress import progress_bar
from compatcheck.inputs import Inputs
from compatcheck.lookup.result_store import Entries
from compatcheck.lookup.snapshot.layout import snapshot_text
from compatcheck.lookup.snapshot.recorder import SnapshotRecorder
from compatcheck.report.decisions import log_pins
from compatcheck.report.json_objects import document
from compatcheck.report.plain import printable
from compatcheck.runner import OpenProject
from compatcheck.settings.names import SNAPSHOT_FILE
from compatcheck.source.reading import Reading
from compatcheck.support.atomic import write_within
from compatcheck.support.errors import CompatcheckError
from compatcheck.support.paths import relative_path
from compatcheck.support.progress import Progress
from compatcheck.verdicts.lookups import Lookups

_FORMATS = ("text", "json")


@click.command(
    "snapshot",
    cls=GroupedCommand,
    params=[click.Argument(["paths"], nargs=-1, metavar="[PATH]"), *project_options(_FORMATS)],
)
def command(paths: tuple[str, ...], **options: object) -> None:
    """Write a file to commit, for checks with no network.

    With it, `check --offline` needs neither network nor cache.
    It always covers the whole project: the one here, or the one that holds PATH.
    """
    # A project that sets `offline` for its checks must still be able to refresh what they rely on.
    run = invocation({**options, "offline": bool(options["offline"])}, _FORMATS, paths)
    settings = replace(run.settings, paths=())
    with OpenProject(settings) as project, progress_bar() as progress:
        reading = project.start_reading()
        targets = project.inputs(settings, replacing_snapshot=True)
        for inputs in targets:
            log_pins(inputs.target, inputs.declarations)
        entries = {inputs.target: _entries(inputs, reading, project.store, progress) for inputs in targets}
        write_within(settings.root, SNAPSHOT_FILE, snapshot_text(entries).encode())
    path = relative_path(os.path.join(settings.root, SNAPSHOT_FILE))
    if run.preferences.format == "json":
        run.deliver(document(path=json.dumps(path)))
    else:
        run.deliver(f"Wrote {printable(path)}. Commit it.\n")


def _entries(inputs: Inputs, reading: Reading, store: Store, progress: Progress) -> Entries:
    """Every answer that the check for one Python needs, and summaries for later questions."""
    with open_session(inputs, store, progress) as session:
        codebase, recorder = link_sources(inputs, reading, session, progress).codebase, SnapshotRecorder(session)
        resolve_uses(inputs, LinkedSources(codebase, Lookups(inputs.declarations, inputs.settings, recorder)), session)
        entries = recorder.entries(progress)
    if not session.is_complete:
        raise CompatcheckError(f"no snapshot was written: {'; '.join([*session.notices, *recorder.notices])}")
    return entries
