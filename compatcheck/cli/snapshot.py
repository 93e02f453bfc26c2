"""`compatcheck snapshot`."""

import json
import os
from dataclasses import replace

import click

from compatcheck.cli.invocation import invocation
from compatcheck.cli.options import project_options
from compatcheck.cli.progress import progress_bar
from compatcheck.report.formats.json_format import document
from compatcheck.report.plain import printable
from compatcheck.support.paths import relative_path

_FORMATS = ("text", "json")


@click.command("snapshot", params=[click.Argument(["paths"], nargs=-1, metavar="[PATH]"), *project_options(_FORMATS)])
def command(paths: tuple[str, ...], **options: object) -> None:
    """Write a file to commit, for checks with no network.

    With it, `check --offline` needs neither network nor cache.
    It always covers the whole project: the one here, or the one that holds PATH.
    """
    from compatcheck import pipeline

    # A project that sets `offline` for its checks must still be able to refresh what they rely on.
    run = invocation({**options, "offline": bool(options["offline"])}, _FORMATS, paths)
    with progress_bar() as progress:
        written = pipeline.write_snapshot(replace(run.settings, paths=()), progress)
    path = relative_path(os.path.join(run.settings.root, written))
    if run.preferences.format == "json":
        run.deliver(document(path=json.dumps(path)))
    else:
        run.deliver(f"Wrote {printable(path)}. Commit it.\n")
