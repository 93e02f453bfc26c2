"""The settings of a run: the root's file, then a nested project's, then the options."""

import dataclasses
import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from compatcheck.cache.observations import observed
from compatcheck.model.findings import Place
from compatcheck.settings.files import SettingsFile, named_settings_file, settings_file_in
from compatcheck.settings.keys import KEYS, Shape
from compatcheck.settings.layers import Layer
from compatcheck.settings.model import Preferences, Settings
from compatcheck.settings.names import BASELINE_FILE, SNAPSHOT_FILE
from compatcheck.settings.root import find_root
from compatcheck.settings.trust import belongs_to_repository, ignored_keys, without_outside_links
from compatcheck.settings.values import Base, requirement_name
from compatcheck.support.errors import CompatcheckError
from compatcheck.support.paths import is_within, relative_path


def load_settings(folder: str, options: Mapping[str, object], paths: Sequence[str] = ()) -> Settings:
    """The settings for a run in `folder`. `options` has the long options as keys, and None for those not given."""
    for field in dataclasses.fields(Preferences):
        if options.get(field.name.replace("_", "-")) is not None:
            raise CompatcheckError(f"`{field.name}` works only on the command line: here it would do nothing")
    return load(folder, options, paths)[0]


def load(folder: str, options: Mapping[str, object], paths: Sequence[str] = ()) -> tuple[Settings, Preferences]:
    """As `load_settings`, with what to do with the result. With no `paths`, findings are narrowed to `folder`."""
    folder = _existing(os.fspath(folder), "")
    targets = [_existing(folder, os.fspath(path)) for path in paths]
    untrusted = bool(options.get("untrusted"))
    root = find_root(folder, targets, untrusted=untrusted)
    targets = targets or [folder]
    given = {name: value for name, value in options.items() if value is not None}
    if config := given.pop("config", None):
        files = [named_settings_file(os.path.abspath(os.path.join(folder, str(config))))]
    else:
        files = list(_settings_files(root, os.path.commonpath(targets), untrusted))
    layers, left_out = [], []
    for file in files:
        layer = Layer(Base(os.path.dirname(file.path), root), file)
        ignored = ignored_keys(file, root) if untrusted and belongs_to_repository(file.path, root) else []
        left_out += [f"the setting `{name}` ({layer.where(name)})" for name in ignored]
        layers.append(layer.read({name: value for name, value in file.table.items() if name not in ignored}))
    layers.append(Layer(Base(folder, root)).read(given))

    fields = _merged(layers)
    preferences = {
        field.name: fields.pop(field.name) for field in dataclasses.fields(Preferences) if field.name in fields
    }
    if preferences.get("output_file") == "-":
        del preferences["output_file"]
    fields["settings_files"] = tuple(file.path for file in files)
    fields["users_indexes"] = tuple(_users_indexes(layers))
    fields["left_out"] = tuple(left_out)
    fields.setdefault("cache_dir", default_cache_dir())
    narrowed = () if root in targets else {relative_path(path, root) for path in targets}
    settings = Settings(root=root, paths=tuple(sorted(narrowed)), **fields)
    return without_outside_links(settings) if untrusted else settings, Preferences(**preferences)


def unread_settings(settings: Settings, projects: Iterable[str]) -> Iterator[str]:
    """A notice for each of the nested `projects` whose own settings, baseline or snapshot this run left unread."""
    for project in sorted(set(projects) - {"."}):
        found = settings_file_in(os.path.join(settings.root, *project.split("/")), settings.untrusted)
        if found and found.path not in settings.settings_files:
            path = f"{project}/{os.path.basename(found.path)}"
            yield f"the settings in {path} apply only to a check of that folder: `compatcheck check {project}`"
        for name in (BASELINE_FILE, SNAPSHOT_FILE):
            if os.path.isfile(observed(os.path.join(settings.root, project, name))):
                yield f"{project}/{name} was not used: a run reads only the one in its root"


def default_cache_dir() -> str:
    if chosen := os.environ.get("COMPATCHECK_CACHE_DIR"):
        return os.path.abspath(chosen)
    usual = {"win32": os.environ.get("LOCALAPPDATA"), "darwin": "~/Library/Caches"}.get(sys.platform) or "~/.cache"
    return os.path.abspath(os.path.expanduser(os.path.join(os.environ.get("XDG_CACHE_HOME") or usual, "compatcheck")))


def _existing(folder: str, path: str) -> str:
    joined = os.path.join(folder, path)
    if not os.path.exists(joined):
        raise CompatcheckError(f"{path or folder} does not exist")
    if os.path.isdir(joined):
        return os.path.realpath(joined)
    # A file that is a link is still reported under its own name.
    return os.path.join(os.path.realpath(os.path.dirname(joined)), os.path.basename(joined))


def _settings_files(root: str, target: str, untrusted: bool) -> Iterator[SettingsFile]:
    """The settings files from `root` down to `target`."""
    if target != root and is_within(target, root):
        yield from _settings_files(root, os.path.dirname(target), untrusted)
    if found := settings_file_in(target, untrusted):
        yield found


def _merged(layers: Sequence[Layer]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for layer in layers:
        # A rule that is selected by name is wanted, whatever an outer layer ignores.
        fields["ignore"] = tuple(
            rule for rule in fields.get("ignore", ()) if rule not in layer.values.get("select", ())
        )
        for name, value in layer.values.items():
            key = KEYS[name]
            if name == "with":
                value = _with_pins(fields.get(key.field, ()), layer)
            elif key.shape in (Shape.LIST, Shape.NAMES) and not key.replaces:
                value = fields.get(key.field, ()) + value
            elif key.shape in (Shape.TABLE, Shape.TABLE_OF_NAMES):
                value = fields.get(key.field, {}) | value
            fields[key.field] = value
    fields["rule_mentions"] = tuple(mention for layer in layers for mention in _rule_mentions(layer))
    return fields


def _users_indexes(layers: Sequence[Layer]) -> Iterator[str]:
    for layer in layers:
        if layer.file is None or not belongs_to_repository(layer.file.path, layer.base.root):
            yield from (layer.values[key] for key in ["index-url"] if key in layer.values)
            yield from (url for key in ("extra-index-url", "find-links") for url in layer.values.get(key, ()))


def _with_pins(inherited: Sequence[tuple[str, Place]], layer: Layer) -> tuple[tuple[str, Place], ...]:
    added = [(pin, layer.place("with", pin)) for pin in layer.values["with"]]
    overridden = {requirement_name(pin) for pin, _ in added}
    return (*(entry for entry in inherited if requirement_name(entry[0]) not in overridden), *added)


def _rule_mentions(layer: Layer) -> Iterator[tuple[str, str]]:
    per_file = dict.fromkeys(rule for rules in layer.values.get("per-file-ignores", {}).values() for rule in rules)
    for name in ("select", "ignore", "per-file-ignores"):
        for rule in per_file if name == "per-file-ignores" else layer.values.get(name, ()):
            yield rule, layer.where(name, rule)
