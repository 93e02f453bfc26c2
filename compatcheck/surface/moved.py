"""Where a name or a module that is absent now lives in the same wheel."""

import re

from compatcheck.queries import Failure, FailureKind, Query
from compatcheck.surface.sources import module_of, source_members, texts_of
from compatcheck.wheels.model import Wheel

MOST_HOMES = 3
MOST_BYTES = 4 << 20  # of source, nearest to the old place first: this is only advice


def homes_of(wheel: Wheel, query: Query, failure: Failure) -> tuple[str, ...]:
    """The few modules that define the missing name, or that are named as the missing module is."""
    place, _, last = failure.missing.rpartition(".")
    if failure.kind is FailureKind.CALL or "(" in place or place.rpartition(".")[2][:1].isupper():
        return ()
    members = source_members(wheel, failure.missing.partition(".")[0])
    name = query.name if failure.kind is FailureKind.MODULE else last
    homes = _defining(wheel, _nearest(wheel, members, failure.missing), name) if name else []
    if not homes and failure.kind is FailureKind.MODULE:
        homes = [
            module for module in map(module_of, members) if module.rpartition(".")[2].lstrip("_") == last.lstrip("_")
        ]
    elsewhere = set(homes) - {place, failure.missing, query.module if failure.kind is FailureKind.MODULE else ""}
    return tuple(sorted(elsewhere, key=lambda home: ("._" in home, home.count("."), home))[:MOST_HOMES])


def _nearest(wheel: Wheel, members: list[str], missing: str) -> list[str]:
    def shared_parts(member: str) -> int:
        pairs = zip(member.split("/"), [*missing.split("."), ""], strict=False)
        return next((count for count, (ours, theirs) in enumerate(pairs) if ours != theirs), 0)

    chosen, size = [], 0
    for member in sorted(members, key=lambda one: (one.count("/") > 1 or "__init__" not in one, -shared_parts(one))):
        size += wheel.sizes[member]
        if size > MOST_BYTES:
            break
        chosen.append(member)
    return chosen


def _defining(wheel: Wheel, members: list[str], name: str) -> list[str]:
    word, top_level = re.escape(name), module_of(members[0]).partition(".")[0] if members else ""
    defines = re.compile(rf"^(?:(?:async def|def|class) {word}\b|{word} *(?::[^=\n]+)?=)", re.MULTILINE)
    exports = re.compile(
        rf"^ *from (?:\.|{top_level}\b)[\w.]* import (?:\([^)]*|[^\n]*)\b{word}\b(?! as (?!{word}\b))", re.MULTILINE
    )
    texts = [(member, text) for member, text in texts_of(wheel, members) if name in text]
    homes = [module_of(member) for member, text in texts if defines.search(text)]
    packages = [module_of(member) for member, text in texts if member.endswith("/__init__.py") and exports.search(text)]
    return homes and packages + homes
