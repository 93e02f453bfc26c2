"""Where wheels come from: the command line, then the declarations, then pip's and uv's own settings."""

import functools
import hashlib
import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Protocol, TypeVar

from compatcheck.index.addresses import local_path, without_login
from compatcheck.index.installer_settings import InstallerLayer, named_index_logins, pip_layers, uv_layers
from compatcheck.index.local import find_links_digests
from compatcheck.index.site_folders import site_folders
from compatcheck.settings.model import Settings

T = TypeVar("T")

TIMEOUT_SECONDS = 12.0
RETRIES = 3


class Declared(Protocol):
    """Index options from the project's declarations."""

    @property
    def index_url(self) -> str | None: ...
    @property
    def extra_index_urls(self) -> tuple[str, ...]: ...
    @property
    def find_links(self) -> tuple[str, ...]: ...
    @property
    def trusted_hosts(self) -> tuple[str, ...]: ...
    @property
    def no_index(self) -> bool: ...
    @property
    def prereleases(self) -> bool: ...


@dataclass(frozen=True)
class IndexConfig:
    """Its addresses may hold credentials, so store or show only `key`."""

    index_url: str | None = field(default=None, repr=False)  # None for the client library's default
    extra_index_urls: tuple[str, ...] = field(default=(), repr=False)
    find_links: tuple[str, ...] = field(default=(), repr=False)
    no_index: bool = False
    prereleases: bool = False
    offline: bool = False
    refresh: bool = False
    exclude_newer: str | None = None
    site_folders: tuple[str, ...] = ()  # those of the `--python` environment
    logins: tuple[str, ...] = field(default=(), repr=False)  # other URLs whose credentials may be used on their host
    trusted_hosts: tuple[str, ...] = ()
    ca_bundle: str | None = None
    client_cert: str | None = None
    proxy: str | None = field(default=None, repr=False)
    timeout: float = TIMEOUT_SECONDS
    retries: int = RETRIES
    cache_dir: str | None = None  # where the digests of local wheels are remembered

    @functools.cached_property
    def key(self) -> str:
        """Changes with all that can change which wheels are found, but for the content of index pages."""
        groups = ((self.index_url or "",), self.extra_index_urls, self.find_links)
        addresses = [[without_login(address) for address in group] for group in groups]
        local = [find_links_digests(path, self.cache_dir) for path in map(local_path, self.find_links) if path]
        folders = (local, [_installed(folder) for folder in self.site_folders])
        facts = (addresses, folders, self.site_folders, self.no_index, self.prereleases, self.exclude_newer)
        return hashlib.sha256(ascii(facts).encode()).hexdigest()[:40]


def index_config(settings: Settings, declared: Declared) -> IndexConfig:
    """The first layer that has a single value decides it, and lists are joined."""
    layers = [
        InstallerLayer(settings.index_url, settings.extra_index_urls, settings.find_links, settings.no_index),
        InstallerLayer(
            declared.index_url,
            declared.extra_index_urls,
            declared.find_links,
            declared.no_index,
            declared.prereleases,
            declared.trusted_hosts,
        ),
    ]
    (pip_variables, pip_files), (uv_variables, *uv_files) = pip_layers(), uv_layers(settings.root)
    layers += [pip_variables, uv_variables, pip_files, *uv_files]
    overruled = tuple(layer.index_url for layer in layers if layer.index_url)
    return IndexConfig(
        index_url=_first((layer.index_url for layer in layers), None),
        extra_index_urls=_joined(layer.extra_index_urls for layer in layers),
        find_links=_joined(layer.find_links for layer in layers),
        no_index=next((layer.no_index for layer in layers if layer.no_index or layer.index_url), False),
        prereleases=any(layer.prereleases for layer in layers),
        offline=settings.offline,
        refresh=settings.refresh,
        exclude_newer=settings.exclude_newer,
        site_folders=site_folders(settings.python) if settings.python else (),
        logins=(*overruled, *_joined(layer.logins for layer in layers), *named_index_logins(settings.root)),
        trusted_hosts=_joined(layer.trusted_hosts for layer in layers),
        ca_bundle=_first((layer.ca_bundle for layer in layers), None),
        client_cert=_first((layer.client_cert for layer in layers), None),
        proxy=_first((layer.proxy for layer in layers), None),
        timeout=_first((layer.timeout or None for layer in layers), TIMEOUT_SECONDS),
        retries=int(_first((layer.retries for layer in layers), RETRIES)),
        cache_dir=settings.cache_dir,
    )


def _first(values: Iterable[T | None], default: T) -> T:
    return next((value for value in values if value is not None), default)


def _joined(groups: Iterable[tuple[str, ...]]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(item for group in groups for item in group))


def _installed(folder: str) -> list[tuple[str, int, int]]:
    """The name, size and time of each distribution in an environment's folder."""
    try:
        names = [name for name in sorted(os.listdir(folder)) if name.endswith((".dist-info", ".egg-info"))]
    except OSError:
        return []
    # A distribution's RECORD is rewritten whenever its files are.
    paths = [os.path.join(folder, name, *inner) for name in names for inner in ((), ("RECORD",))]
    return [(path, (stat := os.stat(path)).st_size, stat.st_mtime_ns) for path in paths if os.path.exists(path)]
