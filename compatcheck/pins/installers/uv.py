"""uv: `[tool.uv]`, uv.toml and its variables, which share one vocabulary."""

import glob
import os
import re
from collections.abc import Iterator

from msgspec.structs import replace
from packaging.utils import canonicalize_name

from compatcheck.cache.observations import observed
from compatcheck.pins.formats.requirements_file import read_named_files
from compatcheck.pins.formats.source_tables import source_url
from compatcheck.pins.formats.toml import Node
from compatcheck.pins.index_options import EVERY_NAME, IndexOptions, IndexStrategy, NamedIndex, ResolutionMode, names
from compatcheck.pins.installers import values
from compatcheck.pins.markers import holds
from compatcheck.pins.model import Installer, Pin
from compatcheck.pins.parsed_file import CONSTRAINT, FileRole, PackageSource, ParsedFile

RULES = IndexOptions(
    strategy=IndexStrategy.FIRST_INDEX, ignores_python_caps=True, prefers_stable=True, from_repository=False
)

STRATEGIES = {
    "first-index": IndexStrategy.FIRST_INDEX,
    "unsafe-first-match": IndexStrategy.FIRST_MATCH,
    "unsafe-best-match": IndexStrategy.POOLED,
}
_SAME_IN_VARIABLES = ("index-strategy", "prerelease", "resolution", "exclude-newer", "torch-backend")
_TORCH_PACKAGES = (
    *("torch", "torchaudio", "torchvision", "torchtext", "torchdata", "torchserve", "torcharrow", "torchcsprng"),
    *("torchdistx", "torch-model-archiver", "torch-tb-profiler", "triton", "pytorch-triton*"),
)


def read_tool_table(parsed: ParsedFile, uv: Node) -> None:
    """`[tool.uv]` of a manifest or a script. Call it once the requirements are read."""
    if not uv.entries() or [key for key, _ in uv.entries()] == ["build-backend"]:
        return
    _read_limits(parsed, uv)
    parsed.tool_options[Installer.UV] = _options(parsed, uv, parsed.absolute(parsed.folder), from_repository=True)
    for name, sources in uv["sources"].entries():
        parsed.sources[canonicalize_name(name)] = [
            PackageSource(
                source_url(parsed, source),
                parsed.named_indexes.get(source["index"].text or ""),
                source["marker"].text,
                source["extra"].text or source["group"].text,
            )
            for source in sources.items()
        ]
    apply_sources(parsed, parsed.sources)
    members = _folders(parsed, uv["workspace"]["members"]) - _folders(parsed, uv["workspace"]["exclude"])
    parsed.workspace_members.extend(sorted(members))


def apply_sources(parsed: ParsedFile, sources: dict[str, list[PackageSource]]) -> None:
    """Say where each of the pins that `sources` names comes from."""
    if not values.is_on(os.environ.get("UV_NO_SOURCES")):
        parsed.pins[:] = [_sourced(parsed, pin, sources.get(pin.name, [])) for pin in parsed.pins]


def project_file(parsed: ParsedFile) -> list[IndexOptions]:
    """The nearest uv.toml, from the project's folder up to the root. It hides the indexes of `[tool.uv]`."""
    if os.environ.get("UV_CONFIG_FILE") or values.is_on(os.environ.get("UV_NO_CONFIG")):
        return []
    depth = 0 if parsed.folder == "." or Installer.UV in parsed.tool_options else parsed.folder.count("/") + 1
    for above in ("../" * levels for levels in range(depth + 1)):
        if table := values.project_table(parsed, f"{above}uv.toml"):
            _read_limits(parsed, table)
            return _options(parsed, table, parsed.absolute(parsed.folder, above), from_repository=True)
    return []


