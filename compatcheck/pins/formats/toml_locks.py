"""The locks that are TOML: uv's, Poetry's, PDM's and PEP 751's. Each is an array of packages."""

import contextlib
import os
import re

from msgspec.structs import replace

from compatcheck.pins.documents import Document, UnreadableFileError
from compatcheck.pins.formats.poetry import python_marker
from compatcheck.pins.formats.source_tables import VERSION_CONTROL, is_public_file, source_url
from compatcheck.pins.formats.toml import Node, parse_toml
from compatcheck.pins.formats.uv_forks import fork_markers
from compatcheck.pins.markers import all_of, any_of
from compatcheck.pins.parsed_file import LOCK, ParsedFile

_FILE_LIST = re.compile(r"^(wheels|files) = \[\n(?:[ \t]+\{ ?(?:url|file|name) = .*\n)++\]", re.MULTILINE)
_SHA256 = re.compile(r"""sha256\W{1,6}([0-9a-f]{64})""")


def read_toml_lock(parsed: ParsedFile, path: str) -> None:
    """`parsed.named_indexes` must hold the manifest's indexes, since a variable may replace one."""
    text = parsed.read(path).text
    keeps_addresses = os.path.basename(path).startswith("pylock")
    top = parse_toml(Document(path, text if keeps_addresses else _FILE_LIST.sub(_only_hashes, text)))
    packages = top["package"] or top["packages"]
    if not (packages or top["version"] or top["metadata"] or top["lock-version"]):
        raise UnreadableFileError("it is not a lock in any known form")
    environments = any_of(*top["environments"].texts())
    forks = fork_markers(packages.items(), parsed.target) if top["conflicts"] else {}
    for position, package in enumerate(packages.items()):
        source = package["source"]
        if source["editable"] or source["virtual"] or source["directory"] or package["directory"]:
            continue
        version, site = package["version"].text, package["name"].site
        requirement = parsed.parse(f"{package['name'].text or ''}{'==' + version if version else ''}", site)
        if requirement is not None:
            hashes = _SHA256.findall(str([package[key].value for key in ("wheels", "files", "sdist", "archive")]))
            marker = forks[position] if position in forks else all_of(_marker(package), environments)
            requirement = requirement._replace(marker=marker, url=_url(parsed, package))
            parsed.add(requirement, site, LOCK, _index(parsed, package), tuple(hashes))
            if keeps_addresses and not package["index"] and (files := _wheel_addresses(parsed, package["wheels"])):
                parsed.pins[-1] = replace(parsed.pins[-1], files=files)


def _only_hashes(files: re.Match[str]) -> str:
    """Lists of files are most of a lock and slow to parse, so each becomes one string, on as many lines."""
    hashes = " ".join(f"sha256:{digest}" for digest in _SHA256.findall(files[0]))
    return f"{files[1]} = '{hashes}'" + "\n" * files[0].count("\n")


def _index(parsed: ParsedFile, package: Node) -> str | None:
    source = package["source"]
    of_poetry = source["url"].text if source["type"].text == "legacy" else None
    if written := source["registry"].text or package["index"].text or of_poetry:
        address = parsed.address_of(written)
        return parsed.named_indexes.get(address.rstrip("/"), address)
    return None


def _wheel_addresses(parsed: ParsedFile, wheels: Node) -> tuple[str, ...]:
    locations = (wheel["url"].text or wheel["path"].text or "" for wheel in wheels.items())
    return tuple(parsed.url_of(each) for each in locations if ".whl" in each and not is_public_file(each))


def _marker(package: Node) -> str | None:
    by_group = [node.text for _, node in package["markers"].entries()]
    # A group that Poetry's table of markers leaves out needs the package everywhere.
    by_group += [None] * (len(package["groups"].items()) - len(by_group)) if by_group else []
    markers = package["resolution-markers"].texts() + package["marker"].texts() + package["markers"].texts()
    if not (markers or by_group) and package["python-versions"].text and not package["groups"]:
        # Older locks of Poetry's distinguish a package's versions by this alone.
        with contextlib.suppress(ValueError):
            return python_marker(package["python-versions"].text)
    return any_of(*markers, *by_group)


def _url(parsed: ParsedFile, package: Node) -> str | None:
    source = package["source"]
    kind = source["type"].text or package["vcs"]["type"].text
    if kind in VERSION_CONTROL:
        return f"{kind}+{source['url'].text or package['vcs']['url'].text}"
    return None if kind == "legacy" else source_url(parsed, source or package["archive"] or package)
