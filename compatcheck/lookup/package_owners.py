"""Which of the wheels that share a top-level name holds which package under it."""

import itertools
from collections.abc import Sequence

from compatcheck.lookup.tables import PackageOwners
from compatcheck.model.wheel import Wheel
from compatcheck.surface.modules.namespaces import has_code

MODULE_SUFFIXES = (".py", ".pyc", ".so", ".pyd")


def claims_of(package: str, wheels: Sequence[Wheel]) -> PackageOwners:
    """The outermost regular packages and modules at or under `package`. Holders keep the order of `wheels`."""
    folder = package.replace(".", "/")
    holdings = [(wheel, files) for wheel in wheels if (files := _modules_under(folder, wheel))]
    regular = [(wheel, files) for wheel, files in holdings if _head(folder, files)]
    holders = PackageOwners({package: tuple(wheel.release.name for wheel, _ in regular)} if regular else {})
    if regular and (len(holdings) == 1 or _are_conflicting_builds(folder, regular)):
        return holders
    # A namespace, or a package that other distributions plug into: each child goes to its own holders.
    packages = dict(holders.packages) if len(regular) == 1 else {}
    children = {path[len(folder) + 1 :].split("/")[0].split(".")[0] for _, files in holdings for path in files}
    for child in sorted(children - {"__init__"}):
        if child.isidentifier():
            packages |= claims_of(f"{package}.{child}", [wheel for wheel, _ in holdings]).packages
    if len(regular) == 1:
        packages = {name: held for name, held in packages.items() if name == package or held != packages[package]}
    return PackageOwners(packages or holders.packages)


def _modules_under(folder: str, wheel: Wheel) -> set[str]:
    prefixes = (f"{folder}/", f"{folder}.")
    return {path for path in wheel.sizes if path.startswith(prefixes) and path.endswith(MODULE_SUFFIXES)}


def _head(folder: str, files: set[str]) -> str | None:
    """The file that makes `folder` a regular package or a module."""
    heads = (path for path in files if path.startswith((f"{folder}/__init__.", f"{folder}.")))
    return min((path for path in heads if "/" not in path[len(folder) + 1 :]), key=len, default=None)


def _are_conflicting_builds(folder: str, regular: Sequence[tuple[Wheel, set[str]]]) -> bool:
    """Builds of one package overwrite each other's code; the parts of a namespace share only an empty marker."""
    for (wheel, files), (_, others) in itertools.combinations(regular, 2):
        shared = files & others
        if any(not path.endswith("/__init__.py") for path in shared):
            return True
        if has_code(wheel, folder.replace("/", ".")):
            return True
    return False
