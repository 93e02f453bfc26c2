"""The `[tool.uv]` table of a pyproject.toml or of a script's header."""

import glob
import os

from msgspec.structs import replace
from packaging.utils import canonicalize_name

from compatcheck.pins.formats.source_tables import source_url
from compatcheck.pins.formats.toml import Node
from compatcheck.pins.markers import holds
from compatcheck.pins.model import IndexOptions, Pin
from compatcheck.pins.parsed_file import CONSTRAINT, ParsedFile


def read_uv_settings(parsed: ParsedFile, uv: Node) -> None:
    """Call it once the requirements are read, since `sources` says where they come from."""
    if not uv:
        return
    for item in uv["constraint-dependencies"].items() + uv["override-dependencies"].items():
        parsed.declare(item.text or "", item.site, CONSTRAINT)
    _read_indexes(parsed, uv)
    sources: dict[str, Node] = {canonicalize_name(name): node for name, node in uv["sources"].entries()}
    parsed.pins[:] = [_sourced(parsed, pin, sources[pin.name]) if pin.name in sources else pin for pin in parsed.pins]
    members = _folders(parsed, uv["workspace"]["members"]) - _folders(parsed, uv["workspace"]["exclude"])
    parsed.workspace_members.extend(sorted(members))


def _read_indexes(parsed: ParsedFile, uv: Node) -> None:
    for index in uv["index"].items():
        url = index["url"].text
        if url and (index["format"].text == "flat" or "://" not in url):
            parsed.add_find_links(url, parsed.folder)
        elif url:
            parsed.named_indexes[index["name"].text or url] = url
            if index["explicit"].value is not True:
                parsed.add_index(url, default=index["default"].value is True)
    for location in uv["find-links"].texts():
        parsed.add_find_links(location, parsed.folder)
    parsed.use_indexes(
        IndexOptions(
            index_url=uv["index-url"].text,
            extra_index_urls=tuple(uv["extra-index-url"].texts()),
            trusted_hosts=tuple(uv["allow-insecure-host"].texts()),
            no_index=uv["no-index"].value is True,
            prereleases=uv["prerelease"].text == "allow",
        )
    )


def _sourced(parsed: ParsedFile, pin: Pin, sources: Node) -> Pin:
    for source in sources.items():
        only_for = source["extra"].text or source["group"].text
        if only_for in (None, pin.group) and holds(source["marker"].text, parsed.target):
            return replace(
                pin, url=source_url(parsed, source), index=parsed.named_indexes.get(source["index"].text or "")
            )
    return pin


def _folders(parsed: ParsedFile, patterns: Node) -> set[str]:
    base = parsed.absolute(parsed.folder)
    found = (path for pattern in patterns.texts() for path in glob.glob(pattern, root_dir=base, recursive=True))
    return {parsed.relative(base, path) for path in found if os.path.isfile(os.path.join(base, path, "pyproject.toml"))}
