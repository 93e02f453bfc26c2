"""URLs and paths, and keeping credentials out of them."""

import os
import re
from pathlib import Path

from compatcheck.support.paths import path_of_url, without_mistyped_login
from compatcheck.support.variables import hide_values

# Up to the last `@` of the authority, since people leave one unescaped in a password.
_USERINFO = re.compile(r"(?<=://)[^/]*@")


def is_remote(address: str) -> bool:
    return address[:8].lower().startswith(("http://", "https://"))


def without_login(address: str) -> str:
    """The address to store. The client puts the login back, and the value of any variable in its path."""
    return hide_values(_USERINFO.sub("", address, count=1))


def shown(address: str) -> str:
    """The address for a message. A query may hold a token, and an unescaped `/` may hide a password's end."""
    if "://" not in address:
        return without_mistyped_login(address)
    bare = without_login(address)
    if re.match(r"[^/]*//[^/\[]*:(?!\d*(/|$))", bare):
        bare = hide_values(re.sub(r"(?<=://).*@", "", address, count=1))
    return re.split(r"[?#]", bare, maxsplit=1)[0]


def local_path(address: str) -> str | None:
    """The path that a `file:` URL or a plain path names, or None for any other URL."""
    if address[:5].lower() == "file:":
        return path_of_url(address)
    return None if "://" in address else address


def file_url(path: str) -> str:
    return Path(os.path.abspath(path)).as_uri()
