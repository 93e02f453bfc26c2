"""Which login goes to which host."""

import base64
import functools
import itertools
import os
import threading
from collections.abc import Iterable
from contextlib import suppress
from netrc import NetrcParseError, netrc
from urllib.parse import unquote, urlsplit

from unearth.auth import get_keyring_auth

from compatcheck.index.addresses import without_login
from compatcheck.index.config import IndexConfig
from compatcheck.index.stored_logins import Login, stored_login
from compatcheck.support.jobs import Memo

Origin = tuple[str, str, int]


class Credentials:
    """A login from a URL is sent only to that URL's scheme, host and port, wherever a link or a redirect leads."""

    def __init__(self, urls: Iterable[str], config: IndexConfig) -> None:
        self._config = config
        self._users_origins: set[Origin] = set()
        self._given: dict[Origin, dict[str, Login | None]] = {}
        self._from_keyring: dict[Origin, Login | None] = {}
        self._from_installers: Memo[Login | None] = Memo()
        self._keyring_lock = threading.Lock()
        for url in config.users_addresses:
            with suppress(ValueError):
                self._users_origins.add(origin_of(url))
        for url in urls:
            self.learn(url)

    def learn(self, url: str) -> None:
        """Note an address that the user gave, and its login if it has one."""
        try:
            parts, origin = urlsplit(url), origin_of(url)
        except ValueError:
            return  # reported when it is fetched
        password = None if parts.password is None else unquote(parts.password)
        login = None if parts.username is None else (unquote(parts.username), password)
        known = self._given.get(origin, {})
        self._given[origin] = known | {without_login(url): known.get(without_login(url)) or login}

    def header(self, url: str) -> dict[str, str]:
        """The Authorization header for `url`, if there is a login for it."""
        login = self._in_address(url)
        if login is None or login[1] is None:
            # A name alone is a token, unless netrc or the keyring has its password.
            login = self._from_keyring.get(origin_of(url)) or self._in_netrc(url) or self._stored(url) or login
        if login is None:
            return {}
        pair = f"{login[0]}:{login[1] or ''}".encode(errors="surrogateescape")
        return {"Authorization": f"Basic {base64.b64encode(pair).decode()}"}

    def ask_keyring(self, url: str) -> None:
        """Only after a refusal, and once a host, since a keyring is slow and may ask to be unlocked."""
        origin, login = origin_of(url), self._in_address(url)
        with self._keyring_lock:
            if origin not in self._from_keyring:
                indexes = self._nearest_first(url)[:1]
                services = dict.fromkeys([*indexes, *(f"{index.rstrip('/')}/" for index in indexes)])
                found = (get_keyring_auth(name, login and login[0]) for name in (*services, urlsplit(url).netloc))
                self._from_keyring[origin] = next(filter(None, found), None)

    def _stored(self, url: str) -> Login | None:
        """Looked up once for each index, since that may ask the keyring."""
        index = next(iter(self._nearest_first(url)), url.rpartition("/")[0])
        return self._from_installers.get(index, lambda: stored_login(index, self._config))

    def _in_address(self, url: str) -> Login | None:
        scheme, host, port = origin_of(url)
        known = self._given.get((scheme, host, port), {})
        login = next(filter(None, map(known.get, self._nearest_first(url))), None)
        if login is None and (scheme, port) == ("https", 443) and ("http", host, 80) in self._given:
            return self._in_address(f"http://{host}{urlsplit(url).path}")  # as in pip, an upgrade keeps the login
        return login

    def _nearest_first(self, url: str) -> list[str]:
        """One host may hold several indexes, each with its own login."""
        known = self._given.get(origin_of(url), {})
        return sorted(known, key=lambda given: -_shared_folders(given, url))

    def _in_netrc(self, url: str) -> Login | None:
        origin, hosts = origin_of(url), self._netrc.hosts if self._netrc else {}
        # The default login would go to any server that a repository cares to name.
        entry = hosts.get(origin[1]) or (hosts.get("default") if origin in self._users_origins else None)
        return (entry[0] or entry[1] or "", entry[2]) if entry else None

    @functools.cached_property
    def _netrc(self) -> netrc | None:
        for path in (os.environ["NETRC"],) if os.environ.get("NETRC") else ("~/.netrc", "~/_netrc"):
            try:
                return netrc(os.path.expanduser(path))
            except (OSError, NetrcParseError, UnicodeError):
                continue
        return None


def _shared_folders(one: str, other: str) -> int:
    return sum(itertools.takewhile(bool, map(str.__eq__, one.split("/"), other.split("/"))))


def origin_of(url: str) -> Origin:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname or "", parts.port or (443 if parts.scheme == "https" else 80)
