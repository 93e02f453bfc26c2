"""The `[tool.uv]` table of a pyproject.toml or of a script's header."""

import glob
import os

from msgspec.structs import replace

from compatcheck.pins.formats.source_tables import source_url
from compatcheck.pins.formats.toml import Node
from compatcheck.pins.markers import holds
from compatcheck.pins.model import DeclaredIndexes, Pin
from compatcheck.pins.parsed_file import CONSTRAINT, ParsedFile
from compatcheck.pins.requirement import normalised


def read_uv_settings(sheet: ParsedFile, uv: Node) -> None:
    """Call it once the requirements are on the sheet, since `sources` says where they come from."""
    if not uv:
        return
    for item in uv["constraint-dependencies"].items() + uv["override-dependencies"].items():
        sheet.declare(item.text or "", item.site, CONSTRAINT)
    _read_indexes(sheet, uv)
    sources = {normalised(name): node for name, node in uv["sources"].entries()}
    sheet.pins[:] = [_sourced(sheet, pin, sources[pin.name]) if pin.name in sources else pin for pin in sheet.pins]
    members = _folders(sheet, uv["workspace"]["members"]) - _folders(sheet, uv["workspace"]["exclude"])
    sheet.workspace_members.extend(sorted(members))


def _read_indexes(sheet: ParsedFile, uv: Node) -> None:
    for index in uv["index"].items():
        url = index["url"].text
        if url and (index["format"].text == "flat" or "://" not in url):
            sheet.add_find_links(url, sheet.folder)
        elif url:
            sheet.named_indexes[index["name"].text or url] = url
            if index["explicit"].value is not True:
                sheet.add_index(url, default=index["default"].value is True)
    for location in uv["find-links"].texts():
        sheet.add_find_links(location, sheet.folder)
    sheet.use_indexes(
        DeclaredIndexes(
            index_url=uv["index-url"].text,
            extra_index_urls=tuple(uv["extra-index-url"].texts()),
            trusted_hosts=tuple(uv["allow-insecure-host"].texts()),
            no_index=uv["no-index"].value is True,
            prereleases=uv["prerelease"].text == "allow",
        )
    )


def _sourced(sheet: ParsedFile, pin: Pin, sources: Node) -> Pin:
    for source in sources.items():
        only_for = source["extra"].text or source["group"].text
        if only_for in (None, pin.group) and holds(source["marker"].text, sheet.target):
            return replace(
                pin, url=source_url(sheet, source), index=sheet.named_indexes.get(source["index"].text or "")
            )
    return pin


def _folders(sheet: ParsedFile, patterns: Node) -> set[str]:
    base = sheet.absolute(sheet.folder)
    found = (path for pattern in patterns.texts() for path in glob.glob(pattern, root_dir=base, recursive=True))
    return {sheet.relative(base, path) for path in found if os.path.isfile(os.path.join(base, path, "pyproject.toml"))}
