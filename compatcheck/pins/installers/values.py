"""The kinds of value that several installers' settings share."""

import os
import re
import sys
from datetime import UTC, datetime, timedelta
from urllib.parse import quote

from compatcheck.cache.observations import observed
from compatcheck.pins.documents import Document, UnreadableFileError, read_document
from compatcheck.pins.formats.toml import Node, parse_toml
from compatcheck.pins.parsed_file import ParsedFile, quoted
from compatcheck.support.errors import CompatcheckError

SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_AGE_PART = r"(\d{1,6}) *(w|d|h|m(?!o)|s)[a-z]*"
_AGE = re.compile(rf"p?(?:[t, ]*{_AGE_PART})+(?: ago)?")


def is_on(value: str | None) -> bool:
    return (value or "").lower() in ("1", "true", "yes", "on", "y", "t")


def number(value: str | None, setting: str) -> float | None:
    if value and not re.fullmatch(r"\d{1,6}(\.\d*)?|\.\d+", value.strip()):
        raise CompatcheckError(f"{setting} must be a number, not {value!r}")
    return float(value) if value else None


def count(value: str | None, setting: str) -> int | None:
    amount = number(value, setting)
    return None if amount is None else int(amount)


def cutoffs(parsed: ParsedFile, name: str, value: object, *, whole_day: bool = False) -> tuple[tuple[str, str], ...]:
    """The cut-off for `name`, from a time, a date, or an age such as `7 days` or `P7D`. `false` lifts it."""
    text = str(value).strip().lower()
    if value in (None, ""):
        return ()
    if text == "false":
        return ((name, ""),)
    if len(text) < 100 and _AGE.fullmatch(text):
        return ((name, str(sum(int(amount) * SECONDS[unit] for amount, unit in re.findall(_AGE_PART, text)))),)
    try:
        # Without a zone, the installers mean local time.
        moment = datetime.fromisoformat(text.upper()) + timedelta(days=whole_day and len(text) <= len("2000-01-01"))
        return ((name, moment.astimezone(UTC).isoformat()),)
    except (ValueError, OverflowError):
        parsed.notices.append(f"the installer's cut-off {quoted(text)} is not a date or an age, so it was ignored")
        return ()


def anchored(address: str, folder: str) -> str:
    """A URL as it is, or a path made absolute."""
    is_url = "://" in address or address.startswith("file:")
    return address if is_url else os.path.abspath(os.path.join(folder, os.path.expanduser(address)))


def user_folder() -> str:
    return os.environ.get("APPDATA" if os.name == "nt" else "XDG_CONFIG_HOME") or os.path.expanduser("~/.config")


def application_folder(name: str) -> str:
    """Where Poetry and PDM keep a user's settings."""
    on_macos = sys.platform == "darwin" and not os.environ.get("XDG_CONFIG_HOME")
    return os.path.join(os.path.expanduser("~/Library/Application Support") if on_macos else user_folder(), name)


def shared_folders() -> list[str]:
    return (os.environ.get("PROGRAMDATA" if os.name == "nt" else "XDG_CONFIG_DIRS") or "/etc/xdg").split(os.pathsep)


def user_document(path: str) -> Document:
    """A settings file of the user's. As for the installers, one that can't be opened is empty."""
    try:
        return read_document("", path)
    except UnreadableFileError:
        return Document(path, "")


def user_table(path: str, installer: str) -> Node:
    document = user_document(path)
    try:
        return parse_toml(document) if document.text else Node(None)
    except UnreadableFileError as error:
        raise CompatcheckError(f"{path}: {installer}'s settings file can't be read: {error}") from None


def project_table(parsed: ParsedFile, name: str) -> Node:
    """An installer's settings file in the folder of `parsed`, if there is one."""
    path = parsed.relative(parsed.folder, name)
    if os.path.isfile(observed(parsed.absolute(path))):
        with parsed.reading(path):
            return parse_toml(parsed.read(path))
    return Node(None)


def host_of(url: str) -> str:
    """The host and the port, as pip's `trusted-host` takes them."""
    return url.partition("://")[2].partition("/")[0].rpartition("@")[2]


def with_login(url: str, user: str, password: str) -> tuple[str, ...]:
    """The URL with this login in it, or nothing if the login is empty."""
    login = ":".join(quote(part, safe="", errors="surrogateescape") for part in (user, password))
    return (url.replace("://", f"://{login}@", 1),) if user or password else ()
