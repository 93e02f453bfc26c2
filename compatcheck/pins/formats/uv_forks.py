"""A uv.lock with conflicting extras or groups holds several versions of a library. Its graph says which goes where."""

from collections import defaultdict

from compatcheck.model.target import Target
from compatcheck.pins.formats.toml import Node
from compatcheck.pins.markers import NEVER, all_of, any_of, holds_with

_OPTION_TABLES = {"extra": "optional-dependencies", "group": "dev-dependencies"}


def fork_markers(packages: list[Node], target: Target) -> dict[int, str | None]:
    """By position, for each version of such a library: a marker on the extras or groups that install it."""
    by_name: dict[str | None, list[int]] = defaultdict(list)
    for position, package in enumerate(packages):
        by_name[package["name"].text].append(position)
    members = [package for package in packages if package["source"]["virtual"] or package["source"]["editable"]]
    always = [edge for member in members for edge in member["dependencies"].items()]
    reached = {"": _reached(always, "", packages, by_name, target)}
    for member in members:
        project = member["name"].text or ""
        for kind, table in _OPTION_TABLES.items():
            for option, edges in member[table].entries():
                selected = f"{kind}-{len(project)}-{project}-{option}"  # as the lock's own markers spell it
                found = _reached(always + edges.items(), selected, packages, by_name, target)
                reached[option] = reached.get(option, set()) | found
    forked = (position for positions in by_name.values() if len(positions) > 1 for position in positions)
    return {position: _marker(position, reached) for position in forked}


def _reached(
    edges: list[Node], selected: str, packages: list[Node], by_name: dict[str | None, list[int]], target: Target
) -> set[int]:
    pending, seen = list(edges), set[tuple[int, str]]()
    for edge in pending:
        for position in by_name.get(edge["name"].text, ()) if holds_with(edge["marker"].text, target, selected) else ():
            package = packages[position]
            if all(edge[key].value in (None, package[key].value) for key in ("version", "source")):
                for extra in (extra for extra in ("", *edge["extra"].texts()) if (position, extra) not in seen):
                    seen.add((position, extra))
                    pending += (package["optional-dependencies"][extra] if extra else package["dependencies"]).items()
    return {position for position, _ in seen}


def _marker(position: int, reached: dict[str, set[int]]) -> str | None:
    if position in reached[""]:
        return all_of(*(f'extra != "{option}"' for option, found in reached.items() if position not in found))
    return any_of(*(f'extra == "{option}"' for option, found in reached.items() if position in found)) or NEVER
