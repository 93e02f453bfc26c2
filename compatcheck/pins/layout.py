"""Which files declare dependencies, and for which folder, told from their names."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg")
SCRIPT_HEADER_WINDOW = 4096

_LOCK = re.compile(r"(?:uv|poetry|pdm|Pipfile)\.lock|pylock\.(?:[^.]+\.)?toml")
_CONDA = re.compile(r"(?:.*[-_.])?(?:environment|conda)(?:[-_.].*)?\.ya?ml|env\.ya?ml")
REQUIREMENTS_ENDINGS = (".txt", ".in", ".pip", ".lock")
_ENDINGS = (*REQUIREMENTS_ENDINGS, *MANIFESTS, ".toml", ".yml", ".yaml", "Pipfile")
_MAIN_STEMS = ("base", "common", "main", "prod")


@dataclass
class Folder:
    """The paths of the declaration files that govern one folder."""

    has_manifest: bool = False  # by name: it may turn out to hold only settings
    main: list[str] = field(default_factory=list)
    side: list[str] = field(default_factory=list)
    conda: list[str] = field(default_factory=list)
    locks: list[str] = field(default_factory=list)
    constraints: list[str] = field(default_factory=list)


def survey(files: Sequence[str]) -> dict[str, Folder]:
    """Each folder with declarations, parents first. The root is always there."""
    folders: dict[str, Folder] = defaultdict(Folder, {".": Folder()})
    for path in files:
        if path.endswith(_ENDINGS) and "{{" not in path:  # a template's files are not filled in yet
            _sort_into(folders, path)
    return dict(sorted(folders.items(), key=lambda item: (item[0] != ".", item[0].split("/"))))


def is_lock(path: str) -> bool:
    return bool(_LOCK.fullmatch(os.path.basename(path)))


def is_main_file(path: str, folder: str) -> bool:
    """Whether a requirements file with this path would be among the main ones of `folder`."""
    return path in survey([path]).get(folder, Folder()).main


def parent_of(path: str) -> str:
    return path.rpartition("/")[0] or "."


def scripts_with_headers(root: str, files: Sequence[str]) -> list[str]:
    """Modules of a package are passed over: scripts lie outside, and this look is paid for on every run."""
    packages = {path[: -len("/__init__.py")] for path in files if path.endswith("/__init__.py")}
    loose = (path for path in files if path.endswith(".py") and path.rpartition("/")[0] not in packages)
    return [path for path in loose if b"# /// script" in _start_of(f"{root}/{path}")]


def _start_of(path: str) -> bytes:
    try:
        descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_NONBLOCK", 0))
        try:
            return os.read(descriptor, SCRIPT_HEADER_WINDOW)
        finally:
            os.close(descriptor)
    except OSError:
        return b""  # reported when it is read as a source


def _sort_into(folders: dict[str, Folder], path: str) -> None:
    parent, name = parent_of(path), os.path.basename(path)
    if name in MANIFESTS:
        folders[parent].has_manifest = True
    elif name == "Pipfile":
        folders[parent].main.append(path)
    elif is_lock(name):
        folders[parent].locks.append(path)
    elif _CONDA.fullmatch(name):
        folders[parent].conda.append(path)
    elif name.endswith(REQUIREMENTS_ENDINGS):
        _sort_requirements(folders, path)


def _sort_requirements(folders: dict[str, Folder], path: str) -> None:
    *parents, name = path.split("/")
    stem = name.rpartition(".")[0].lower()
    depth = parents.index("requirements") if "requirements" in parents else len(parents)
    under = len(parents) - depth
    owner = "/".join(parents[:depth]) or "."
    if (under or "requirements" in stem) and stem not in ("readme", "license", "cmakelists", "manifest"):
        named_main = stem == "requirements" or (under == 1 and stem in _MAIN_STEMS)
        is_main = under <= 1 and (named_main or re.search("(?<![a-z])lock", name.lower()))
        (folders[owner].main if is_main else folders[owner].side).append(path)
    elif name == "constraints.txt":
        folders[owner].constraints.append(path)
