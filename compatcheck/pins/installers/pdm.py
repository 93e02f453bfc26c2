"""PDM: its sources, its `resolution` table and its configuration."""

import os

from packaging.utils import canonicalize_name

from compatcheck.pins.formats.pip_syntax import expand_variables
from compatcheck.pins.formats.requirements_file import read_named_files
from compatcheck.pins.formats.toml import Node
from compatcheck.pins.index_options import EVERY_NAME, PUBLIC_INDEX, IndexOptions, IndexStrategy, NamedIndex, names
from compatcheck.pins.installers import values
from compatcheck.pins.model import Installer
from compatcheck.pins.parsed_file import OVERRIDE, ParsedFile

_MAIN_SOURCE = "pypi"
_BACKEND_ONLY = ("build", "version")  # any installer may build a project with PDM's backend


def read_tool_table(parsed: ParsedFile, pdm: Node) -> None:
    if all(key in _BACKEND_ONLY for key, _ in pdm.entries()):
        return
    resolution = pdm["resolution"]
    for name, node in resolution["overrides"].entries():
        value = (node.text or "").strip()
        separator = " @ " if "://" in value else "==" if value[:1].isdigit() else ""
        parsed.declare(name if value == "*" else f"{name}{separator}{value}", node.site, OVERRIDE)
    for item in resolution["excludes"].items():
        parsed.exclude(item.text or "", item.site)
    by_package = [(canonicalize_name(name), node) for name, node in resolution["exclude-newer-override"].entries()]
    cutoffs = [*by_package, (EVERY_NAME, resolution["exclude-newer"])]
    selection = IndexOptions(
        prereleases=True in (resolution["allow-prereleases"].value, pdm["allow_prereleases"].value),
        only_binary=_names(resolution["only-binary"]),
        prefer_binary=_names(resolution["prefer-binary"]),
        cutoffs=sum((values.cutoffs(parsed, name, node.value) for name, node in cutoffs), ()),
    )
    in_order = resolution["respect-source-order"].value is True
    sources = [(source["name"].text or "", source) for source in pdm["source"].items()]
    parsed.tool_options[Installer.PDM] = [_sources(parsed, sources, in_order=in_order).over(selection)]


def configuration(parsed: ParsedFile) -> list[IndexOptions]:
    """The variables, then the project's pdm.toml, then the user's config.toml."""
    get = os.environ.get
    read_named_files(parsed, get("PDM_OVERRIDE", ""), "PDM_OVERRIDE", overrides=True)
    variables = IndexOptions(
        index_url=get("PDM_PYPI_URL") or None,
        from_repository=False,
        only_binary=names(get("PDM_ONLY_BINARY", "")),
        prefer_binary=names(get("PDM_PREFER_BINARY", "")),
    )
    user = values.user_table(get("PDM_CONFIG_FILE") or f"{values.application_folder('pdm')}/config.toml", "PDM")
    options = [variables]
    for table, from_repository in ((values.project_table(parsed, "pdm.toml"), True), (user, False)):
        stored = table["pypi"]
        ignored = values.is_on(get("PDM_IGNORE_STORED_INDEX")) or stored["ignore_stored_index"].value is True
        sources = [] if ignored else [(_MAIN_SOURCE, stored), *stored.entries()]
        cutoffs = values.cutoffs(parsed, EVERY_NAME, table["strategy"]["exclude-newer"].value)
        found = _sources(parsed, sources, in_order=False).over(IndexOptions(cutoffs=cutoffs))
        options.append(found if from_repository else found.of_the_user())
    return options


def _sources(parsed: ParsedFile, sources: list[tuple[str, Node]], *, in_order: bool) -> IndexOptions:
    """The source named `pypi` is the main index. If there is none, the public index comes first."""
    indexes = [(_index(parsed, name, source), source) for name, source in sources if source["url"].text]
    main = next((index.url for index, _ in indexes if index.name == _MAIN_SOURCE), None)
    urls = [index.url for index, _ in indexes if in_order or index.url != main]
    unverified = (values.host_of(index.url) for index, source in indexes if source["verify_ssl"].value is False)
    return IndexOptions(
        index_url=main,
        extra_index_urls=(PUBLIC_INDEX, *urls) if in_order and main is None else tuple(urls),
        named=tuple(index for index, _ in indexes),
        strategy=IndexStrategy.FIRST_MATCH if in_order else None,
        trusted_hosts=tuple(unverified),
        logins=tuple(login for index, source in indexes for login in _login(index.url, source)),
    )


def _index(parsed: ParsedFile, name: str, source: Node) -> NamedIndex:
    url, flat = source["url"].text or "", source["type"].text == "find_links"
    return NamedIndex(
        parsed.address_of(expand_variables(url, any_case=True)),
        name,
        flat,
        only_source_of=tuple(source["include_packages"].texts()),
        never_source_of=tuple(source["exclude_packages"].texts()),
    )


def _login(url: str, source: Node) -> tuple[str, ...]:
    return values.with_login(url, source["username"].text or "", source["password"].text or "")


def _names(node: Node) -> tuple[str, ...]:
    return (EVERY_NAME,) if node.value is True else names(*node.texts())
