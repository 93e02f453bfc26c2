"""Everything that a check depends on besides its sources."""

import dataclasses
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from compatcheck.cache.keys import files_key, installation_key
from compatcheck.cache.observations import observed
from compatcheck.index.config import index_config
from compatcheck.index.platforms import platform_target
from compatcheck.lookup.requests import wheel_sources
from compatcheck.model.target import Target
from compatcheck.pins.confinement import confined
from compatcheck.pins.declarations import read_declarations
from compatcheck.pins.model import Declarations
from compatcheck.pins.python_version import choose_target
from compatcheck.pins.untrusted import without_own_sources
from compatcheck.settings.loading import unread_settings
from compatcheck.settings.model import Settings
from compatcheck.settings.names import BASELINE_FILE, SNAPSHOT_FILE
from compatcheck.settings.trust import left_out_notices
from compatcheck.support import codec
from compatcheck.support.records import Record
from compatcheck.support.walk import SOURCE_SUFFIXES

if TYPE_CHECKING:
    from compatcheck.lookup.snapshot.file import Snapshot


class Inputs(Record, frozen=True):
    """The inputs of the check for one Python."""

    settings: Settings
    files: list[str]
    target: Target
    declarations: Declarations
    snapshot: "Snapshot | None"
    notices: tuple[str, ...]  # about files that were not read, or were overruled

    def key(self) -> str:
        """The same for two runs only if they give the same result from the same sources and index pages."""
        settings, declarations = self.settings, self.declarations
        indexes = [index_config(settings, scope).key for scope in declarations.scopes]
        committed = files_key(observed(f"{settings.root}/{name}") for name in (BASELINE_FILE, SNAPSHOT_FILE))
        pins = [each.decided_by for scope in declarations.scopes for each in (*scope.requirements, *scope.limits)]
        project = (settings, self.files, self.target, declarations, committed, self.notices)
        return codec.digest(project, indexes, wheel_sources(pins), installation_key())


def read_inputs(
    settings: Settings, files: list[str], untracked: Sequence[str] = (), *, replacing_snapshot: bool = False
) -> list[Inputs]:
    """One for each Python, oldest first. A snapshot supplies the defaults, so that a laptop and CI agree."""
    snapshot = _snapshot(settings.root, replacing_snapshot)
    pythons = settings.python_versions or (snapshot.pythons if snapshot else ())
    ordered = sorted(set(pythons), key=lambda python: [int(part) for part in python.split(".")])
    choices: list[tuple[str, ...]] = [(python,) for python in ordered] or [()]
    targets = [_for_python(settings, files, python, snapshot, replacing_snapshot) for python in choices]
    return [replace(inputs, notices=(*inputs.notices, *_untracked_notice(untracked))) for inputs in targets]


def _untracked_notice(untracked: Sequence[str]) -> tuple[str, ...]:
    sources = [path for path in untracked if path.endswith(SOURCE_SUFFIXES)]
    others = f" and {len(sources) - 1} more" * (len(sources) > 1)
    return (f"not checked, as git doesn't track it: {sources[0]}{others}",) if sources else ()


def _for_python(
    settings: Settings, files: list[str], python: tuple[str, ...], snapshot: "Snapshot | None", replacing_snapshot: bool
) -> Inputs:
    platform = settings.platform or (snapshot.platform if snapshot else None)
    wanted = dataclasses.replace(settings, python_versions=python, platform=platform)
    usable = None if replacing_snapshot or settings.refresh or not snapshot else snapshot.for_python(*python)
    has_several = snapshot is not None and len(snapshot.pythons) > 1
    # A snapshot in format 1 holds one Python for the whole tree, and no library of an install command.
    is_format_1 = usable is not None and usable.is_first_format
    own_pythons = not (settings.python_versions or has_several or is_format_1)
    refusal = "the snapshot's format 1 holds no such library: run `compatcheck snapshot`" if is_format_1 else ""
    with confined(settings) as refused:
        target = choose_target(wanted, files, platform_target(wanted.platform))
        declarations = read_declarations(settings, files, target, own_pythons=own_pythons, commands_refusal=refusal)
        overruled = (
            _overruled_python(settings, files, target, snapshot) if snapshot and not settings.python_versions else ()
        )
    if settings.untrusted:
        scopes = tuple(without_own_sources(scope, settings, refused) for scope in declarations.scopes)
        declarations = replace(declarations, scopes=scopes)
    unread = unread_settings(settings, (scope.project for scope in declarations.scopes))
    left_out = left_out_notices([*settings.left_out, *refused])
    return Inputs(
        settings, files, target, declarations, usable, (*overruled, *unread, *left_out, *declarations.notices)
    )


def _overruled_python(settings: Settings, files: list[str], target: Target, snapshot: "Snapshot") -> tuple[str, ...]:
    named = choose_target(settings, files, target) if ".python-version" in files else target
    if f"3.{named.python[1]}" in {".".join(python.split(".")[:2]) for python in snapshot.pythons}:
        return ()
    return (
        f"the snapshot's Python {', '.join(snapshot.pythons)} was checked, and not the {named.python_version} of "
        f".python-version: to move it, run `compatcheck snapshot --python-version {named.python_version}`",
    )


def _snapshot(root: str, replacing: bool) -> "Snapshot | None":
    if not os.path.lexists(os.path.join(root, SNAPSHOT_FILE)):
        return None
    from compatcheck.lookup.snapshot.file import read_snapshot

    return read_snapshot(root, only_target=replacing)
