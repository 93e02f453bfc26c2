"""`check --write-baseline`."""

import os

from msgspec import structs

from compatcheck import runner
from compatcheck.cli.invocation import Invocation
from compatcheck.cli.progress import progress_bar
from compatcheck.cli.streams import say
from compatcheck.report.plain import counted
from compatcheck.report.summary import coverage_lines
from compatcheck.settings.names import BASELINE_FILE
from compatcheck.support.paths import relative_path
from compatcheck.suppress.baseline import write_baseline


def accept_all(run: Invocation) -> None:
    with progress_bar() as progress:
        result = runner.check(run.settings, progress, baseline=False)
    total = write_baseline(run.settings, result.findings, result.unverified)
    path = relative_path(os.path.join(run.settings.root, BASELINE_FILE))
    say(f"Wrote {path}, which accepts {counted(total, 'finding')}. Commit it.")
    say("\n".join(coverage_lines(result.summary, structs.replace(run.view(), color=False))))
