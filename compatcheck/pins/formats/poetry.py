"""The `[tool.poetry]` table."""

import contextlib
import re

from msgspec.structs import replace
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from compatcheck.pins.formats.poetry_versions import alternatives_of, to_specifier
from compatcheck.pins.formats.source_tables import source_url
from compatcheck.pins.formats.toml import Node
from compatcheck.pins.index_options import IndexOptions
from compatcheck.pins.installers.poetry import read_sources
from compatcheck.pins.markers import all_of, any_of, extras_named
from compatcheck.pins.model import PinKind
from compatcheck.pins.parsed_file import CONSTRAINT, REQUIRED, FileRole, ParsedFile, quoted
from compatcheck.pins.requirement import ParsedRequirement

# An optional dependency that no extra lists is installed by hand, like a group.
_UNLISTED = FileRole(PinKind.GROUP, "optional")


def read_poetry(parsed: ParsedFile, top: Node) -> None:
    poetry = top["tool"]["poetry"]
    parsed.set_name(poetry["name"].text)
    read_sources(parsed, poetry)
    for package in poetry["packages"].items():
        parsed.add_package_folder(package["from"].text)
    for name, node in poetry["dependencies"].entries():
        if name.lower() == "python":
            with contextlib.suppress(ValueError):
                parsed.requires_python = parsed.requires_python or to_specifier(node.text or node["version"].text or "")
        elif top["project"]["dependencies"]:
            _enrich(parsed, name, node)
        else:
            for entry in node.items():
                _declare(parsed, name, entry, _roles(name, entry, poetry["extras"]))
    groups = [(name, group["dependencies"]) for name, group in poetry["group"].entries()]
    for group, table in [("dev", poetry["dev-dependencies"]), *groups]:
        for name, node in table.entries():
            for entry in node.items() if name.lower() != "python" else ():
                _declare(parsed, name, entry, [FileRole(PinKind.GROUP, group)])


def python_marker(constraint: str) -> str | None:
    """Poetry's `python = "<3.11"` as a marker. Raises `ValueError`."""
    return any_of(
        *(all_of(*map(_python_test, part.split(","))) if part else None for part in alternatives_of(constraint))
    )


def _python_test(specifier: str) -> str:
    (clause,) = SpecifierSet(specifier)
    variable = "python_full_version" if clause.version.removesuffix(".*").count(".") > 1 else "python_version"
    return f'{variable} {clause.operator} "{clause.version}"'


def _roles(name: str, entry: Node, extras: Node) -> list[FileRole]:
    listing = [
        FileRole(PinKind.EXTRA, extra)
        for extra, members in extras.entries()
        if canonicalize_name(name) in (canonicalize_name(re.split(r"[^\w.-]", text)[0]) for text in members.texts())
    ]
    if extras_named(entry["markers"].text):
        return [REQUIRED]  # `ParsedFile.add` sorts it into the extras that its marker names
    if entry["optional"].value is True:
        return listing or [_UNLISTED]
    return listing or [REQUIRED]


def _enrich(parsed: ParsedFile, name: str, node: Node) -> None:
    """Beside `project.dependencies`, Poetry's table only narrows those and says where they come from."""
    for entry in node.items():
        _allow_prereleases(parsed, name, entry)
        url, index = source_url(parsed, entry), parsed.named_indexes.get(entry["source"].text or "")
        if entry.text or any(entry[key] for key in ("version", "markers", "platform", "python")):
            _declare(parsed, name, entry, [CONSTRAINT])
        else:
            named = canonicalize_name(name)
            parsed.pins[:] = [
                replace(pin, url=url or pin.url, index=index) if pin.name == named else pin for pin in parsed.pins
            ]


def _allow_prereleases(parsed: ParsedFile, name: str, entry: Node) -> None:
    if True in (entry["allow-prereleases"].value, entry["allows-prereleases"].value):
        parsed.use_indexes(IndexOptions(prereleases_of=(canonicalize_name(name),)))


def _declare(parsed: ParsedFile, name: str, entry: Node, roles: list[FileRole]) -> None:
    site = (entry["version"] or entry).site
    platform = entry["platform"].text
    try:
        requirement = ParsedRequirement(
            canonicalize_name(name),
            to_specifier(entry["version"].text or "" if isinstance(entry.value, dict) else str(entry.value)),
            tuple(sorted(map(canonicalize_name, entry["extras"].texts()))),
            all_of(
                python_marker(entry["python"].text or ""),
                platform and f'sys_platform == "{platform}"',
                entry["markers"].text,
            ),
            source_url(parsed, entry),
        )
    except ValueError:
        parsed.report(site, f"the constraint on {quoted(name)} can't be read", 'write it such as `"^1.2"`')
        return
    _allow_prereleases(parsed, name, entry)
    for role in roles:
        parsed.add(requirement, site, role, index=parsed.named_indexes.get(entry["source"].text or ""))
