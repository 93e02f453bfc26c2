"""One requirement as pip takes it: a PEP 508 string, a path or a URL."""

import functools
import os
import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name, parse_wheel_filename

from compatcheck.cache.observations import observed
from compatcheck.support.paths import path_of_url, without_mistyped_login

MAX_LENGTH = 4096
_BUILD_FILES = ("pyproject.toml", "setup.py", "setup.cfg")

_URL = re.compile(r"(?:https?|file|ftp|(?:git|hg|svn|bzr)(?:\+\w+)?):|git\+git@", re.IGNORECASE)
_NAMED_LOCATION = re.compile(r"([A-Za-z0-9][\w.-]*\s*(?:\[[^\]]*\])?)\s*@\s*(.+)")
_ARCHIVE = re.compile(r"\.(?:whl|zip|tar|tgz|tbz|txz|tar\.(?:gz|bz2|xz))$", re.IGNORECASE)
_TRAILING_EXTRAS = re.compile(r"\[([^\[\]]*)\]$")
# How PDM, Hatch and uv spell the project's folder in a URL.
_PROJECT_ROOT = re.compile(r"(?:file:/*)?(?:\$\{PROJECT_ROOT\}|\{root(?::uri)?\})")


class ParsedRequirement(NamedTuple):
    name: str  # empty for a folder, whose manifest has the name
    specifier: str = ""
    extras: tuple[str, ...] = ()
    marker: str | None = None
    url: str | None = None


def parse_requirement(text: str, folders: tuple[str, ...]) -> ParsedRequirement:
    """Raises `ValueError`. A relative path is looked for in each of the absolute `folders`."""
    if len(text) > MAX_LENGTH:
        raise ValueError(f"it is over the limit of {MAX_LENGTH} characters")
    text = text.strip()
    named = None if _URL.match(text) else _NAMED_LOCATION.fullmatch(text)
    location, marker = _split_marker(named[2] if named else text)
    if not named and not _is_location(location):
        return _from_pep_508(text)
    found = _from_location(location, folders)._replace(marker=_from_pep_508(f"x; {marker}").marker if marker else None)
    if named:
        given = _from_pep_508(named[1])
        return found._replace(name=given.name, extras=given.extras or found.extras)
    return found


def absolute_url(location: str, folders: tuple[str, ...]) -> str:
    """`location` itself if it is remote, else a `file:` URL."""
    location = _PROJECT_ROOT.sub(".", location)
    if location.lower().startswith("file:"):
        location = path_of(location)
    elif _URL.match(location):
        return location
    paths = [os.path.abspath(os.path.join(folder, location.replace("\\", "/"))) for folder in folders]
    found = max(paths, key=lambda path: (is_project(path), os.path.exists(observed(path))))
    if not os.path.exists(found) and without_mistyped_login(location) != location:
        found = without_mistyped_login(found)
    return Path(found).as_uri()


def is_project(folder: str) -> bool:
    return any(os.path.isfile(observed(os.path.join(folder, name))) for name in _BUILD_FILES)


def path_of(file_url: str) -> str:
    """The path that a `file:` URL names. Outside Windows, declarations also write `file://wheels` for `./wheels`."""
    is_relative = re.match(r"file://\." if os.name == "nt" else "file://(?!/|localhost/)", file_url, re.IGNORECASE)
    return path_of_url(f"file:{file_url[len('file://') :]}" if is_relative else file_url)


@functools.lru_cache(maxsize=4096)  # the scripts of one repository repeat their requirements
def _from_pep_508(text: str) -> ParsedRequirement:
    try:
        requirement = Requirement(text)
    except RecursionError as error:
        raise ValueError("its marker is nested too deeply") from error
    return ParsedRequirement(
        canonicalize_name(requirement.name),
        ",".join(map(str, requirement.specifier)),
        tuple(sorted(map(canonicalize_name, requirement.extras))),
        str(requirement.marker) if requirement.marker else None,
    )


def _split_marker(text: str) -> tuple[str, str]:
    location, _, marker = text.partition("; " if _URL.match(text) and " ;" not in text else ";")
    return location.strip(), marker.strip()


def _is_location(text: str) -> bool:
    path = _TRAILING_EXTRAS.sub("", text)
    return (
        path.startswith((".", "{root"))
        or "/" in path
        or "\\" in path
        or bool(_URL.match(path) or _ARCHIVE.search(path))
    )


def _from_location(location: str, folders: tuple[str, ...]) -> ParsedRequirement:
    if re.match(r"[\w.-]+(\[.*\])?\s+\w[\w+]*://", location):
        raise ValueError("an `@` is missing between the name and the URL")
    egg = re.search(r"[#&]egg=([\w.-]+(?:\[[^\]]*\])?)", location)
    listed = _TRAILING_EXTRAS.search(location)
    extras = _from_pep_508(f"x{listed[0]}").extras if listed else ()
    url = absolute_url(_TRAILING_EXTRAS.sub("", location), folders)
    filename = unquote(re.split("[?#]", url)[0].rstrip("/").rpartition("/")[2])
    if filename.endswith(".whl"):
        name, version, _, _ = parse_wheel_filename(filename)
        return ParsedRequirement(name, f"=={version}", extras, url=url)
    if egg:
        given = _from_pep_508(egg[1])
        return ParsedRequirement(given.name, extras=given.extras or extras, url=url)
    if url.startswith("file:") and not _ARCHIVE.search(filename):
        return ParsedRequirement("", extras=extras, url=url)
    return ParsedRequirement(_likely_name(url), extras=extras, url=url)


def _likely_name(url: str) -> str:
    """The name of a repository or an archive. Nothing is fetched by it: it only says why a library is unverified."""
    path = re.sub(r"^[^/]*//[^/]*|^git\+git@[^:]*:", "", re.split("[?#]", url)[0])
    path = re.split(r"@|/(?:-/)?(?:archive|tarball|zipball)/", path)[0].rstrip("/")
    stem = _ARCHIVE.sub("", unquote(path.rpartition("/")[2])).removesuffix(".git")
    try:
        return _from_pep_508(re.sub(r"-v?\d.*", "", stem)).name
    except ValueError:
        raise ValueError("the URL names no distribution") from None
