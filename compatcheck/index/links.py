"""The files that a page or a folder offers, reduced to what matters for one target."""

import functools
import re
from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from compatcheck.index.tags import rank_of
from compatcheck.model.target import Target
from compatcheck.pins.versions import floor_of

HASH_PREFIX = 12
_SDIST = re.compile(r"(.+)\.(?:tar\.gz|zip|tar\.bz2|tgz|tar\.xz|tar)", re.IGNORECASE)
_WHEEL = re.compile(r"([^-]+)-([^-]+)(?:-(\d{1,18})[^-]*)?-([^-]+-[^-]+-[^-]+)\.whl")


class Fit(IntEnum):
    """What a file is to the target, the best first."""

    NATIVE = 0
    STAND_IN = 1  # a Linux wheel that the target can't install
    SDIST = 2
    OTHER_TAGS = 3
    OTHER_PYTHON = 4  # its Requires-Python rules the target out


class FileLink(NamedTuple):
    """One file. The fields from `version` on are filled in by `reduced`."""

    filename: str
    url: str
    sha256: str | None = None
    size: int | None = None
    has_metadata_file: bool = False
    yanked: bool = False
    uploaded: str | None = None
    requires_python: str | None = None
    version: str = ""
    fit: int = Fit.NATIVE
    rank: tuple[int, ...] = ()
    siblings: str = ""  # how the hashes of the files that were dropped in favour of this one begin


def reduced(name: str, links: Iterable[FileLink], target: Target, ignores_caps: bool = False) -> list[FileLink]:
    """Every wheel of `name` that could be read, and of its other files one for each version and reason."""
    readable: list[FileLink] = []
    others: dict[tuple[str, int], list[FileLink]] = {}
    first_word = name.partition("-")[0]  # a quick test, since a flat page is gone through once for each name
    likely = (link for link in links if link.filename.lower().startswith(first_word))
    for link in filter(None, (_judged(name, link, target, ignores_caps) for link in likely)):
        if link.fit <= Fit.STAND_IN:
            readable.append(link)
        else:
            others.setdefault((link.version, link.fit), []).append(link)
    for group in others.values():
        siblings = " ".join(link.sha256[:HASH_PREFIX] for link in group if link.sha256)
        first = min(group, key=lambda link: (link.yanked, link.uploaded or "", link.filename))
        first = first if first.fit == Fit.SDIST else first._replace(url="", sha256=None)
        readable.append(first._replace(siblings=siblings))
    return sorted(readable, key=lambda link: (link.filename, link.url))


def wheel_name(filename: str) -> str | None:
    """The distribution that a wheel's file name says it holds."""
    found = _WHEEL.fullmatch(filename)
    return canonicalize_name(found[1]) if found else None


@functools.cache
def admits_python(requires_python: str | None, python: tuple[int, ...], ignores_caps: bool = False) -> bool:
    """As in pip, a Requires-Python that can't be read rules nothing out. uv heeds only its lower bound."""
    version = Version(".".join(map(str, python)))
    try:
        allowed = SpecifierSet(requires_python or "")
        return allowed.contains(version) or (ignores_caps and version > floor_of(str(allowed)))
    except InvalidSpecifier:
        return True


def _judged(name: str, link: FileLink, target: Target, ignores_caps: bool) -> FileLink | None:
    rank: tuple[int, ...] = ()
    if wheel := _WHEEL.fullmatch(link.filename):
        version, fit = _version(name, wheel[1], wheel[2].replace("_", "-")), Fit.OTHER_TAGS
        if ranked := rank_of(wheel[4], target):
            fit, rank = Fit.STAND_IN if ranked[0] else Fit.NATIVE, (*ranked[1], -int(wheel[3] or 0))
    elif sdist := _SDIST.fullmatch(link.filename):
        splits = ((sdist[1][: dash.start()], sdist[1][dash.end() :]) for dash in re.finditer("-", sdist[1]))
        version, fit = next(filter(None, (_version(name, *split) for split in splits)), None), Fit.SDIST
    else:
        return None
    if not admits_python(link.requires_python, target.python, ignores_caps):
        fit = Fit.OTHER_PYTHON
    return link._replace(version=version, fit=int(fit), rank=rank) if version else None


@functools.lru_cache(maxsize=1024)
def _version(name: str, spelt_name: str, spelt_version: str) -> str | None:
    try:
        return str(Version(spelt_version)) if canonicalize_name(spelt_name) == name else None
    except (InvalidVersion, ValueError):
        return None
