"""The settings for checking an earlier commit: today's, except for those that state versions."""

import os
from collections.abc import Collection, Iterable
from dataclasses import replace

from compatcheck.model.findings import Place
from compatcheck.settings.files import named_settings_file
from compatcheck.settings.layers import Layer
from compatcheck.settings.model import Settings
from compatcheck.settings.trust import without_outside_links
from compatcheck.settings.values import Base, requirement_name
from compatcheck.support.errors import CompatcheckError
from compatcheck.support.paths import is_within

_VERSION_KEYS = ("with", "python-version", "platform")


def settings_in_copy(settings: Settings, top: str, copy: str, changed: Collection[str]) -> Settings:
    """`copy` holds an earlier commit of the repository at `top`. `changed` are its paths that differ from today's.

    Options on the command line apply to both sides.
    """

    def moved(path: str) -> str:
        return copy + path[len(top) :] if is_within(path, top) else path

    root, files = moved(settings.root), tuple(map(moved, settings.settings_files))
    if os.path.realpath(root) != root:
        raise CompatcheckError("the project's folder is ignored by git, or was a link")
    os.makedirs(root, exist_ok=True)  # the project may be newer than the commit
    changed_folders = {os.path.dirname(os.path.normpath(os.path.join(top, path))) for path in changed}
    old_wheels = [moved(folder) for folder in settings.find_links if folder in changed_folders]
    now, then = _layers(settings.settings_files, settings.root), _layers(files, root)
    pins: dict[str, tuple[str, Place]] = {}
    for layer in then:
        pins |= {requirement_name(pin): (pin, layer.place("with", pin)) for pin in layer.values.get("with", ())}
    pins |= {requirement_name(pin): (pin, place) for pin, place in settings.with_pins if place.path == "--with"}
    earlier = replace(
        settings,
        root=root,
        paths=(),  # a file may have been moved into them
        tracked_only=False,  # a commit holds no other file
        settings_files=files,
        find_links=(*old_wheels, *settings.find_links),
        requirements=tuple(filter(os.path.exists, map(moved, settings.requirements))),
        with_pins=tuple(pins.values()),
    )
    stated, was_stated = ({key: value for each in side for key, value in each.values.items()} for side in (now, then))
    if stated.get("python-version") == settings.python_versions:
        earlier = replace(earlier, python_versions=was_stated.get("python-version", settings.python_versions))
    if stated.get("platform") == settings.platform:
        earlier = replace(earlier, platform=was_stated.get("platform", settings.platform))
    return without_outside_links(earlier) if settings.untrusted else earlier


def _layers(paths: Iterable[str], root: str) -> list[Layer]:
    layers = []
    for path in filter(os.path.isfile, paths):
        try:
            file = named_settings_file(path)
            table = {key: value for key, value in file.table.items() if key in _VERSION_KEYS}
            layers.append(Layer(Base(os.path.dirname(path), root), file).read(table))
        except CompatcheckError:
            continue  # the change adds or repairs these settings
    return layers
