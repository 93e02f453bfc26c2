"""Projects, subtrees and scripts: which declarations govern which files."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from compatcheck.cache.observations import observed
from compatcheck.pins.declaration_files import DeclarationFiles
from compatcheck.pins.documents import UnreadableFileError, read_document
from compatcheck.pins.formats.table import SCRIPT_HEADER, TOX_IN_MANIFEST, FormatKind, format_of
from compatcheck.pins.index_options import IndexOptions
from compatcheck.pins.installers.choice import InstallerEvidence, by_authority, installer_settings
from compatcheck.pins.layout import FolderFiles, parent_of, primary_environment, scripts_with_headers, survey
from compatcheck.pins.model import DeclarationScope, Installer
from compatcheck.pins.parsed_file import ParsedFile
from compatcheck.pins.python_version import folder_target, nearest_allowed
from compatcheck.pins.scope_builder import ScopeBuilder
from compatcheck.pins.workspaces import add_members, enclosing_workspace, join_workspace, resolve_together
from compatcheck.support.errors import CompatcheckError

_GOVERNING = (FormatKind.MAIN, FormatKind.LOCK, FormatKind.SIDE, FormatKind.ENVIRONMENT)


def found_scopes(tree: DeclarationFiles, files: Sequence[str], *, own_pythons: bool) -> Iterator[DeclarationScope]:
    """The scopes of the declarations in the tree, the root's first. With `own_pythons`, each picks its Python."""
    builders: dict[str, ScopeBuilder] = {}
    folders = survey(files)
    for path, folder in folders.items():
        if own_pythons and path != "." and any(folder[kind] for kind in (FormatKind.MANIFEST, *_GOVERNING)):
            tree.targets[path] = folder_target(tree.root, path, folder, tree.target_of(path))
    outside = _workspace_above(tree)
    for path, folder in folders.items():
        if folder[FormatKind.MANIFEST] or path == ".":
            tree.show(tree.manifest(path))
        if _is_project(tree, path, folder):
            builders[path] = _project(tree, path, folder, outside | builders)
        elif any(folder[kind] for kind in _GOVERNING):
            builders[path] = _subtree(tree, path, folder, _nearest(builders, path))
        _add_commands(tree, builders.get(path) or _nearest(builders, path), folder)
    for path, builder in builders.items():
        # Where the root is no project, its workflows and images are there for the projects below it.
        if builder.project != "." and not tree.manifest(".").is_manifest:
            builder.commands += builders["."].commands
        yield _scope(tree, builder, path)
    for path in scripts_with_headers(tree.root, files):
        if script := _script(tree, path, _nearest(builders, path), files, own_pythons):
            yield _scope(tree, script, path)


def given_scopes(tree: DeclarationFiles, files: Sequence[str], paths: Sequence[str]) -> Iterator[DeclarationScope]:
    """The files at `paths` govern the whole tree. Manifests only say where each project's own modules are."""
    blank = tree.new_file(".", ".")
    parsed_files = [tree.show(_given(tree, blank.relative(path), blank)) for path in paths]
    for path, folder in survey(files).items():
        if _is_project(tree, path, folder):
            builder = _builder(tree, path, path)
            builder.installer.tool_options = _uv_table(tree.manifest(path))
            builder.add_own(tree.manifest(path))
            for parsed in parsed_files:
                builder.add_main(parsed)
            yield _scope(tree, builder, path)


def _given(tree: DeclarationFiles, path: str, blank: ParsedFile) -> ParsedFile:
    try:
        read_document(tree.root, path)
    except UnreadableFileError as error:
        raise CompatcheckError(f"the requirements file {path} can't be read: {error}") from error
    if (found := format_of(path)) and found[0].kind is FormatKind.MANIFEST:
        return tree.linked_manifest(parent_of(path))
    return tree.file(path, blank, ".")


def _is_project(tree: DeclarationFiles, path: str, folder: FolderFiles) -> bool:
    return path == "." or (bool(folder[FormatKind.MANIFEST]) and tree.manifest(path).is_manifest)


def _nearest(builders: dict[str, ScopeBuilder], path: str) -> ScopeBuilder:
    while (path := parent_of(path)) not in builders:
        pass
    return builders[path]


def _builder(tree: DeclarationFiles, project: str, folder: str) -> ScopeBuilder:
    return ScopeBuilder(
        project, tree.linked_manifest, InstallerEvidence(folder), commands_refusal=tree.commands_refusal
    )


def _scope(tree: DeclarationFiles, builder: ScopeBuilder, path: str) -> DeclarationScope:
    settings = installer_settings(builder.installer, lambda: tree.new_file(builder.installer.folder, builder.project))
    for parsed in settings.files:
        tree.show(parsed)
    scope, python = builder.scope(path, settings, tree.target_of(path)), tree.target_of(path).python
    return scope if python == tree.target_of(".").python else replace(scope, python=python)


