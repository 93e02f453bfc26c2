"""The packages of the repository's other projects, which are the project's own and no library."""

import posixpath
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace
from packaging.utils import canonicalize_name

from compatcheck.pins.model import DeclarationScope
from compatcheck.pins.parsed_file import ParsedFile
from compatcheck.pins.versions import is_exact

_NOT_PACKAGES = {"benchmarks", "doc", "docs", "example", "examples", "scripts", "test", "testing", "tests", "tools"}
# A project under one of these is a copy or a fixture, so it never stands in for a declared library.
_NOT_PROJECTS = {"3rdparty", "external", "fixtures", "third_party", "thirdparty", "vendor", "vendored", *_NOT_PACKAGES}


class SiblingPackage(NamedTuple):
    name: str
    folder: str  # the one that holds it
    distribution: str


def sibling_packages(
    projects: dict[str, tuple[ParsedFile, DeclarationScope]], files: Sequence[str]
) -> list[SiblingPackage]:
    """`projects` maps each project's folder, parents first, to its manifest and its scope."""
    distributions = {
        root: manifest.name or ""
        for path, (manifest, scope) in projects.items()
        for root in scope.import_roots
        if manifest.is_manifest and (path == "." or f"{root}/".startswith(f"{path}/"))
    }
    found = set()
    for path in files if len(projects) > 1 else ():
        parts = path.removesuffix(".py").split("/") if path.endswith(".py") else []
        for depth, name in enumerate(parts):
            distribution = distributions.get(root := "/".join(parts[:depth]) or ".")
            if distribution is None or name in _NOT_PACKAGES:
                continue
            # A plain module or a namespace counts only if the project is named after it: most are scripts and data.
            if parts[depth + 1 :] == ["__init__"] or f"{distribution}-".startswith(f"{canonicalize_name(name)}-"):
                found.add(SiblingPackage(name, root, distribution))
    return sorted(found)


def with_siblings(scope: DeclarationScope, packages: Sequence[SiblingPackage]) -> DeclarationScope:
    """A published release that the scope pins exactly is still checked as a library."""
    declared = {requirement.name for requirement in scope.requirements}
    pinned = {requirement.name for requirement in scope.requirements if is_exact(requirement.decided_by)}

    def is_own(package: SiblingPackage) -> bool:
        is_copy = not _NOT_PROJECTS.isdisjoint(package.folder.split("/"))
        names_another = canonicalize_name(package.name) in declared - {package.distribution}
        return not names_another and package.distribution not in (declared if is_copy else pinned)

    others = [package for package in packages if package.folder not in scope.import_roots]
    # Of two packages with one name, the nearer is the likelier.
    others.sort(key=lambda package: -len(posixpath.commonpath([package.folder, scope.path])))
    return replace(
        scope,
        sibling_packages=tuple((package.name, package.folder) for package in others if is_own(package)),
        sibling_distributions=tuple(sorted({package.distribution for package in others})),
    )
