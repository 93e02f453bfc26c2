"""All that a check depends on besides its sources, read cheaply enough to do on every run."""

import dataclasses
import os
from typing import TYPE_CHECKING

from compatcheck import codec
from compatcheck.code_keys import files_key, installation_key
from compatcheck.pins.declarations import read_declarations
from compatcheck.pins.model import Declarations
from compatcheck.pins.python_version import choose_target
from compatcheck.records import record
from compatcheck.resolve.requests import wheel_sources
from compatcheck.settings.model import Settings
from compatcheck.settings.names import BASELINE_FILE, SNAPSHOT_FILE
from compatcheck.target import Target
from compatcheck.wheels.config import index_config
from compatcheck.wheels.platforms import platform_target

if TYPE_CHECKING:
    from compatcheck.resolve.snapshot import Snapshot


@record
class Inputs:
    settings: Settings
    files: list[str]
    target: Target
    declarations: Declarations
    snapshot: "Snapshot | None"

    def key(self) -> str:
        """The same for two runs only if they give the same result from the same sources and index pages."""
        settings, declarations = self.settings, self.declarations
        indexes = [index_config(settings, scope.indexes).key for scope in declarations.scopes]
        committed = files_key(os.path.join(settings.root, name) for name in (BASELINE_FILE, SNAPSHOT_FILE))
        project = (settings, self.files, self.target, declarations, committed)
        return codec.digest(project, indexes, wheel_sources(declarations.pins), installation_key())


def read_inputs(settings: Settings, files: list[str], *, replacing_snapshot: bool = False) -> Inputs:
    snapshot = _snapshot(settings.root, replacing_snapshot)
    wanted = settings
    if snapshot is not None:
        # So that a laptop and CI agree.
        python, platform = settings.python_version or snapshot.python, settings.platform or snapshot.platform
        wanted = dataclasses.replace(settings, python_version=python, platform=platform)
    target = choose_target(wanted, files, platform_target(wanted.platform))
    usable = None if replacing_snapshot or settings.refresh else snapshot
    return Inputs(settings, files, target, read_declarations(settings, files, target), usable)


def _snapshot(root: str, replacing: bool) -> "Snapshot | None":
    if not os.path.lexists(os.path.join(root, SNAPSHOT_FILE)):
        return None
    from compatcheck.resolve.snapshot import DamagedSnapshotError, read_snapshot

    try:
        return read_snapshot(root)
    except DamagedSnapshotError:
        if replacing:
            return None
        raise
