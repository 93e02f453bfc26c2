"""Pipenv: the sources of a Pipfile or its lock."""

import re
from urllib.parse import quote

from compatcheck.pins.formats.pip_syntax import expand_variables
from compatcheck.pins.formats.toml import Node
from compatcheck.pins.index_options import IndexOptions, NamedIndex
from compatcheck.pins.installers import values
from compatcheck.pins.model import Installer
from compatcheck.pins.parsed_file import ParsedFile

_VARIABLE = re.compile(r"\$(?:\{(\w+)\}|(\w+))", re.ASCII)


def read_sources(parsed: ParsedFile, sources: Node, settings: Node) -> None:
    """The first source is the main index. A package must name any other, unless the settings open them all."""
    listed = [(source, _expanded(source["url"].text or "")) for source in sources.items() if source["url"].text]
    named = tuple(NamedIndex(url, source["name"].text or "") for source, url in listed)
    parsed.named_indexes |= {index.name or index.url: index.url for index in named[1:]}
    search_all = settings["install_search_all_sources"].value is True
    unverified = (url for source, url in listed if str(source["verify_ssl"].value).lower() == "false")
    parsed.tool_options[Installer.PIPENV] = [
        IndexOptions(
            index_url=named[0].url if named else None,
            extra_index_urls=tuple(index.url for index in named[1:] if search_all),
            named=named,
            prereleases=settings["allow_prereleases"].value is True,
            trusted_hosts=tuple(map(values.host_of, unverified)),
        )
    ]


def _expanded(url: str) -> str:
    """Pipenv takes `$NAME` as well as `${NAME}`, and escapes a value that stands in the login."""
    login_end = login.end() if (login := re.match(r"\w+://[^/]*@", url)) else 0

    def value(match: re.Match[str]) -> str:
        written = f"${{{match[1] or match[2]}}}"
        found = expand_variables(written, any_case=True)
        if found == written:
            return match[0]
        return quote(found, safe=":%", errors="surrogateescape") if match.end() < login_end else found

    return _VARIABLE.sub(value, url)
