"""Projects, subtrees and scripts: which declarations govern which files."""

import os
from collections.abc import Iterator, Sequence

from compatcheck.pins.declaration_files import DeclarationFiles
from compatcheck.pins.documents import UnreadableFileError, read_document
from compatcheck.pins.layout import MANIFESTS, Folder, parent_of, scripts_with_headers, survey
from compatcheck.pins.model import LIMIT_KINDS, DeclarationScope
from compatcheck.pins.parsed_file import ParsedFile
from compatcheck.pins.readers import read_script
from compatcheck.pins.scope_builder import ScopeBuilder
from compatcheck.support.errors import CompatcheckError


def found_scopes(tree: DeclarationFiles, files: Sequence[str]) -> Iterator[DeclarationScope]:
    """The scopes of the declarations in the tree, the root's first."""
    builders: dict[str, ScopeBuilder] = {}
    for path, folder in survey(files).items():
        if folder.has_manifest or path == ".":
            tree.show(tree.manifest(path))
        if _is_project(tree, path, folder):
            builders[path] = _project(tree, path, folder, builders)
        elif folder.main or folder.side or folder.conda or folder.locks:
            builders[path] = _subtree(tree, path, folder, _nearest(builders, path))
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
    if os.path.basename(path) in MANIFESTS:
        return tree.linked_manifest(parent_of(path))
    return tree.file(path, blank, ".")


def _is_project(tree: DeclarationFiles, path: str, folder: Folder) -> bool:
    return path == "." or (folder.has_manifest and tree.manifest(path).is_manifest)


def _nearest(builders: dict[str, ScopeBuilder], path: str) -> ScopeBuilder:
    while (path := parent_of(path)) not in builders:
        pass
    return builders[path]


def _project(tree: DeclarationFiles, path: str, folder: Folder, above: dict[str, ScopeBuilder]) -> ScopeBuilder:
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


def _subtree(tree: DeclarationFiles, path: str, folder: Folder, parent: ScopeBuilder) -> ScopeBuilder:
    builder = ScopeBuilder(parent.project, tree.linked_manifest)
    builder.own |= parent.own
    builder.import_roots += [*parent.import_roots, path]
    if not folder.main and len(folder.side) == 1:
        folder.main.append(folder.side.pop())
    _add_files(tree, builder, path, folder)
    builder.inherit(parent)
    return builder


def _add_files(tree: DeclarationFiles, builder: ScopeBuilder, path: str, folder: Folder) -> None:
    manifest = tree.manifest(builder.project)
    parsed_files = {
        name: tree.file(name, manifest, path) for name in folder.main + folder.locks + folder.side + folder.conda
    }
    constraint_files = manifest.constraint_files.union(*(parsed.constraint_files for parsed in parsed_files.values()))
    for name in folder.main + folder.locks:
        builder.add_main(tree.show(parsed_files[name]))
    for name in folder.constraints:
        if name not in constraint_files:
            builder.add_main(tree.show(tree.constraints(name, path, builder.project)))
    # A conda environment is one more way to install, unless it is the only one.
    stands_alone = not any(map(builder.main.requires, builder.main.pins))
    for name in folder.conda:
        if stands_alone and (len(folder.conda) == 1 or os.path.basename(name).startswith("environment.")):
            builder.add_main(tree.show(parsed_files[name]))
        else:
            builder.add_side(tree.show(parsed_files[name]), name)
    for name in folder.side:
        if name not in constraint_files:
            builder.add_side(tree.show(parsed_files[name]), name)


def _script(tree: DeclarationFiles, path: str, around: ScopeBuilder, files: Sequence[str]) -> ScopeBuilder | None:
    """A script runs in an environment of its own, so it inherits no pin."""
    header = tree.show(tree.new_file(parent_of(path), around.project))
    if not read_script(header, path):
        return None
    builder = ScopeBuilder(around.project, tree.linked_manifest, import_roots=list(around.import_roots))
    builder.own |= around.own
    builder.indexes = around.indexes
    builder.add_main(header)
    if f"{path}.lock" in files:
        builder.add_main(tree.show(tree.file(f"{path}.lock", header, header.folder)))
    return builder
