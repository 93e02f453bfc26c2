"""pip: its variables and files. It pools the files of all its indexes."""

import configparser
import os
import sys
from collections.abc import Mapping

from compatcheck.cache.observations import observed
from compatcheck.pins.formats.requirements_file import read_named_files, selection_options
from compatcheck.pins.index_options import EVERY_NAME, IndexOptions
from compatcheck.pins.installers import values
from compatcheck.pins.parsed_file import ParsedFile
from compatcheck.support.errors import CompatcheckError


def user_options(parsed: ParsedFile) -> list[IndexOptions]:
    """From the variables, and from the files. As in pip, a variable replaces the files' value."""
    variables = {_option(name[4:]): value for name, value in os.environ.items() if name.startswith("PIP_") and value}
    files = {option: value for option, value in _file_options().items() if option not in variables}
    files.setdefault("cert", os.environ.get("REQUESTS_CA_BUNDLE") or os.environ.get("CURL_CA_BUNDLE") or "")
    read_named_files(parsed, (variables | files).get("constraint", ""), "pip's `constraint`")
    return [_options(parsed, variables), _options(parsed, files)]


def _option(name: str) -> str:
    return name.lower().replace("_", "-").removeprefix("--")


def _options(parsed: ParsedFile, given: Mapping[str, str]) -> IndexOptions:
    flags = {f"--{name}": [""] for name in ("pre", "prefer-binary") if values.is_on(given.get(name))}
    lists = {f"--{name}": [given.get(name, "")] for name in ("all-releases", "only-final", "only-binary")}
    return (
        IndexOptions(
            index_url=given.get("index-url") or None,
            extra_index_urls=tuple(given.get("extra-index-url", "").split()),
            find_links=tuple(values.anchored(link, ".") for link in given.get("find-links", "").split()),
            no_index=values.is_on(given.get("no-index")),
            cutoffs=values.cutoffs(parsed, EVERY_NAME, given.get("uploaded-prior-to")),
            trusted_hosts=tuple(given.get("trusted-host", "").split()),
            ca_bundle=os.path.expanduser(given.get("cert", "")) or None,
            client_cert=os.path.expanduser(given.get("client-cert", "")) or None,
            proxy=given.get("proxy") or None,
            timeout=values.number(given.get("timeout") or given.get("default-timeout"), "pip's timeout") or None,
            retries=values.count(given.get("retries"), "pip's retries"),
        )
        .over(selection_options(flags | lists))
        .of_the_user()
    )


def _file_options() -> dict[str, str]:
    parser = configparser.RawConfigParser(strict=False)
    for path in _files():
        try:
            parser.read_string(values.user_document(path).text)
        except configparser.Error:
            # The parser's own message quotes the line, which may hold a password.
            raise CompatcheckError(f"{path}: pip's settings file is not valid INI") from None
    sections = [section for section in ("global", "install") if parser.has_section(section)]
    return {_option(name): value.strip() for section in sections for name, value in parser.items(section)}


def _files() -> list[str]:
    """In pip's order, in which a later file wins."""
    given = os.environ.get("PIP_CONFIG_FILE", "")
    if given == os.devnull:
        return []
    name, home = "pip.ini" if os.name == "nt" else "pip.conf", os.path.expanduser("~")
    shared = [*(os.path.join(folder, "pip") for folder in values.shared_folders()), "/etc"]
    own = [os.path.join(home, "pip" if os.name == "nt" else ".pip"), os.path.join(values.user_folder(), "pip")]
    if sys.platform == "darwin":
        shared.append("/Library/Application Support/pip")
        own.append(os.path.join(home, "Library/Application Support/pip"))
    environments = [sys.prefix, os.environ.get("VIRTUAL_ENV") or sys.prefix]
    folders = [*shared, *([] if os.path.exists(observed(given)) else own), *environments]
    return [*(os.path.join(folder, name) for folder in folders), given]