def variables(parsed: ParsedFile) -> list[IndexOptions]:
    get = os.environ.get
    read_named_files(parsed, get("UV_CONSTRAINT", ""), "UV_CONSTRAINT")
    read_named_files(parsed, get("UV_OVERRIDE", ""), "UV_OVERRIDE", overrides=True)
    table = {key: get(f"UV_{key.upper().replace('-', '_')}") for key in _SAME_IN_VARIABLES} | {
        "index": list(_variable_indexes()),
        "index-url": get("UV_INDEX_URL"),
        "extra-index-url": get("UV_EXTRA_INDEX_URL", "").split(),
        "find-links": [link.strip() for link in get("UV_FIND_LINKS", "").split(",") if link],
        "allow-insecure-host": get("UV_INSECURE_HOST", "").split(),
        "no-build": values.is_on(get("UV_NO_BUILD")),
        "no-build-package": get("UV_NO_BUILD_PACKAGE"),
    }
    current, older = _options(parsed, Node(table), ".", from_repository=False)
    connection = IndexOptions(
        client_cert=get("SSL_CLIENT_CERT") or None,
        timeout=values.number(get("UV_HTTP_TIMEOUT", "").removesuffix("s"), "UV_HTTP_TIMEOUT") or None,
        retries=values.count(get("UV_HTTP_RETRIES"), "UV_HTTP_RETRIES"),
    )
    return [current.over(connection).of_the_user(), older]


def user_files(parsed: ParsedFile) -> list[IndexOptions]:
    """The user's uv.toml and then the system's, or the one that UV_CONFIG_FILE names."""
    folders = (values.user_folder(), *values.shared_folders(), "/etc")
    paths = [os.path.join(folder, "uv", "uv.toml") for folder in folders]
    if given := os.environ.get("UV_CONFIG_FILE"):
        paths = [os.path.abspath(given)]
    elif values.is_on(os.environ.get("UV_NO_CONFIG")):
        paths = []
    tables = ((values.user_table(path, "uv"), os.path.dirname(path)) for path in paths)
    return [each for table, at in tables if table for each in _options(parsed, table, at, from_repository=False)]


def in_order(*sources: list[IndexOptions]) -> list[IndexOptions]:
    """uv tries every `index` entry before any `index-url` or `extra-index-url`, wherever each is set."""
    options = [each for source in sources for each in source]
    return options[::2] + options[1::2]


def with_torch_backend(parsed: ParsedFile, options: list[IndexOptions]) -> list[IndexOptions]:
    """uv has PyTorch's indexes built in. We have no address built in, so we use one that the settings describe."""
    backend = next((each.torch_backend for each in options if each.torch_backend), None)
    if backend is None:
        return options
    for each in options:
        for index in each.named:
            if index.url.rstrip("/").endswith(f"/{backend}"):
                routed = replace(index, only_source_of=_TORCH_PACKAGES)
                return [IndexOptions(named=(routed,), from_repository=each.from_repository), *options]
    advice = "name one backend" if backend == "auto" else f"add an explicit index whose URL ends in /{backend}"
    parsed.notices.append(
        f"uv's torch-backend is {backend}, but PyTorch was looked up in the usual indexes: to read that build, {advice}"
    )
    return options


