"""Where one scope's wheels come from: our own settings, over those of the project's installer."""

import functools
import hashlib
import os
import re
from collections.abc import Iterator
from typing import Any

from msgspec.structs import asdict, replace

from compatcheck.index.addresses import local_path, without_login
from compatcheck.index.local import find_links_digests
from compatcheck.index.site_folders import site_folders
from compatcheck.pins.index_options import EVERY_NAME, IndexOptions, NamedIndex
from compatcheck.pins.installers.values import with_login
from compatcheck.pins.model import DeclarationScope
from compatcheck.settings.model import Settings

TIMEOUT_SECONDS = 12.0
RETRIES = 3

# These can't change which wheel is found.
_NOT_IN_THE_KEY = (
    *("logins", "trusted_hosts", "ca_bundle", "client_cert", "proxy", "timeout", "retries"),
    *("offline", "refresh", "cache_dir", "users_addresses"),
)


class IndexConfig(IndexOptions, frozen=True, dict=True):
    """All the options together. Its addresses may hold credentials, so store or show only `key`."""

    timeout: float = TIMEOUT_SECONDS
    retries: int = RETRIES
    mirror: str | None = None  # the user's main index, which stands in for the public one
    python: tuple[int, int, int] | None = None  # where the scope runs on another Python than the root
    offline: bool = False
    refresh: bool = False
    exclude_newer: str | None = None
    site_folders: tuple[str, ...] = ()  # those of the `--python` environment
    cache_dir: str | None = None  # where the digests of local wheels are remembered
    users_addresses: tuple[str, ...] = ()  # those that the user configured, and not only the repository

    @property
    def addresses(self) -> tuple[str, ...]:
        """Every index and page that the settings name."""
        listed = (self.index_url, self.mirror, *self.extra_index_urls, *self.find_links, *self.supplemental)
        return tuple(dict.fromkeys(filter(None, (*listed, *(index.url for index in self.named)))))

    @functools.cached_property
    def key(self) -> str:
        """Changes with all that can change which wheels are found, but for the content of index pages."""
        options = [_without_logins(value) for name, value in asdict(self).items() if name not in _NOT_IN_THE_KEY]
        flat = (*self.find_links, *(index.url for index in self.named if index.flat))
        local = [find_links_digests(path, self.cache_dir) for path in map(local_path, flat) if path]
        facts = (options, local, [_installed(folder) for folder in self.site_folders])
        return hashlib.sha256(ascii(facts).encode()).hexdigest()[:40]

    def cutoff_of(self, name: str) -> str | None:
        """The installer's cut-off for this name, else its general one."""
        return next((cutoff for key in (name, EVERY_NAME) for each, cutoff in self.cutoffs if each == key), None)

    def beside(self, own: IndexOptions) -> "IndexConfig":
        """For the pins of a side file or a command with options of its own. Its main index replaces all others."""
        weaker = self.without_extra_indexes() if own.index_url else self
        return replace(self, **asdict(own.over(weaker)))


def index_config(settings: Settings, scope: DeclarationScope) -> IndexConfig:
    """The first layer that has a single value decides it, and lists are joined."""
    ours = IndexOptions(settings.index_url, settings.extra_index_urls, settings.find_links, no_index=settings.no_index)
    layers = [ours.of_the_user(), *scope.options]
    options = functools.reduce(IndexOptions.over, layers)
    overruled = tuple(layer.index_url for layer in layers if layer.index_url)
    decided: dict[str, Any] = {
        "no_index": next((layer.no_index for layer in layers if layer.no_index or layer.index_url), False),
        "logins": (*overruled, *options.logins, *(url for index in options.named for url in _named_logins(index))),
        "timeout": options.timeout or TIMEOUT_SECONDS,
        "retries": RETRIES if options.retries is None else options.retries,
    }
    return IndexConfig(
        **asdict(options) | decided,
        mirror=next((layer.index_url for layer in layers if layer.index_url and not layer.from_repository), None),
        python=scope.python,
        offline=settings.offline,
        refresh=settings.refresh,
        exclude_newer=settings.exclude_newer,
        site_folders=site_folders(settings.python) if settings.python else (),
        cache_dir=settings.cache_dir,
        users_addresses=(*settings.users_indexes, *(url for each in scope.options for url in _users_addresses(each))),
    )


def _users_addresses(options: IndexOptions) -> tuple[str, ...]:
    return () if options.from_repository else IndexConfig(**asdict(options)).addresses


def _named_logins(index: NamedIndex) -> Iterator[str]:
    """The index's URL with each login that uv's or Poetry's variables hold for its name."""
    for prefix in ("UV_INDEX", "POETRY_HTTP_BASIC") if index.name else ():
        stem = f"{prefix}_{re.sub(r'[^A-Z0-9]', '_', index.name.upper())}"
        yield from with_login(index.url, *(os.environ.get(f"{stem}_{part}", "") for part in ("USERNAME", "PASSWORD")))


def _without_logins(value: object) -> object:
    if isinstance(value, NamedIndex):
        return replace(value, url=without_login(value.url))
    if isinstance(value, tuple):
        return [_without_logins(item) for item in value]
    return without_login(value) if isinstance(value, str) else value


def _installed(folder: str) -> list[tuple[str, int, int]]:
    """The name, size and time of each distribution in an environment's folder."""
    try:
        names = [name for name in sorted(os.listdir(folder)) if name.endswith((".dist-info", ".egg-info"))]
    except OSError:
        return []
    # A distribution's RECORD is rewritten whenever its files are.
    paths = [os.path.join(folder, name, *inner) for name in names for inner in ((), ("RECORD",))]
    return [(path, (stat := os.stat(path)).st_size, stat.st_mtime_ns) for path in paths if os.path.exists(path)]