def _workspace_above(tree: DeclarationFiles) -> dict[str, ScopeBuilder]:
    """A member that is checked by itself still has its workspace's lock, settings and members."""
    if (path := enclosing_workspace(tree)) is None:
        return {}
    locks = [lock for lock in [f"{path}/uv.lock"] if os.path.isfile(observed(os.path.join(tree.root, lock)))]
    return {path: _project(tree, path, defaultdict(list, {FormatKind.LOCK: locks}), {})}


def _project(tree: DeclarationFiles, path: str, folder: FolderFiles, above: dict[str, ScopeBuilder]) -> ScopeBuilder:
    manifest, builder = tree.manifest(path), _builder(tree, path, path)
    builder.add_own(manifest)
    projects = [other for other_path, other in above.items() if other.project == other_path]
    workspace = next((other for other in projects if path in tree.manifest(other.project).workspace_members), None)
    builder.own |= workspace.own if workspace else {}
    add_members(tree, builder, manifest)
    builder.add_main(manifest)
    _add_files(tree, builder, path, folder)
    resolve_together(tree, builder, manifest)
    if workspace is not None:
        join_workspace(builder, workspace)
    elif path != "." and not builder.installer.tool_options:
        # uv looks for its settings in the folders above.
        builder.installer.tool_options = _uv_table(tree.manifest(_nearest(above, path).project))
    return builder


def _uv_table(manifest: ParsedFile) -> dict[Installer, list[IndexOptions]]:
    return {installer: options for installer, options in manifest.tool_options.items() if installer is Installer.UV}


def _subtree(tree: DeclarationFiles, path: str, folder: FolderFiles, parent: ScopeBuilder) -> ScopeBuilder:
    builder = _builder(tree, parent.project, path)
    builder.own |= parent.own
    builder.import_roots += [*parent.import_roots, path]
    if not folder[FormatKind.MAIN] and len(folder[FormatKind.SIDE]) == 1:
        folder[FormatKind.MAIN].append(folder[FormatKind.SIDE].pop())
    _add_files(tree, builder, path, folder)
    builder.inherit(parent)
    return builder


def _add_files(tree: DeclarationFiles, builder: ScopeBuilder, path: str, folder: FolderFiles) -> None:
    manifest = tree.manifest(builder.project)
    builder.installer.add_locks(folder[FormatKind.LOCK])
    parsed_files = {name: tree.file(name, manifest, path) for kind in _GOVERNING for name in folder[kind]}
    constraint_files = manifest.constraint_files.union(*(parsed.constraint_files for parsed in parsed_files.values()))
    for name in folder[FormatKind.MAIN]:
        builder.add_main(tree.show(parsed_files[name]))
    for name in by_authority(folder[FormatKind.LOCK]):
        builder.add_lock(tree.show(parsed_files[name]))
    for name in folder[FormatKind.CONSTRAINTS]:
        if name not in constraint_files:
            builder.add_main(tree.show(tree.file(name, manifest, path)))
    # A conda environment is one more way to install, unless it is the only one.
    stands_alone = not any(map(builder.main.requires, builder.main.pins))
    for name in folder[FormatKind.ENVIRONMENT]:
        is_primary, parsed = name == primary_environment(folder), tree.show(parsed_files[name])
        if is_primary and stands_alone:
            builder.add_main(parsed)
        else:
            builder.add_side(parsed, name)
            if is_primary:
                builder.add_conda_limits(parsed)
    for name in folder[FormatKind.SIDE]:
        if name not in constraint_files:
            builder.add_side(tree.show(parsed_files[name]), name)


def _add_commands(tree: DeclarationFiles, builder: ScopeBuilder, folder: FolderFiles) -> None:
    for name in folder[FormatKind.COMMANDS]:
        builder.add_commands(tree.show(tree.file(name, tree.manifest(builder.project), builder.project)), name)
    for name in (name for name in folder[FormatKind.MANIFEST] if name.endswith("pyproject.toml")):
        TOX_IN_MANIFEST.read(parsed := tree.show(tree.new_file(builder.project, builder.project)), name)
        builder.add_commands(parsed, name)


def _script(
    tree: DeclarationFiles, path: str, around: ScopeBuilder, files: Sequence[str], own_python: bool
) -> ScopeBuilder | None:
    """A script runs in an environment of its own, so it inherits no pin."""
    header = tree.show(tree.new_file(parent_of(path), around.project))
    SCRIPT_HEADER.read(header, path)
    if not header.is_manifest:
        return None
    if own_python:
        header.target = tree.targets[path] = nearest_allowed(header.target, header.requires_python or "")
    builder = _builder(tree, around.project, around.installer.folder)
    builder.import_roots += around.import_roots
    builder.own |= around.own
    builder.add_main(header)
    builder.installer.around_script(around.installer)
    if f"{path}.lock" in files:
        lock = tree.show(tree.file(f"{path}.lock", header, header.folder))
        lock.target, builder.installer.locked_by = header.target, Installer.UV
        builder.add_main(lock)
    return builder
