"""URLs and paths, and keeping credentials out of them."""

import os
import re

# Up to the last `@` of the authority, since people leave one unescaped in a password.
_USERINFO = re.compile(r"(?<=://)[^/]*@")


def is_remote(address: str) -> bool:
    return address[:8].lower().startswith(("http://", "https://"))


def without_login(address: str) -> str:
    return _USERINFO.sub("", address, count=1)


def shown(address: str) -> str:
    """The address for a message. A query may hold a token, and an unescaped `/` may hide a password's end."""
    if "://" not in address:
        return address
    bare = without_login(address)
    if re.match(r"[^/]*//[^/\[]*:(?!\d*(/|$))", bare):
        bare = re.sub(r"(?<=://).*@", "", address, count=1)
    return re.split(r"[?#]", bare, maxsplit=1)[0]


def local_path(address: str) -> str | None:
    """The path that a `file:` URL or a plain path names, or None for any other URL."""
    if address[:5].lower() != "file:":
        return None if "://" in address else address
    from urllib.parse import unquote, urlsplit

    path = unquote(urlsplit(address).path)
    return os.path.normpath(path[1:] if os.name == "nt" and re.match(r"/\w:", path) else path)


def file_url(path: str) -> str:
    from pathlib import Path

    return Path(os.path.abspath(path)).as_uri()
