"""The tables in which uv, Poetry, PDM and Pipenv say that a distribution doesn't come from an index."""

import re

from compatcheck.pins.formats.toml import Node
from compatcheck.pins.parsed_file import ParsedFile

VERSION_CONTROL = ("git", "hg", "svn", "bzr")

_PUBLIC_FILE = re.compile(r"/packages/[0-9a-f]{2}/[0-9a-f]{2}/[0-9a-f]{60}/")


def is_public_file(url: str) -> bool:
    """Whether the path is laid out as the public index's are. The user's mirror then has the file too."""
    return bool(_PUBLIC_FILE.search(url))


def source_url(parsed: ParsedFile, table: Node) -> str | None:
    """The direct reference in `table`, if it has one."""
    for system in VERSION_CONTROL:
        if repository := table[system].text:
            return f"{system}+{repository.removeprefix(f'{system}+')}"
    location = table["path"].text or table["url"].text or table["file"].text
    return parsed.url_of(location) if location else None
