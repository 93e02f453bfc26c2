"""The index settings that the user has already given to pip and uv, in variables and files."""

import os
import re
import sys
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from compatcheck.support.errors import CompatcheckError
from compatcheck.support.toml import load_toml


class InstallerLayer(NamedTuple):
    """What one source of settings says."""

    index_url: str | None = None
    extra_index_urls: tuple[str, ...] = ()
    find_links: tuple[str, ...] = ()
    no_index: bool = False
    prereleases: bool = False
    trusted_hosts: tuple[str, ...] = ()
    logins: tuple[str, ...] = ()
    ca_bundle: str | None = None
    client_cert: str | None = None
    proxy: str | None = None
    timeout: float | None = None
    retries: float | None = None


def pip_layers() -> tuple[InstallerLayer, InstallerLayer]:
    """From pip's variables, and from its files. As in pip, a variable replaces the files' value."""
    variables = {_option(name[4:]): value for name, value in os.environ.items() if name.startswith("PIP_") and value}
    files = {option: value for option, value in _pip_file_options().items() if option not in variables}
    files.setdefault("cert", os.environ.get("REQUESTS_CA_BUNDLE") or os.environ.get("CURL_CA_BUNDLE") or "")
    return _pip_layer(variables), _pip_layer(files)


def _option(name: str) -> str:
    return name.lower().replace("_", "-").removeprefix("--")


def _pip_layer(options: Mapping[str, str]) -> InstallerLayer:
    return InstallerLayer(
        index_url=options.get("index-url") or None,
        extra_index_urls=tuple(options.get("extra-index-url", "").split()),
        find_links=tuple(_anchored(link, ".") for link in options.get("find-links", "").split()),
        no_index=_is_on(options.get("no-index")),
        prereleases=_is_on(options.get("pre")),
        trusted_hosts=tuple(options.get("trusted-host", "").split()),
        ca_bundle=os.path.expanduser(options.get("cert", "")) or None,
        client_cert=os.path.expanduser(options.get("client-cert", "")) or None,
        proxy=options.get("proxy") or None,
        timeout=_number(options.get("timeout") or options.get("default-timeout"), "pip's timeout"),
        retries=_number(options.get("retries"), "pip's retries"),
    )


def _pip_file_options() -> dict[str, str]:
    texts = {path: text for path in _pip_files() if (text := _text(path))}
    if not texts:
        return {}
    import configparser

    parser = configparser.RawConfigParser(strict=False)
    for path, text in texts.items():
        try:
            parser.read_string(text)
        except configparser.Error:
            # The parser's own message quotes the line, which may hold a password.
            raise CompatcheckError(f"{path}: pip's settings file is not valid INI") from None
    sections = [section for section in ("global", "install") if parser.has_section(section)]
    return {_option(name): value.strip() for section in sections for name, value in parser.items(section)}


def _pip_files() -> list[str]:
    """In pip's order, in which a later file wins."""
    given = os.environ.get("PIP_CONFIG_FILE", "")
    if given == os.devnull:
        return []
    name, home = "pip.ini" if os.name == "nt" else "pip.conf", os.path.expanduser("~")
    shared = [*(os.path.join(folder, "pip") for folder in _shared_folders()), "/etc"]
    own = [os.path.join(home, "pip" if os.name == "nt" else ".pip"), os.path.join(_user_folder(), "pip")]
    if sys.platform == "darwin":
        shared.append("/Library/Application Support/pip")
        own.append(os.path.join(home, "Library/Application Support/pip"))
    environments = [sys.prefix, os.environ.get("VIRTUAL_ENV") or sys.prefix]
    folders = [*shared, *([] if os.path.exists(given) else own), *environments]
    return [*(os.path.join(folder, name) for folder in folders), given]


def uv_layers(root: str) -> list[InstallerLayer]:
    """From uv's variables, and then from each of its files, the nearest first."""
    get = os.environ.get
    indexes = [_named(index) for index in get("UV_INDEX", "").split()]
    default_name, default = _named(get("UV_DEFAULT_INDEX") or get("UV_INDEX_URL") or "")
    variables = InstallerLayer(
        index_url=default or None,
        extra_index_urls=(*(url for _, url in indexes), *get("UV_EXTRA_INDEX_URL", "").split()),
        find_links=tuple(_anchored(link.strip(), ".") for link in get("UV_FIND_LINKS", "").split(",") if link),
        prereleases=get("UV_PRERELEASE") == "allow",
        trusted_hosts=tuple(get("UV_INSECURE_HOST", "").split()),
        logins=tuple(login for name, url in [*indexes, (default_name, default)] for login in _logins(name, url)),
        client_cert=get("SSL_CLIENT_CERT") or None,
        timeout=_number(get("UV_HTTP_TIMEOUT", "").removesuffix("s"), "UV_HTTP_TIMEOUT"),
        retries=_number(get("UV_HTTP_RETRIES"), "UV_HTTP_RETRIES"),
    )
    return [variables, *(_uv_layer(path, table) for path, table in _uv_tables(root))]


