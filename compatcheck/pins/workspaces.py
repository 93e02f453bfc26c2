"""uv's workspaces, whose members share one lock and one set of settings."""

import os

from msgspec.structs import replace

from compatcheck.cache.observations import observed
from compatcheck.pins.declaration_files import DeclarationFiles
from compatcheck.pins.installers.uv import apply_sources
from compatcheck.pins.model import LIMIT_KINDS, PinKind
from compatcheck.pins.parsed_file import ParsedFile
from compatcheck.pins.scope_builder import ScopeBuilder
from compatcheck.settings.root import repository_root
from compatcheck.support.paths import is_within


def enclosing_workspace(tree: DeclarationFiles) -> str | None:
    """The folder above the root whose workspace has the root as a member."""
    if not os.path.isfile(observed(os.path.join(tree.root, "pyproject.toml"))):
        return None
    top, folder = repository_root(tree.root), tree.root
    while folder != top and folder != (folder := os.path.dirname(folder)) and is_within(folder, top or folder):
        above = tree.manifest(".").relative(folder)
        if os.path.isfile(observed(os.path.join(folder, "pyproject.toml"))):
            # As in uv, the nearest manifest above decides.
            return above if "." in tree.linked_manifest(above).workspace_members else None
    return None


def add_members(tree: DeclarationFiles, workspace: ScopeBuilder, manifest: ParsedFile) -> None:
    """Members are read from the tree, and get the workspace's sources for the names that they have none for."""
    for member in map(tree.linked_manifest, manifest.workspace_members):
        apply_sources(member, {name: each for name, each in manifest.sources.items() if name not in member.sources})
        workspace.add_own(member)


def resolve_together(tree: DeclarationFiles, workspace: ScopeBuilder, manifest: ParsedFile) -> None:
    """Without a lock, what one member requires still limits the versions of all."""
    if manifest.workspace_members and not workspace.installer.locked_by:
        for member in (manifest, *map(tree.linked_manifest, manifest.workspace_members)):
            required = (pin for pin in member.pins if pin.kind is PinKind.REQUIRED and pin.specifier)
            workspace.add_limits(member, [replace(pin, kind=PinKind.CONSTRAINT) for pin in required])


def join_workspace(member: ScopeBuilder, workspace: ScopeBuilder) -> None:
    """Call it last. uv ignores a member's own settings, apart from the indexes that its sources name."""
    member.main.add(pin for pins in workspace.main.pins.values() for pin in pins if pin.kind in LIMIT_KINDS)
    member.overrides = list(workspace.overrides)
    member.installer = workspace.installer.for_member(member.installer)
