"""How well a wheel's tags fit the target."""

import functools
import itertools

from packaging.tags import compatible_tags, cpython_tags

from compatcheck.index.platforms import PlatformTag, parse_platform_tag
from compatcheck.model.target import Target

Rank = tuple[int, ...]  # lower is better

_PURE: Rank = (1, 0, 0, 0)


@functools.cache
def rank_of(tags: str, target: Target) -> tuple[bool, Rank] | None:
    """Whether a wheel with these `python-abi-platform` tags is only a stand-in, and its rank. None if unusable."""
    pythons, abis, platforms = (part.split(".") for part in tags.lower().split("-"))
    known = _interpreter_ranks(target.python[:2])
    interpreters = [known[pair] for pair in itertools.product(pythons, abis) if pair in known]
    fits = [fit for platform in platforms if (fit := _platform_fit(platform, target))]
    if not interpreters or not fits:
        return None
    stands_in, rank = min(fits)
    return stands_in, (rank[0], min(interpreters), *rank[1:])


@functools.cache
def _interpreter_ranks(python: tuple[int, int]) -> dict[tuple[str, str], int]:
    name = "cp{}{}".format(*python)
    tags = [*cpython_tags(python, [name], ["any"]), *compatible_tags(python, name, ["any"])]
    pairs = dict.fromkeys((tag.interpreter, tag.abi) for tag in tags)
    return {pair: position for position, pair in enumerate(pairs)}


def _platform_fit(platform: str, target: Target) -> tuple[bool, Rank] | None:
    if platform == "any":
        return False, _PURE
    tag = parse_platform_tag(platform)
    if tag is None:
        return None
    newest_first = (-tag.version[0], -tag.version[1])
    if _runs_on(tag, target):
        return False, (0, len(tag.machines), *newest_first)
    if tag.system == "linux":
        return True, (int(tag.machines != ("x86_64",)), int(tag.family == "musllinux"), *newest_first)
    return None


def _runs_on(tag: PlatformTag, target: Target) -> bool:
    """Without a tag from the user, the target has glibc or macOS at its newest, so that all machines agree."""
    if tag.system != target.system or target.machine not in tag.machines:
        return False
    given = parse_platform_tag(target.tag) if target.tag else None
    if given is None or given.family == "linux":
        return tag.family != "musllinux"
    return tag.family in (given.family, "linux") and tag.version <= given.version
