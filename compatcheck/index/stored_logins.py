"""The logins that `uv auth login` and `poetry config http-basic` have saved for the user."""

import os
from collections.abc import Iterator
from urllib.parse import unquote, urlsplit

from unearth.auth import get_keyring_auth

from compatcheck.index.config import IndexConfig
from compatcheck.pins.installers.values import application_folder, user_table

Login = tuple[str, str | None]


def stored_login(url: str, config: IndexConfig) -> Login | None:
    """The login for the longest stored address that `url` lies under."""
    stored = {service: login for service, login in (*_of_uv(), *_of_poetry(config, url)) if _covers(service, url)}
    return stored[max(stored, key=len)] if stored else None


def _covers(service: str, url: str) -> bool:
    ours, theirs = urlsplit(service), urlsplit(url)
    same_host = (ours.scheme, ours.netloc.rpartition("@")[2].lower()) == (theirs.scheme, theirs.netloc.lower())
    return same_host and f"{unquote(theirs.path)}/".startswith(f"{unquote(ours.path).rstrip('/')}/")


def _of_uv() -> Iterator[tuple[str, Login]]:
    data = os.environ.get("APPDATA" if os.name == "nt" else "XDG_DATA_HOME") or os.path.expanduser("~/.local/share")
    folder = os.environ.get("UV_CREDENTIALS_DIR") or os.path.join(data, "uv", "credentials")
    for entry in user_table(os.path.join(folder, "credentials.toml"), "uv")["credential"].items():
        if (service := entry["service"].text) and entry["password"].text is not None:
            yield service, (entry["username"].text or "", entry["password"].text)


def _of_poetry(config: IndexConfig, url: str) -> Iterator[tuple[str, Login]]:
    """Poetry stores a login under the source's name, and its password in the keyring if there is one."""
    folder = os.environ.get("POETRY_CONFIG_DIR") or application_folder("pypoetry")
    for index in config.named:
        parts = urlsplit(index.url)
        host = f"{parts.scheme}://{parts.netloc}"  # an index often keeps its files beside its pages
        if not (index.name and _covers(host, url)):
            continue
        entry = user_table(os.path.join(folder, "auth.toml"), "Poetry")["http-basic"][index.name]
        user, password = entry["username"].text, entry["password"].text
        if user and password is None:
            password = (get_keyring_auth(f"poetry-repository-{index.name}", user) or ("", None))[1]
        if user or password:
            yield from ((service, (user or "", password)) for service in (host, index.url))
