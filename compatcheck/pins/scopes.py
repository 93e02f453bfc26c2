"""Projects, subtrees and scripts: which declarations govern which files."""

import os
from collections.abc import Iterator, Sequence

from compatcheck.pins.declaration_files import DeclarationFiles
from compatcheck.pins.documents import UnreadableFileError, read_document
from compatcheck.pins.formats.table import SCRIPT_HEADER, FormatKind, format_of
from compatcheck.pins.layout import FolderFiles, parent_of, scripts_with_headers, survey
from compatcheck.pins.model import LIMIT_KINDS, DeclarationScope
from compatcheck.pins.parsed_file import ParsedFile
from compatcheck.pins.scope_builder import ScopeBuilder
from compatcheck.support.errors import CompatcheckError

_GOVERNING = (FormatKind.MAIN, FormatKind.LOCK, FormatKind.SIDE, FormatKind.ENVIRONMENT)


def found_scopes(tree: DeclarationFiles, files: Sequence[str]) -> Iterator[DeclarationScope]:
    """The scopes of the declarations in the tree, the root's first."""
    builders: dict[str, ScopeBuilder] = {}
    for path, folder in survey(files).items():
        if folder[FormatKind.MANIFEST] or path == ".":
            tree.show(tree.manifest(path))
        if _is_project(tree, path, folder):
            builders[path] = _project(tree, path, folder, builders)
        elif any(folder[kind] for kind in _GOVERNING):
            builders[path] = _subtree(tree, path, folder, _nearest(builders, path))
        for name in folder[FormatKind.COMMANDS]:
            builder = builders.get(path) or _nearest(builders, path)
            builder.add_commands(tree.show(tree.file(name, tree.manifest(builder.project), builder.project)), name)
    for path, builder in builders.items():
        yield builder.scope(path)
    for path in scripts_with_headers(tree.root, files):
        if script := _script(tree, path, _nearest(builders, path), files):
            yield script.scope(path)


def given_scopes(tree: DeclarationFiles, files: Sequence[str], paths: Sequence[str]) -> Iterator[DeclarationScope]:
    """The files at `paths` govern the whole tree. Manifests only say where each project's own modules are."""
    blank = tree.new_file(".", ".")
    parsed_files = [tree.show(_given(tree, blank.relative(path), blank)) for path in paths]
    for path, folder in survey(files).items():
        if _is_project(tree, path, folder):
            builder = ScopeBuilder(path, tree.linked_manifest)
            builder.add_own(tree.manifest(path))
            for parsed in parsed_files:
                builder.add_main(parsed)
            yield builder.scope(path)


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


def _project(tree: DeclarationFiles, path: str, folder: FolderFiles, above: dict[str, ScopeBuilder]) -> ScopeBuilder:
    manifest = tree.manifest(path)
    builder = ScopeBuilder(path, tree.linked_manifest)
    builder.add_own(manifest)
    projects = (other for other_path, other in above.items() if other.project == other_path)
    workspace = next((other for other in projects if path in tree.manifest(other.project).workspace_members), None)
    if workspace is not None:
        # The members of a workspace share its lock, its constraints and its indexes.
        builder.main.add(pin for pins in workspace.main.pins.values() for pin in pins if pin.kind in LIMIT_KINDS)
        builder.indexes = workspace.indexes
        builder.own |= workspace.own
    for member in manifest.workspace_members:
        builder.add_own(tree.linked_manifest(member))
    builder.add_main(manifest)
    _add_files(tree, builder, path, folder)
    return builder


def _subtree(tree: DeclarationFiles, path: str, folder: FolderFiles, parent: ScopeBuilder) -> ScopeBuilder:
    builder = ScopeBuilder(parent.project, tree.linked_manifest)
    builder.own |= parent.own
    builder.import_roots += [*parent.import_roots, path]
    if not folder[FormatKind.MAIN] and len(folder[FormatKind.SIDE]) == 1:
        folder[FormatKind.MAIN].append(folder[FormatKind.SIDE].pop())
    _add_files(tree, builder, path, folder)
    builder.inherit(parent)
    return builder


def _add_files(tree: DeclarationFiles, builder: ScopeBuilder, path: str, folder: FolderFiles) -> None:
    manifest = tree.manifest(builder.project)
    parsed_files = {name: tree.file(name, manifest, path) for kind in _GOVERNING for name in folder[kind]}
    constraint_files = manifest.constraint_files.union(*(parsed.constraint_files for parsed in parsed_files.values()))
    for name in folder[FormatKind.MAIN] + folder[FormatKind.LOCK]:
        builder.add_main(tree.show(parsed_files[name]))
    for name in folder[FormatKind.CONSTRAINTS]:
        if name not in constraint_files:
            builder.add_main(tree.show(tree.file(name, manifest, path)))
    # A conda environment is one more way to install, unless it is the only one.
    stands_alone = not any(map(builder.main.requires, builder.main.pins))
    for name in (environments := folder[FormatKind.ENVIRONMENT]):
        if stands_alone and (len(environments) == 1 or os.path.basename(name).startswith("environment.")):
            builder.add_main(tree.show(parsed_files[name]))
        else:
            builder.add_side(tree.show(parsed_files[name]), name)
    for name in folder[FormatKind.SIDE]:
        if name not in constraint_files:
            builder.add_side(tree.show(parsed_files[name]), name)


def _script(tree: DeclarationFiles, path: str, around: ScopeBuilder, files: Sequence[str]) -> ScopeBuilder | None:
    """A script runs in an environment of its own, so it inherits no pin."""
    header = tree.show(tree.new_file(parent_of(path), around.project))
    SCRIPT_HEADER.read(header, path)
    if not header.is_manifest:
        return None
    builder = ScopeBuilder(around.project, tree.linked_manifest, import_roots=list(around.import_roots))
    builder.own |= around.own
    builder.indexes = around.indexes
    builder.add_main(header)
    if f"{path}.lock" in files:
        builder.add_main(tree.show(tree.file(f"{path}.lock", header, header.folder)))
    return builder
