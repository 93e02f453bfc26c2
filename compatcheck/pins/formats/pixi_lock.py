"""pixi.lock, which lists the packages of each environment and platform by their addresses."""

import re

from msgspec.structs import replace

from compatcheck.pins.documents import UnreadableFileError
from compatcheck.pins.formats.conda_specs import conda_platform, declare_conda
from compatcheck.pins.formats.source_tables import is_public_file
from compatcheck.pins.formats.toml import Node
from compatcheck.pins.formats.yaml_tables import parse_yaml
from compatcheck.pins.parsed_file import LOCK, ParsedFile


def read_pixi_lock(parsed: ParsedFile, path: str) -> None:
    """The default environment decides. The others add the packages that it lacks."""
    top = parse_yaml(parsed.read(path))
    if not top["environments"]:
        raise UnreadableFileError("it is not a lock in any known form")
    # Before version 6, a package had a `url` or a `path`.
    keys = ("conda", "pypi", "url", "path")
    details = {package[key].text: package for package in top["packages"].items() for key in keys if package[key].text}
    seen: set[str] = set()
    for _, environment in sorted(top["environments"].entries(), key=lambda entry: entry[0] != "default"):
        first, platforms = len(parsed.pins), environment["packages"]
        for entry in platforms[conda_platform(parsed.target, dict(platforms.entries()))].items():
            if address := entry["conda"].text:
                _add_conda(parsed, entry, address, details.get(address, Node(None)))
            elif entry["pypi"].text in details:
                _add_wheel(parsed, entry, details[entry["pypi"].text])
        parsed.pins[first:] = [pin for pin in parsed.pins[first:] if pin.name not in seen]
        seen.update(pin.name for pin in parsed.pins[first:])


def _add_conda(parsed: ParsedFile, entry: Node, address: str, package: Node) -> None:
    """Its `purls`, where the lock has them, say which distribution it is, or that it is none."""
    first = len(parsed.pins)
    if ".conda" in address or ".tar.bz2" in address:  # and not a source package
        declare_conda(parsed, address, entry.site, LOCK)
    names = re.findall(r"pkg:pypi/([a-z0-9-]+)(?![\w.])", " ".join(package["purls"].texts()))
    if names or package["purls"].value == []:
        parsed.pins[first:] = [replace(pin, name=name) for pin in parsed.pins[first:] for name in names[:1]]


def _add_wheel(parsed: ParsedFile, entry: Node, package: Node) -> None:
    address, name = (entry["pypi"].text or "").removeprefix("direct+"), package["name"].text
    if address.startswith("git+"):
        parsed.declare(f"{name} @ {address}", entry.site, LOCK)
    elif "://" in address or address.endswith(".whl"):  # and not a project of this tree
        requirement = parsed.parse(f"{name}=={package['version'].text}", entry.site)
        if requirement is not None:
            parsed.add(requirement, entry.site, LOCK, hashes=tuple(package["sha256"].texts()))
            if address.endswith(".whl") and not is_public_file(address):
                parsed.pins[-1] = replace(parsed.pins[-1], files=(parsed.url_of(address),))
