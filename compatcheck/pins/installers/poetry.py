"""Poetry: its sources and its configuration. It pools its primary sources, and solves for every supported Python."""

import os

from compatcheck.pins.formats.toml import Node
from compatcheck.pins.index_options import EVERY_NAME, PUBLIC_INDEX, IndexOptions, NamedIndex, names
from compatcheck.pins.installers import values
from compatcheck.pins.model import Installer
from compatcheck.pins.parsed_file import ParsedFile


def read_sources(parsed: ParsedFile, poetry: Node) -> None:
    """The first primary source replaces the public index, unless that is listed too, which it is without a URL."""
    sources = [
        (NamedIndex(each["url"].text or PUBLIC_INDEX, each["name"].text or ""), each) for each in _listed(poetry)
    ]
    parsed.named_indexes |= dict.fromkeys(("pypi", "PyPI"), PUBLIC_INDEX) | {each.name: each.url for each, _ in sources}
    primary = [index.url for index, source in sources if _priority(source) in ("default", "primary")]
    secondary = [index.url for index, source in sources if _priority(source) == "secondary"]
    main = next(iter(primary), None) if PUBLIC_INDEX not in primary else None
    parsed.tool_options[Installer.POETRY] = [
        IndexOptions(
            index_url=main,
            extra_index_urls=tuple(url for url in primary + secondary if url not in (main, PUBLIC_INDEX)),
            supplemental=tuple(index.url for index, source in sources if _priority(source) == "supplemental"),
            named=tuple(index for index, _ in sources),
        )
    ]


def configuration(parsed: ParsedFile) -> list[IndexOptions]:
    """A variable, then the project's poetry.toml, then the user's config.toml."""
    folder = os.environ.get("POETRY_CONFIG_DIR") or values.application_folder("pypoetry")
    tables = (values.project_table(parsed, "poetry.toml"), values.user_table(f"{folder}/config.toml", "Poetry"))

    def setting(key: str) -> Node:
        variable = Node(os.environ.get(f"POETRY_SOLVER_{key.upper().replace('-', '_')}"))
        return next(filter(None, (variable, *(table["solver"][key] for table in tables))), Node(None))

    if not (days := setting("min-release-age").value) or days == "0":
        return []
    exempt = tuple((name, "") for name in names(*setting("min-release-age-exclude").texts()))
    return [IndexOptions(cutoffs=exempt + values.cutoffs(parsed, EVERY_NAME, f"{days} days"))]


def _listed(poetry: Node) -> list[Node]:
    return [source for source in poetry["source"].items() if source["url"].text or source["name"].text]


def _priority(source: Node) -> str:
    """Older releases of Poetry wrote `secondary = true`, and pooled those sources with the rest."""
    return source["priority"].text or ("secondary" if source["secondary"].value is True else "primary")