def _options(parsed: ParsedFile, table: Node, folder: str, *, from_repository: bool) -> list[IndexOptions]:
    """Always two: the second holds only the older spellings, `index-url` and `extra-index-url`."""
    # `uv sync` doesn't read the table of `uv pip`.
    for_pip = Node(None) if os.path.isfile(observed(parsed.absolute(parsed.folder, "uv.lock"))) else table["pip"]
    given = Node({key: node.value for each in (table, for_pip) for key, node in each.entries()})
    indexes = [(entry, _index(parsed, entry, folder)) for entry in table["index"].items() if entry["url"].text]
    searched = [(entry, index.url) for entry, index in indexes if entry["explicit"].value is not True]
    no_build = [EVERY_NAME] * (given["no-build"].value is True)
    by_package = given["exclude-newer-package"].entries()
    cutoffs = [*((canonicalize_name(name), node) for name, node in by_package), (EVERY_NAME, given["exclude-newer"])]
    current = IndexOptions(
        index_url=next((url for entry, url in searched if entry["default"].value is True), None),
        extra_index_urls=tuple(url for entry, url in searched if entry["default"].value is not True),
        find_links=tuple(values.anchored(link, folder) for link in given["find-links"].texts()),
        named=tuple(index for _, index in indexes),
        no_index=given["no-index"].value is True,
        strategy=STRATEGIES.get(given["index-strategy"].text or ""),
        from_repository=from_repository,
        prereleases=given["prerelease"].text == "allow",
        prereleases_of=names(*(n for n, mode in given["prerelease-package"].entries() if mode.text == "allow")),
        only_binary=names(*no_build, *given["no-build-package"].texts(), *given["only-binary"].texts()),
        cutoffs=sum((values.cutoffs(parsed, name, node.value, whole_day=True) for name, node in cutoffs), ()),
        resolution=next((each for each in ResolutionMode if each == given["resolution"].text), None),
        torch_backend=given["torch-backend"].text,
        trusted_hosts=tuple(given["allow-insecure-host"].texts()),
    )
    older = IndexOptions(
        index_url=values.anchored(url, folder) if (url := given["index-url"].text) else None,
        extra_index_urls=tuple(values.anchored(url, folder) for url in given["extra-index-url"].texts()),
        from_repository=from_repository,
    )
    return [current, older]


def _index(parsed: ParsedFile, entry: Node, folder: str) -> NamedIndex:
    """A variable's index replaces the one of the same name, also where a source or the lock refers to that."""
    name, written = entry["name"].text or "", values.anchored(entry["url"].text or "", folder)
    url = next((str(index["url"]) for index in _variable_indexes() if name and index["name"] == name), written)
    url = values.anchored(url, ".")
    parsed.named_indexes |= {name or url: url, written.rstrip("/"): url}
    statuses = tuple(code.value for code in entry["ignore-error-codes"].items() if isinstance(code.value, int))
    return NamedIndex(url, name, entry["format"].text == "flat", statuses)


def _variable_indexes() -> Iterator[dict[str, object]]:
    for variable in ("UV_INDEX", "UV_DEFAULT_INDEX"):
        for text in os.environ.get(variable, "").split():
            name, url = found.groups() if (found := re.fullmatch(r"([\w.-]+)=(.+)", text)) else ("", text)
            yield {"name": name, "url": url, "default": variable == "UV_DEFAULT_INDEX"}


def _read_limits(parsed: ParsedFile, table: Node) -> None:
    for item in table["constraint-dependencies"].items():
        parsed.declare(item.text or "", item.site, CONSTRAINT)
    for item in table["override-dependencies"].items():
        parent = item["package"]["name"].text or item["package"].text
        role = FileRole(CONSTRAINT.kind, overrides=canonicalize_name(parent) if parent else EVERY_NAME)
        for requirement in (item["dependencies"] or item).items():
            parsed.declare(requirement.text or "", requirement.site, role)
    for item in table["exclude-dependencies"].items():
        parsed.exclude(item.text or "", item.site)


def _sourced(parsed: ParsedFile, pin: Pin, sources: list[PackageSource]) -> Pin:
    for source in sources:
        only_here = canonicalize_name(source.only_for or pin.group or "") == canonicalize_name(pin.group or "")
        if only_here and holds(source.marker, parsed.target):
            return replace(pin, url=source.url, index=source.index)
    return pin


def _folders(parsed: ParsedFile, patterns: Node) -> set[str]:
    base = parsed.absolute(parsed.folder)
    for pattern in patterns.texts():  # a new member changes the folder that the wildcard stands in
        observed(os.path.join(base, os.path.dirname(re.split(r"[*?\[]", pattern)[0])))
    found = (path for pattern in patterns.texts() for path in glob.glob(pattern, root_dir=base, recursive=True))
    return {
        parsed.relative(base, path)
        for path in found
        if os.path.isfile(observed(os.path.join(base, path, "pyproject.toml")))
    }
