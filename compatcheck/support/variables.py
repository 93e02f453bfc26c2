"""Keeps the values of expanded variables out of the URLs that are printed and stored.

A repository may write a token into a URL's path, as in `https://example.test/${TOKEN}/simple`. Everywhere but in the
request itself, the value is replaced by a placeholder: the variable's name, and a digest that keeps cache keys apart.
"""

import hashlib
import os
import re

_SHORTEST_VALUE = 8  # a shorter one is a flavour such as `cpu`, and would match unrelated text
_SHORTEST_FOLDER = 16  # the same, where the variable holds a whole URL
_PLACEHOLDER = re.compile(r"\$\{(\w+)\.[0-9a-f]{12}\}")
_FOLDERS = re.compile(r"(\w+://[^/]*)([^?#]*?)(/[^/?#]*\.(?:whl|gz|zip|html)(?:\.metadata)?)?([?#].*)?", re.DOTALL)

_expanded: dict[str, str] = {}  # each secret with its placeholder


def expanded_value(name: str) -> str | None:
    """The value of a variable that a repository's file names. From now on it is hidden in URLs."""
    _expanded.update(_placeholders(name))
    return os.environ.get(name)


def hide_values(url: str) -> str:
    parts = _FOLDERS.fullmatch(url) if _expanded else None
    if parts is None:
        return url
    folders = parts[2]
    for secret, placeholder in list(_expanded.items()):
        folders = folders.replace(secret, placeholder)
    return url[: parts.start(2)] + folders + url[parts.end(2) :]


def restore_values(url: str) -> str:
    """Only someone who knows a value can write its placeholder, so a server can't ask for a variable this way."""

    def restored(found: re.Match[str]) -> str:
        return next((secret for secret, each in _placeholders(found[1]).items() if each == found[0]), found[0])

    return _PLACEHOLDER.sub(restored, url)


def _placeholders(name: str) -> dict[str, str]:
    value = os.environ.get(name, "")
    is_url = "://" in value
    secrets = re.split("[?#]", value)[0].split("/")[3:] if is_url else [value.strip("/")]
    long_enough = (each for each in secrets if len(each) >= (_SHORTEST_FOLDER if is_url else _SHORTEST_VALUE))
    return {each: f"${{{name}.{hashlib.sha256(os.fsencode(each)).hexdigest()[:12]}}}" for each in long_enough}
