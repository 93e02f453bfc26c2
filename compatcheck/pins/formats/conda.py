"""A conda environment with its pip section, and conda-lock's lock."""

import re

from compatcheck.pins.formats.conda_specs import conda_platform, declare_conda, is_for_target
from compatcheck.pins.formats.requirements_file import RequirementsReader
from compatcheck.pins.formats.toml import Node
from compatcheck.pins.formats.yaml_tables import parse_yaml
from compatcheck.pins.parsed_file import FILE, LOCK, ParsedFile
from compatcheck.pins.versions import agree

_SELECTOR_COMMENT = re.compile(r"#\s*\[(not )?(linux|osx|win|unix)\]")


def read_conda_environment(parsed: ParsedFile, path: str) -> None:
    document = parsed.read(path)
    if "dependencies" not in document.text:  # many other files have such a name
        return
    dependencies = parse_yaml(document)["dependencies"]
    reader = RequirementsReader(parsed, FILE)
    for dependency in dependencies.items() if isinstance(dependencies.value, list) else ():
        selector = _SELECTOR_COMMENT.search(document.lines[dependency.site.line - 1])
        if selector and is_for_target(selector[2], parsed.target) == bool(selector[1]):
            continue
        for spec in _conda_specs(parsed, dependency):
            declare_conda(parsed, spec, dependency.site, FILE)
        for item in dependency["pip"].items():
            if item.text is None:
                parsed.report(item.site, "a requirement must be a string", "put it in quotes")
            elif item.text.strip():
                reader.read_line(item.text.strip(), item.site, FILE)
    _let_pip_replace(parsed)


def read_conda_lock(parsed: ParsedFile, path: str) -> None:
    packages = parse_yaml(parsed.read(path))["package"].items()
    platform = conda_platform(parsed.target, dict.fromkeys(package["platform"].text or "" for package in packages))
    for package in (package for package in packages if package["platform"].text == platform):
        pin, site = f"{package['name'].text}=={package['version'].text}", package["name"].site
        if package["manager"].text == "pip":
            parsed.declare(pin, site, LOCK)
        else:
            declare_conda(parsed, package["url"].text or pin, site, LOCK)


def _conda_specs(parsed: ParsedFile, dependency: Node) -> list[str]:
    """A plain entry, or mamba's `sel(linux): name`."""
    selected = (
        node.text
        for key, node in dependency.entries()
        if key.startswith("sel(") and is_for_target(key[4:-1], parsed.target)
    )
    return [text for text in (dependency.text, *selected) if text]


def _let_pip_replace(parsed: ParsedFile) -> None:
    """pip runs last, and replaces a conda package that doesn't satisfy it."""
    of_pip = {pin.name: pin for pin in parsed.pins if not pin.from_conda}
    parsed.pins[:] = [
        pin
        for pin in parsed.pins
        if not (pin.from_conda and (later := of_pip.get(pin.name)))
        or (later.url is None and agree(pin.specifier, later.specifier))
    ]
