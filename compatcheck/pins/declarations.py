"""From the files of a tree to its declarations."""

import os
from collections.abc import Sequence

from msgspec.structs import replace

from compatcheck.cache.observations import observed
from compatcheck.model.target import Target
from compatcheck.pins.commands.cache import CommandCache
from compatcheck.pins.declaration_files import DeclarationFiles
from compatcheck.pins.documents import Position
from compatcheck.pins.markers import holds
from compatcheck.pins.model import Declarations, DeclarationScope, EffectiveRequirement, Pin, PinKind, UnusedPin
from compatcheck.pins.parsed_file import REQUIRED
from compatcheck.pins.scopes import found_scopes, given_scopes
from compatcheck.pins.siblings import sibling_packages, with_siblings
from compatcheck.settings.model import Settings
from compatcheck.support.errors import CompatcheckError


def read_declarations(
    settings: Settings, files: Sequence[str], target: Target, *, own_pythons: bool = False, commands_refusal: str = ""
) -> Declarations:
    """`files` are all those under the root that aren't left out, relative to it and sorted.

    With `own_pythons`, a folder or a script may be checked for another Python than `target`'s. With a
    `commands_refusal`, install commands add no library, and that is the reason.
    """
    tree = DeclarationFiles(settings.root, files, target)
    tree.command_cache, tree.commands_refusal = CommandCache(settings.cache_dir, settings.root), commands_refusal
    if settings.requirements:
        scopes = list(given_scopes(tree, files, settings.requirements))
    else:
        scopes = list(found_scopes(tree, files, own_pythons=own_pythons))
    tree.command_cache.save()
    pins, given = tree.pins(), _with_pins(settings, tree)
    projects = {scope.path: scope for scope in scopes if scope.path == scope.project}
    siblings = sibling_packages({path: (tree.manifest(path), scope) for path, scope in projects.items()}, files)
    overrides = {pin.name: pin for pin in given if holds(pin.marker, target)}
    return Declarations(
        pins=pins + tuple(given),
        problems=tree.problems(),
        scopes=tuple(with_siblings(_with_markers(_overridden(scope, overrides), pins), siblings) for scope in scopes),
        notices=tree.notices(),
    )


def _with_markers(scope: DeclarationScope, pins: Sequence[Pin]) -> DeclarationScope:
    """Note the libraries that are declared only for another Python or platform."""
    active = {each.name for each in (*scope.requirements, *scope.limits)}
    behind = (pin for pin in pins if pin.marker and pin.project == scope.project and pin.name not in active)
    unused = (
        UnusedPin(pin, f"only where `{pin.marker}`, which is not so on the target")
        for pin in behind
        if pin.kind is not PinKind.CONSTRAINT and not pin.undetermined
    )
    marked = {pin.name for pin in pins if pin.marker and pin.project == scope.project and pin.kind is PinKind.REQUIRED}
    return replace(scope, unused_pins=(*scope.unused_pins, *unused), marked=tuple(sorted(marked)))


def _with_pins(settings: Settings, tree: DeclarationFiles) -> list[Pin]:
    parsed = tree.new_file(".", ".")
    for text, place in settings.with_pins:
        site = Position(place.path, place.line)
        if os.path.isfile(observed(parsed.absolute(place.path))):
            site = parsed.read(place.path).site(place.line)
        parsed.declare(text, site, REQUIRED)
        if parsed.problems:
            raise CompatcheckError(f"`with`: {parsed.problems[0].message}; {parsed.problems[0].help}")
        if not parsed.pins[-1].name:
            raise CompatcheckError("`with` takes a requirement or a wheel, and not a folder")
    return parsed.pins


def _overridden(scope: DeclarationScope, overrides: dict[str, Pin]) -> DeclarationScope:
    if not overrides:
        return scope
    requirements = [requirement for requirement in scope.requirements if requirement.name not in overrides]
    requirements += (
        _override(pin, [requirement for requirement in scope.requirements if requirement.name == name])
        for name, pin in overrides.items()
    )
    return replace(
        scope,
        requirements=tuple(sorted(requirements, key=lambda requirement: requirement.name)),
        limits=tuple(limit for limit in scope.limits if limit.name not in overrides),
        overrides=tuple(each for each in scope.overrides if each.name not in overrides or each.specifier is not None),
        unused_pins=tuple(unused for unused in scope.unused_pins if unused.pin.name not in overrides),
        own_distributions=tuple(name for name in scope.own_distributions if name not in overrides),
    )


def _override(pin: Pin, replaced: list[EffectiveRequirement]) -> EffectiveRequirement:
    """Only the version changes: the library stays as optional as it was, with its extras and its index."""
    places = {(requirement.decided_by.index, requirement.decided_by.indexes) for requirement in replaced}
    index, options = places.pop() if len(places) == 1 else (None, None)
    return EffectiveRequirement(
        name=pin.name,
        specifier=pin.specifier,
        decided_by=replace(pin, index=index, indexes=options, is_forced=True),
        outright=not replaced or any(requirement.outright for requirement in replaced),
        extras=tuple(sorted({*pin.extras, *(extra for requirement in replaced for extra in requirement.extras)})),
    )
