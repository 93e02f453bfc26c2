"""pyproject.toml: the standard tables, and the build backends' ways to fill them in."""

import os
import re
from collections.abc import Iterator

from msgspec.structs import replace
from packaging.utils import canonicalize_name

from compatcheck.cache.observations import observed
from compatcheck.pins.formats.poetry import read_poetry
from compatcheck.pins.formats.requirements_file import read_requirements_file
from compatcheck.pins.formats.toml import Node, parse_toml
from compatcheck.pins.installers import pdm, pixi, uv
from compatcheck.pins.markers import all_of
from compatcheck.pins.model import PinKind
from compatcheck.pins.parsed_file import REQUIRED, FileRole, ParsedFile
from compatcheck.pins.setup_py.reader import read_hatch_hook

_FIELDS = {PinKind.REQUIRED: "dependencies", PinKind.EXTRA: "optional-dependencies"}
# A build hook fills in the project's own version, so the name is all that is known.
_TEMPLATED_VERSION = re.compile(r"[=>~]= ?\{\{ ?version ?\}\}")


def read_pyproject(parsed: ParsedFile, path: str) -> None:
    top = parse_toml(parsed.read(path))
    project, tool = top["project"], top["tool"]
    flit = tool["flit"]["metadata"]
    parsed.is_manifest = bool(project or flit or tool["poetry"] or top["dependency-groups"] or tool["uv"]["workspace"])
    parsed.set_name(project["name"].text or flit["dist-name"].text or flit["module"].text)
    parsed.requires_python = project["requires-python"].text or flit["requires-python"].text
    for node, role in _lists(top):
        declare_list(parsed, node, role)
    for node, role in _dynamic_files(top):
        for name in node.items():
            if name.text is not None:
                read_requirements_file(parsed, parsed.relative(parsed.folder, name.text), role, name.site)
    if (top["build-system"]["build-backend"].text or "").startswith("hatchling"):
        _flatten_own_extras(parsed)
    if tool["poetry"]:
        read_poetry(parsed, top)
    uv.read_tool_table(parsed, tool["uv"])
    pdm.read_tool_table(parsed, tool["pdm"])
    pixi.read_tool_table(parsed, tool["pixi"])
    _read_package_folders(parsed, tool)
    parsed.settled = {kind for kind, key in _FIELDS.items() if project[key]}
    _read_hooks(parsed, top)


def declare_list(parsed: ParsedFile, node: Node, role: FileRole) -> None:
    """An array of requirement strings."""
    for item in node.items():
        if item.text is None:
            if not (role.kind is PinKind.GROUP and item["include-group"]):
                parsed.report(item.site, "a requirement must be a string", 'write it such as `"name==1.2"`')
        else:
            # PDM's development groups allow `-e`.
            parsed.declare(_TEMPLATED_VERSION.sub("", item.text.removeprefix("-e ")), item.site, role)


def _lists(top: Node) -> Iterator[tuple[Node, FileRole]]:
    project, tool = top["project"], top["tool"]
    flit = tool["flit"]["metadata"]
    yield project["dependencies"], REQUIRED
    yield flit["requires"], REQUIRED
    # Some of Hatch's hooks only fill a version into lists of their own.
    hooks = [hook for name, hook in tool["hatch"]["metadata"]["hooks"].entries() if name != "requirements_txt"]
    yield from ((hook["dependencies"], REQUIRED) for hook in hooks)
    for table in (*(owner["optional-dependencies"] for owner in (project, *hooks)), flit["requires-extra"]):
        yield from ((node, FileRole(PinKind.EXTRA, name)) for name, node in table.entries())
    for table in (top["dependency-groups"], tool["pdm"]["dev-dependencies"]):
        for name, _ in table.entries():
            yield from ((node, FileRole(PinKind.GROUP, name)) for node in _with_included_groups(table, name))
    for installer in ("uv", "rye"):
        yield tool[installer]["dev-dependencies"], FileRole(PinKind.GROUP, "dev")


