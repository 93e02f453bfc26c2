"""The distributions of a `--python` environment, read as if they were wheels."""

import functools
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from importlib_metadata import PathDistribution
from packaging.utils import canonicalize_name
from packaging.version import Version

from compatcheck.model.wheel import Release, UnreadableMemberError
from compatcheck.support import codec
from compatcheck.support.errors import CompatcheckError
from compatcheck.wheels.archive import over_limit
from compatcheck.wheels.contents import Metadata
from compatcheck.wheels.directory import MEMBER_LIMIT


def installed_releases(site_folders: Iterable[str]) -> dict[str, Release]:
    """As on `sys.path`, an earlier folder wins."""
    releases: dict[str, Release] = {}
    for folder in site_folders:
        for info in sorted(Path(folder).glob("*-info")):
            with suppress(OSError, ValueError, LookupError, TypeError):  # a leftover of a broken install
                if release := _release_of(info):
                    releases.setdefault(release.name, release)
    return releases


def _release_of(info: Path) -> Release | None:
    distribution = PathDistribution(info)
    # An editable install lists no modules, and that must not read as proof that it has none.
    if not info.is_dir() or re.search(r'"editable":\s*true', distribution.read_text("direct_url.json") or ""):
        return None
    listed = distribution.read_text("RECORD") or distribution.read_text("top_level.txt")
    if not listed:
        return None
    named = re.fullmatch(r"([^-]+)-([^-]+)\.dist-info", info.name)
    name, version = named.groups() if named else (distribution.name, distribution.version)
    identity = codec.digest(str(info), max(path.stat().st_mtime_ns for path in info.iterdir()), listed)
    return Release(canonicalize_name(name), str(Version(version)), info.name, str(info.parent), identity)


class InstalledWheel:
    def __init__(self, release: Release) -> None:
        self.release = release
        self._folder = release.location
        self._distribution = PathDistribution(Path(release.location, release.filename))

    @functools.cached_property
    def sizes(self) -> Mapping[str, int]:
        sizes = {}
        for path in self._listed():
            if not path.startswith(("..", "/")) and "__pycache__/" not in path:
                with suppress(OSError):
                    sizes[path] = os.path.getsize(os.path.join(self._folder, path))
        return sizes

    def metadata(self) -> Metadata:
        try:
            fields = self._distribution.metadata
            return Metadata(tuple(self._distribution.requires or ()), fields.get("Requires-Python") if fields else None)
        except (OSError, ValueError) as error:
            raise CompatcheckError(f"can't read {self.release.filename} in {self._folder}: {error}") from None

    def read(self, path: str) -> bytes:
        if self.sizes[path] > MEMBER_LIMIT:
            raise over_limit(path, self.sizes[path])
        try:
            return Path(self._folder, path).read_bytes()
        except OSError as error:
            raise UnreadableMemberError(f"{path} can't be read in the environment: {error.strerror}") from None

    def prefetch(self, paths: Iterable[str]) -> None:
        """Local files need no head start."""

    def _listed(self) -> Iterator[str]:
        if self._distribution.read_text("RECORD"):
            yield from (path.as_posix() for path in self._distribution.files or ())
            return
        # System packages leave RECORD out.
        root = Path(self._folder)
        for name in filter(str.isidentifier, (self._distribution.read_text("top_level.txt") or "").split()):
            paths = sorted([*root.glob(f"{name}.*"), *(root / name).rglob("*")])
            yield from (path.relative_to(root).as_posix() for path in paths if path.is_file())
