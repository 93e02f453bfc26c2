"""Text from checked code, made safe to show."""

import re
import unicodedata

_CREDENTIAL = re.compile(r"(?<=://)[^/\s'\"]+(?=@)")


def printable(text: str) -> str:
    """`text` on one line, with control characters spelt out so that no terminal obeys them."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)


def without_credentials(text: str) -> str:
    """`text` with the login of each URL starred out. Its length stays, and so do the columns after it."""
    return _CREDENTIAL.sub(lambda login: "*" * len(login[0]), text) if "://" in text else text


def width(text: str) -> int:
    """The terminal columns that printable `text` takes."""
    if text.isascii():
        return len(text)
    return sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in text if not unicodedata.combining(char))


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or f'{noun}s'}"