def _with_included_groups(groups: Node, name: str) -> list[Node]:
    by_name = {canonicalize_name(key): node for key, node in groups.entries()}
    reached = [canonicalize_name(name)]
    for key in reached:
        included = (canonicalize_name(item["include-group"].text or "") for item in by_name[key].items())
        reached.extend(other for other in dict.fromkeys(included) if other in by_name and other not in reached)
    return [by_name[key] for key in reached]


def _dynamic_files(top: Node) -> Iterator[tuple[Node, FileRole]]:
    setuptools = top["tool"]["setuptools"]["dynamic"]
    hatch = top["tool"]["hatch"]["metadata"]["hooks"]["requirements_txt"]
    yield setuptools["dependencies"]["file"], REQUIRED
    yield hatch["files"] or hatch["filename"], REQUIRED
    for name, node in setuptools["optional-dependencies"].entries():
        yield node["file"], FileRole(PinKind.EXTRA, name)
    for name, node in hatch["optional-dependencies"].entries():
        yield node, FileRole(PinKind.EXTRA, name)


def _flatten_own_extras(parsed: ParsedFile) -> None:
    """Hatchling replaces an extra's reference to the project's other extras with what they hold."""
    extras = [pin for pin in parsed.pins if pin.kind is PinKind.EXTRA]
    for reference in (pin for pin in extras if pin.name == parsed.name):
        reached = list(reference.extras)
        for extra in reached:
            for pin in (pin for pin in extras if canonicalize_name(pin.group or "") == extra):
                if pin.name == parsed.name:
                    reached.extend(other for other in pin.extras if other not in reached)
                else:
                    parsed.pins.append(replace(pin, group=reference.group, marker=all_of(pin.marker, reference.marker)))


def _read_package_folders(parsed: ParsedFile, tool: Node) -> None:
    setuptools, hatch = tool["setuptools"], tool["hatch"]["build"]
    wheel = hatch["targets"]["wheel"]
    folders = [
        *setuptools["packages"]["find"]["where"].texts(),
        *tool["pdm"]["build"]["package-dir"].texts(),
        *tool["maturin"]["python-source"].texts(),
        *tool["uv"]["build-backend"]["module-root"].texts(),
        *(wheel["sources"] or hatch["sources"]).texts(),
    ]
    packages = (wheel["packages"] or hatch["packages"]).texts() + tool["scikit-build"]["wheel"]["packages"].texts()
    for folder in folders + [os.path.dirname(package.strip("/")) for package in packages]:
        parsed.add_package_folder(folder)
    for package, folder_node in setuptools["package-dir"].entries():
        parsed.map_package(package, folder_node.text)


def _read_hooks(parsed: ParsedFile, top: Node) -> None:
    """Dynamic dependencies that nothing here supplies come from a plug-in, and can't be known without running it."""
    dynamic = [item for item in top["project"]["dynamic"].items() if item.text in _FIELDS.values()]
    custom = top["tool"]["hatch"]["metadata"]["hooks"]["custom"]
    if dynamic and custom:
        path = parsed.relative(parsed.folder, custom["path"].text or "hatch_build.py")
        with parsed.reading(path, custom.site):
            if read_hatch_hook(parsed, path):
                return
    # Under another backend, a setup.cfg holds only the settings of tools.
    reads_cfg = (top["build-system"]["build-backend"].text or "setuptools").startswith(("setuptools", "pbr"))
    scripts = ("setup.py", "setup.cfg") if reads_cfg else ("setup.py",)
    has_setup = any(os.path.isfile(observed(parsed.absolute(parsed.folder, name))) for name in scripts)
    supplied = {pin.kind for pin in parsed.pins} | {role.kind for node, role in _dynamic_files(top) if node}
    for item in dynamic if not (has_setup or top["tool"]["poetry"]) else ():
        if item.text not in map(_FIELDS.get, supplied):
            advice = "list them in a requirements file or with `with`, and accept this line with an ignore comment"
            parsed.report(item.site, f"the {item.text} are made by a build plug-in, which is never run", advice)
