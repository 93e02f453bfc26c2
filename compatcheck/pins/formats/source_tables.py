"""The tables in which uv, Poetry, PDM and Pipenv say that a distribution doesn't come from an index."""

from compatcheck.pins.formats.toml import Node
from compatcheck.pins.parsed_file import ParsedFile

VERSION_CONTROL = ("git", "hg", "svn", "bzr")


def source_url(parsed: ParsedFile, table: Node) -> str | None:
    """The direct reference in `table`, if it has one."""
    for system in VERSION_CONTROL:
        if repository := table[system].text:
            return f"{system}+{repository.removeprefix(f'{system}+')}"
    location = table["path"].text or table["url"].text or table["file"].text
    return parsed.url_of(location) if location else None
