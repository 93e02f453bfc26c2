"""Compares today's declarations with those that a snapshot was written for."""

import os
from collections.abc import Iterable, Iterator, Mapping
from urllib.parse import unquote, urlsplit

from packaging.specifiers import SpecifierSet

from compatcheck.index.addresses import local_path
from compatcheck.index.local import wheel_digest
from compatcheck.lookup.requests import InstallRequest
from compatcheck.lookup.snapshot.tables import RecordedPins
from compatcheck.lookup.tables import ResolvedVersions
from compatcheck.model.wheel import Release
from compatcheck.pins.index_options import EVERY_NAME
from compatcheck.pins.model import EffectiveRequirement, Pin

_PUBLISHED, _ON_DISK = "sha256:", "directory:"
_DIGEST_LENGTH = 16
_MOST_NAMED = 3


def pins_of(request: InstallRequest) -> dict[str, str]:
    """What decides each distribution's version, in the user's words and without any address."""
    pins = {limit.name: f"{limit.name}{limit.specifier} (a constraint)" for limit in request.limits}
    pins |= {requirement.name: _as_written(requirement) for requirement in request.requirements}
    for each in request.overrides:
        if each.parent != EVERY_NAME or each.specifier is None:
            override = f"{each.parent} requires {'none' if each.specifier is None else each.specifier or 'any'}"
            pins[each.name] = f"{pins.get(each.name, each.name)} ({override})"
    return dict(sorted(pins.items()))


def _as_written(requirement: EffectiveRequirement) -> str:
    extras = f"[{','.join(requirement.extras)}]" if requirement.extras else ""
    file = unquote(urlsplit(requirement.decided_by.url or "").path.rpartition("/")[2])
    written = f"{requirement.name}{extras}{requirement.specifier}" + f" @ {file}" * bool(file)
    return written if requirement.outright else f"{written} (optional)"


def changed_names(recorded: RecordedPins, request: InstallRequest, pins: Mapping[str, str]) -> list[str]:
    changed = {name for name in {*pins, *recorded.pins} if pins.get(name) != recorded.pins.get(name)}
    return sorted(changed | set(request.skip).symmetric_difference(recorded.unchecked))


def described_changes(names: list[str], recorded: RecordedPins, pins: Mapping[str, str]) -> str:
    def described(name: str) -> str:
        old, new = recorded.pins.get(name), pins.get(name)
        if old == new:
            return f"{name} is {'now checked' if name in recorded.unchecked else 'no longer checked'}"
        return f"`{old}` became `{new}`" if old and new else f"`{new}` was added" if new else f"`{old}` was removed"

    return listed(map(described, names))


def listed(items: Iterable[str]) -> str:
    *first, last = every = list(items)
    if len(every) > _MOST_NAMED:
        first, last = every[:_MOST_NAMED], f"{len(every) - _MOST_NAMED} more"
    return f"{', '.join(first)} and {last}" if first else last


def content_of(release: Release) -> str:
    """The file's name and a digest of its content. Empty where the index publishes no hash."""
    if path := local_path(release.location):
        digest = wheel_digest(path)
        return f"{release.filename} {_ON_DISK}{digest[:_DIGEST_LENGTH]}" if digest else ""
    return f"{release.filename} {_PUBLISHED}{release.sha256[:_DIGEST_LENGTH]}" if release.sha256 else ""


def replaced_files(recorded: RecordedPins, request: InstallRequest) -> Iterator[str]:
    """The files whose content is seen to have changed, on disk or in the hashes of their pins."""
    for name, content in recorded.contents.items():
        file, _, digest = content.rpartition(" ")
        pin = requirement.decided_by if (requirement := request.requirement_of(name)) else None
        if digest.startswith(_ON_DISK):
            today = [f"{_ON_DISK}{wheel_digest(path)}" for path in _copies_of(file, pin, request)]
        else:
            today = [f"{_PUBLISHED}{each}" for each in (pin.hashes if pin else ())]
        if today and not any(each.startswith(digest) for each in today):
            yield file


def _copies_of(file: str, pin: Pin | None, request: InstallRequest) -> list[str]:
    flat = (index.url for index in request.config.named if index.flat)
    own = (*pin.files, *(pin.indexes.find_links if pin.indexes else ())) if pin else ()
    places = [pin.url] if pin and pin.url else [*own, *request.config.find_links, *flat]
    paths = (path for place in filter(None, map(local_path, places)) for path in (place, os.path.join(place, file)))
    return [path for path in paths if os.path.basename(path) == file and os.path.isfile(path)]


def unmet_by(resolved: ResolvedVersions, request: InstallRequest) -> list[EffectiveRequirement]:
    """The requirements that the versions of an install don't satisfy."""
    return [
        each
        for each in (*request.requirements, *request.limits)
        if each.name in resolved.versions
        and not SpecifierSet(each.specifier).contains(resolved.versions[each.name], prereleases=True)
    ]