def _named(index: str) -> tuple[str, str]:
    found = re.fullmatch(r"([\w.-]+)=(.+)", index)
    return (found[1], found[2]) if found else ("", index)


def _uv_tables(root: str) -> Iterator[tuple[str, dict[str, Any]]]:
    if given := os.environ.get("UV_CONFIG_FILE"):
        paths = [given]
    elif _is_on(os.environ.get("UV_NO_CONFIG")):
        paths = []
    else:
        folders = [root, *(os.path.join(folder, "uv") for folder in (_user_folder(), *_shared_folders(), "/etc"))]
        paths = [os.path.join(folder, "uv.toml") for folder in folders]
        if not os.path.exists(paths[0]) and (table := _tool_table(root, "uv")):
            yield os.path.join(root, "pyproject.toml"), table
    for path in paths:
        if text := _text(path):
            try:
                yield path, load_toml(text)
            except ValueError as error:
                raise CompatcheckError(f"{path}: uv's settings file is not valid TOML: {error}") from None


def _uv_layer(path: str, table: dict[str, Any]) -> InstallerLayer:
    folder = os.path.dirname(path)
    options = table | (table["pip"] if isinstance(table.get("pip"), dict) else {})
    indexes = _index_tables(table.get("index"))
    open_to_all = [index for index in indexes if not index.get("explicit")]
    flat = [index["url"] for index in open_to_all if index.get("format") == "flat"]
    default = [index["url"] for index in open_to_all if index.get("default") and index["url"] not in flat]
    extra = [index["url"] for index in open_to_all if index["url"] not in (*flat, *default)]
    return InstallerLayer(
        index_url=next((_anchored(url, folder) for url in (*default, *_strings(options.get("index-url")))), None),
        extra_index_urls=tuple(_anchored(url, folder) for url in (*extra, *_strings(options.get("extra-index-url")))),
        find_links=tuple(_anchored(link, folder) for link in (*flat, *_strings(options.get("find-links")))),
        no_index=options.get("no-index") is True,
        prereleases=options.get("prerelease") == "allow",
        trusted_hosts=_strings(options.get("allow-insecure-host")),
        logins=tuple(login for index in indexes for login in _logins(str(index.get("name", "")), index["url"])),
    )


def named_index_logins(root: str) -> tuple[str, ...]:
    """The URL of each index that pyproject.toml names, with the credentials that variables hold for that name."""
    if not any(name.startswith(("UV_INDEX_", "POETRY_HTTP_BASIC_")) for name in os.environ):
        return ()
    tables = (_tool_table(root, "uv").get("index"), _tool_table(root, "poetry").get("source"))
    indexes = [index for table in tables for index in _index_tables(table)]
    return tuple(login for index in indexes for login in _logins(str(index.get("name", "")), index["url"]))


def _logins(name: str, url: str) -> Iterator[str]:
    for prefix in ("UV_INDEX", "POETRY_HTTP_BASIC"):
        stem = f"{prefix}_{re.sub(r'[^A-Z0-9]', '_', name.upper())}"
        user, password = (os.environ.get(f"{stem}_{part}", "") for part in ("USERNAME", "PASSWORD"))
        if name and (user or password):
            from urllib.parse import quote

            yield url.replace("://", f"://{quote(user, safe='')}:{quote(password, safe='')}@", 1)


def _tool_table(root: str, tool: str) -> dict[str, Any]:
    """A broken pyproject.toml is reported where the pins are read."""
    text = _text(os.path.join(root, "pyproject.toml"))
    try:
        table = load_toml(text)["tool"][tool] if f"tool.{tool}" in text else {}
    except (ValueError, LookupError, TypeError):
        return {}
    return table if isinstance(table, dict) else {}


def _index_tables(value: object) -> list[dict[str, Any]]:
    items = value if isinstance(value, list) else []
    return [item for item in items if isinstance(item, dict) and isinstance(item.get("url"), str)]


def _strings(value: object) -> tuple[str, ...]:
    return tuple(item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str))


def _text(path: str) -> str:
    try:
        with open(path, "rb") as stream:
            data = stream.read()
    except OSError:
        return ""
    text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8", errors="replace")
    return text.removeprefix("\ufeff")


def _user_folder() -> str:
    return os.environ.get("APPDATA" if os.name == "nt" else "XDG_CONFIG_HOME") or os.path.expanduser("~/.config")


def _shared_folders() -> list[str]:
    return (os.environ.get("PROGRAMDATA" if os.name == "nt" else "XDG_CONFIG_DIRS") or "/etc/xdg").split(os.pathsep)


def _anchored(address: str, folder: str) -> str:
    is_url = "://" in address or address.startswith("file:")
    return address if is_url else os.path.abspath(os.path.join(folder, os.path.expanduser(address)))


def _is_on(value: str | None) -> bool:
    return (value or "").lower() in ("1", "true", "yes", "on", "y", "t")


def _number(value: str | None, setting: str) -> float | None:
    if value and not re.fullmatch(r"\d{1,6}(\.\d*)?|\.\d+", value.strip()):
        raise CompatcheckError(f"{setting} must be a number, not {value!r}")
    return float(value) if value else None
