"""Where a name or a module that is absent now lives in the same wheel."""

import re

from compatcheck.queries import Failure, FailureKind, Query
from compatcheck.surface.sources import module_of, source_members, texts_of
from compatcheck.wheels.model import Wheel

MOST_HOMES = 3
MOST_BYTES = 4 << 20  # of source, nearest to the old place first: this is only advice


class HomeFinder:
    """It keeps what it has read, since a wheel that lacks one name tends to lack several."""

    def __init__(self, wheel: Wheel) -> None:
        self._wheel = wheel
        self._texts: dict[str, str] = {}

    def homes_of(self, query: Query, failure: Failure) -> tuple[str, ...]:
        """The few modules that define the missing name, or that are named as the missing module is."""
        place, _, last = failure.missing.rpartition(".")
        if failure.kind is FailureKind.CALL or "(" in place or place.rpartition(".")[2][:1].isupper():
            return ()
        members = source_members(self._wheel, failure.missing.partition(".")[0])
        name = query.name if failure.kind is FailureKind.MODULE else last
        homes = _defining(self._read(_nearest(self._wheel, members, failure.missing)), name) if name else []
        if not homes and failure.kind is FailureKind.MODULE:
            modules = map(module_of, members)
            homes = [module for module in modules if module.rpartition(".")[2].lstrip("_") == last.lstrip("_")]
        elsewhere = set(homes) - {place, failure.missing, query.module if failure.kind is FailureKind.MODULE else ""}
        return tuple(sorted(elsewhere, key=lambda home: ("._" in home, home.count("."), home))[:MOST_HOMES])

    def _read(self, members: list[str]) -> dict[str, str]:
        self._texts.update(texts_of(self._wheel, [member for member in members if member not in self._texts]))
        return {member: self._texts[member] for member in members if member in self._texts}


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


def _defining(sources: dict[str, str], name: str) -> list[str]:
    word, top_level = re.escape(name), module_of(next(iter(sources), "")).partition(".")[0]
    defines = re.compile(rf"^(?:(?:async def|def|class) {word}\b|{word} *(?::[^=\n]+)?=)", re.MULTILINE)
    exports = re.compile(
        rf"^ *from (?:\.|{top_level}\b)[\w.]* import (?:\([^)]*|[^\n]*)\b{word}\b(?! as (?!{word}\b))", re.MULTILINE
    )
    texts = [(member, text) for member, text in sources.items() if name in text]
    homes = [module_of(member) for member, text in texts if defines.search(text)]
    packages = [module_of(member) for member, text in texts if member.endswith("/__init__.py") and exports.search(text)]
    return homes and packages + homes
