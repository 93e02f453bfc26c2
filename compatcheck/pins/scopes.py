"""Projects, subtrees and scripts: which declarations govern which files."""

import os
from collections.abc import Iterator, Sequence

from compatcheck.pins.declaration_files import DeclarationFiles
from compatcheck.pins.documents import UnreadableFileError, read_document
from compatcheck.pins.environments import Environment
from compatcheck.pins.layout import MANIFESTS, Folder, parent_of, scripts_with_headers, survey
from compatcheck.pins.model import LIMIT_KINDS, DeclarationScope
from compatcheck.pins.parsed_file import ParsedFile
from compatcheck.pins.readers import read_script
from compatcheck.support.errors import CompatcheckError


def found_scopes(catalogue: DeclarationFiles, files: Sequence[str]) -> Iterator[DeclarationScope]:
    """The scopes of the declarations in the tree, the root's first."""
    environments: dict[str, Environment] = {}
    for path, folder in survey(files).items():
        if folder.has_manifest or path == ".":
            catalogue.show(catalogue.manifest(path))
        if _is_project(catalogue, path, folder):
            environments[path] = _project(catalogue, path, folder, environments)
        elif folder.main or folder.side or folder.conda or folder.locks:
            environments[path] = _subtree(catalogue, path, folder, _nearest(environments, path))
    for path, environment in environments.items():
        yield environment.scope(path)
    for path in scripts_with_headers(catalogue.root, files):
        if script := _script(catalogue, path, _nearest(environments, path), files):
            yield script.scope(path)


def given_scopes(
    catalogue: DeclarationFiles, files: Sequence[str], requirements: Sequence[str]
) -> Iterator[DeclarationScope]:
    """The `requirements` files govern the whole tree. Manifests only say where each project's own modules are."""
    blank = catalogue.new_sheet(".", ".")
    sheets = [catalogue.show(_given(catalogue, blank.relative(path), blank)) for path in requirements]
    for path, folder in survey(files).items():
        if _is_project(catalogue, path, folder):
            environment = Environment(path, catalogue.linked_manifest)
            environment.add_own(catalogue.manifest(path))
            for sheet in sheets:
                environment.add_main(sheet)
            yield environment.scope(path)


def _given(catalogue: DeclarationFiles, path: str, blank: ParsedFile) -> ParsedFile:
    try:
        read_document(catalogue.root, path)
    except UnreadableFileError as error:
        raise CompatcheckError(f"the requirements file {path} can't be read: {error}") from error
    if os.path.basename(path) in MANIFESTS:
        return catalogue.linked_manifest(parent_of(path))
    return catalogue.file(path, blank, ".")


def _is_project(catalogue: DeclarationFiles, path: str, folder: Folder) -> bool:
    return path == "." or (folder.has_manifest and catalogue.manifest(path).is_manifest)


def _nearest(environments: dict[str, Environment], path: str) -> Environment:
    while (path := parent_of(path)) not in environments:
        pass
    return environments[path]


def _project(catalogue: DeclarationFiles, path: str, folder: Folder, above: dict[str, Environment]) -> Environment:
    manifest = catalogue.manifest(path)
    environment = Environment(path, catalogue.linked_manifest)
    environment.add_own(manifest)
    projects = (other for other_path, other in above.items() if other.project == other_path)
    workspace = next((other for other in projects if path in catalogue.manifest(other.project).workspace_members), None)
    if workspace is not None:
        # The members of a workspace share its lock, its constraints and its indexes.
        environment.main.add(pin for pins in workspace.main.pins.values() for pin in pins if pin.kind in LIMIT_KINDS)
        environment.indexes = workspace.indexes
        environment.own |= workspace.own
    for member in manifest.workspace_members:
        environment.add_own(catalogue.linked_manifest(member))
    environment.add_main(manifest)
    _add_files(catalogue, environment, path, folder)
    return environment


def _subtree(catalogue: DeclarationFiles, path: str, folder: Folder, parent: Environment) -> Environment:
    environment = Environment(parent.project, catalogue.linked_manifest)
    environment.own |= parent.own
    environment.import_roots += [*parent.import_roots, path]
    if not folder.main and len(folder.side) == 1:
        folder.main.append(folder.side.pop())
    _add_files(catalogue, environment, path, folder)
    environment.inherit(parent)
    return environment


def _add_files(catalogue: DeclarationFiles, environment: Environment, path: str, folder: Folder) -> None:
    manifest = catalogue.manifest(environment.project)
    sheets = {
        name: catalogue.file(name, manifest, path) for name in folder.main + folder.locks + folder.side + folder.conda
    }
    constraint_files = manifest.constraint_files.union(*(sheet.constraint_files for sheet in sheets.values()))
    for name in folder.main + folder.locks:
        environment.add_main(catalogue.show(sheets[name]))
    for name in folder.constraints:
        if name not in constraint_files:
            environment.add_main(catalogue.show(catalogue.constraints(name, path, environment.project)))
    # A conda environment is one more way to install, unless it is the only one.
    stands_alone = not any(map(environment.main.requires, environment.main.pins))
    for name in folder.conda:
        if stands_alone and (len(folder.conda) == 1 or os.path.basename(name).startswith("environment.")):
            environment.add_main(catalogue.show(sheets[name]))
        else:
            environment.add_side(catalogue.show(sheets[name]), name)
    for name in folder.side:
        if name not in constraint_files:
            environment.add_side(catalogue.show(sheets[name]), name)


def _script(catalogue: DeclarationFiles, path: str, around: Environment, files: Sequence[str]) -> Environment | None:
    """A script runs in an environment of its own, so it inherits no pin."""
    header = catalogue.show(catalogue.new_sheet(parent_of(path), around.project))
    if not read_script(header, path):
        return None
    environment = Environment(around.project, catalogue.linked_manifest, import_roots=list(around.import_roots))
    environment.own |= around.own
    environment.indexes = around.indexes
    environment.add_main(header)
    if f"{path}.lock" in files:
        environment.add_main(catalogue.show(catalogue.file(f"{path}.lock", header, header.folder)))
    return environment
