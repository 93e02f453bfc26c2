"""Pipfile and Pipfile.lock."""

import json
import re

from packaging.utils import canonicalize_name

from compatcheck.pins.documents import Position, UnreadableFileError
from compatcheck.pins.formats.source_tables import source_url
from compatcheck.pins.formats.toml import Node, parse_toml
from compatcheck.pins.installers.pipenv import read_sources
from compatcheck.pins.markers import all_of
from compatcheck.pins.model import PinKind
from compatcheck.pins.parsed_file import FILE, LOCK, REQUIRED, FileRole, ParsedFile

_SETTINGS = ("source", "requires", "pipenv", "scripts")


def read_pipfile(parsed: ParsedFile, path: str) -> None:
    role = FILE if parsed.beside_manifest else REQUIRED
    top = parse_toml(parsed.read(path))
    read_sources(parsed, top["source"], top["pipenv"])
    _read_python(parsed, top["requires"])
    for category, table in top.entries():
        group = FileRole(PinKind.GROUP, category.removesuffix("-packages"))
        for name, entry in table.entries() if category not in _SETTINGS else ():
            _declare(parsed, name, entry, (entry["version"] or entry).site, role if category == "packages" else group)


def read_pipfile_lock(parsed: ParsedFile, path: str) -> None:
    document = parsed.read(path)
    try:
        top = Node(json.loads(document.text))
    except (ValueError, RecursionError) as error:
        raise UnreadableFileError(f"it is not valid JSON: {error}", getattr(error, "lineno", 1)) from error
    read_sources(parsed, top["_meta"]["sources"], Node(None))
    _read_python(parsed, top["_meta"]["requires"])
    offset = 0
    for category, table in top.entries():
        for name, entry in table.entries() if category != "_meta" else ():
            offset = max(document.text.find(f'"{name}":', offset), offset)
            _declare(parsed, name, entry, Position(path, document.line_at(offset)), LOCK)


def _read_python(parsed: ParsedFile, requires: Node) -> None:
    written = requires["python_full_version"].text or requires["python_version"].text or ""
    parsed.python = f"=={written}.*" if re.fullmatch(r"3\.\d+(\.\d+)?", written) else None


def _declare(parsed: ParsedFile, name: str, entry: Node, site: Position, role: FileRole) -> None:
    version = (entry.text or entry["version"].text or "").strip()
    version = "" if version == "*" else f"=={version}" if version[:1].isdigit() else version
    requirement = parsed.parse(f"{name}{version}", site)
    if requirement is None:
        return
    variables = parsed.target.marker_environment()
    tests = [f"{key} {node.text}" for key, node in entry.entries() if key in variables]
    requirement = requirement._replace(
        extras=requirement.extras + tuple(map(canonicalize_name, entry["extras"].texts())),
        marker=all_of(requirement.marker, entry["markers"].text, *tests),
        url=source_url(parsed, entry),
    )
    hashes = re.findall(r"sha256:(\w{64})", " ".join(entry["hashes"].texts()))
    parsed.add(requirement, site, role, parsed.named_indexes.get(entry["index"].text or ""), tuple(hashes))
