"""pixi: pixi.toml, or the same tables under `[tool.pixi]`."""

import re

from packaging.utils import canonicalize_name

from compatcheck.pins.formats.conda_specs import declare_conda, is_for_target
from compatcheck.pins.formats.source_tables import source_url
from compatcheck.pins.formats.toml import Node, parse_toml
from compatcheck.pins.index_options import EVERY_NAME, IndexOptions
from compatcheck.pins.installers import uv, values
from compatcheck.pins.model import Installer, PinKind
from compatcheck.pins.parsed_file import OVERRIDE, REQUIRED, FileRole, ParsedFile


def read_pixi_manifest(parsed: ParsedFile, path: str) -> None:
    read_tool_table(parsed, parse_toml(parsed.read(path)))


def read_tool_table(parsed: ParsedFile, pixi: Node) -> None:
    """A feature counts as a dependency group, unless the default environment has it."""
    if not pixi.entries():
        return
    parsed.is_manifest = True
    workspace, default = pixi["workspace"] or pixi["project"], pixi["environments"]["default"]
    in_default = (default["features"] or default).texts()
    features = [
        (table, REQUIRED if name in in_default else FileRole(PinKind.GROUP, name))
        for name, table in pixi["feature"].entries()
    ]
    options = IndexOptions(cutoffs=values.cutoffs(parsed, EVERY_NAME, workspace["exclude-newer"].value, whole_day=True))
    options = options.over(_index_options(parsed, workspace["pypi-options"]))
    for feature, role in [(pixi, REQUIRED), *features]:
        if role == REQUIRED:
            _read_dependencies(parsed, feature, role)
            options = options.then(_index_options(parsed, feature["pypi-options"]))
        else:
            with parsed.own_indexes():
                _read_dependencies(parsed, feature, role)
                parsed.use_indexes(_index_options(parsed, feature["pypi-options"]))
    parsed.tool_options[Installer.PIXI] = [options]


def _read_dependencies(parsed: ParsedFile, feature: Node, role: FileRole) -> None:
    """An entry for the target's platform replaces the general one."""
    targets = [table for name, table in feature["target"].entries() if is_for_target(name, parsed.target)]
    conda, wheels = (
        {name: entry for table in (feature, *targets) for name, entry in table[key].entries()}
        for key in ("dependencies", "pypi-dependencies")
    )
    for name, entry in conda.items():
        if entry.text is not None or not (entry["path"] or entry["git"]):
            spec = entry["url"].text or f"{name} {entry.text or entry['version'].text or '*'}"
            declare_conda(parsed, spec, (entry["version"] or entry).site, role)
    for name, entry in wheels.items():
        _declare_wheel(parsed, name, entry, role)


def _declare_wheel(parsed: ParsedFile, name: str, entry: Node, role: FileRole) -> None:
    version, site = (entry.text or entry["version"].text or "").strip(), (entry["version"] or entry).site
    if requirement := parsed.parse(name + re.sub(r"^\*$", "", re.sub(r"^(?=\d)", "==", version)), site):
        extras = tuple(sorted(map(canonicalize_name, entry["extras"].texts())))
        requirement = requirement._replace(extras=extras, url=source_url(parsed, entry))
        parsed.add(requirement, site, role, index=entry["index"].text)


def _index_options(parsed: ParsedFile, table: Node) -> IndexOptions:
    for name, entry in table["dependency-overrides"].entries():
        _declare_wheel(parsed, name, entry, OVERRIDE)
    links = (link["url"].text or link["path"].text for link in table["find-links"].items())
    return IndexOptions(
        index_url=table["index-url"].text,
        extra_index_urls=tuple(table["extra-index-urls"].texts()),
        find_links=tuple(parsed.address_of(link) for link in links if link),
        strategy=uv.STRATEGIES.get(table["index-strategy"].text or ""),
        prereleases=table["prerelease-mode"].text == "allow",
    )
