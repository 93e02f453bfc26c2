"""From the files of a tree to its declarations."""

import os
from collections.abc import Sequence

from msgspec.structs import replace

from compatcheck.model.target import Target
from compatcheck.pins.declaration_files import DeclarationFiles
from compatcheck.pins.documents import Position
from compatcheck.pins.markers import holds
from compatcheck.pins.model import Declarations, DeclarationScope, EffectiveRequirement, Pin
from compatcheck.pins.parsed_file import REQUIRED
from compatcheck.pins.scopes import found_scopes, given_scopes
from compatcheck.settings.model import Settings
from compatcheck.support.errors import CompatcheckError


def read_declarations(settings: Settings, files: Sequence[str], target: Target) -> Declarations:
    """`files` are all those under the root that aren't left out, relative to it and sorted."""
    catalogue = DeclarationFiles(settings.root, files, target)
    if settings.requirements:
        scopes = list(given_scopes(catalogue, files, settings.requirements))
    else:
        scopes = list(found_scopes(catalogue, files))
    given = _with_pins(settings, catalogue)
    overrides = {pin.name: pin for pin in given if holds(pin.marker, target)}
    return Declarations(
        pins=catalogue.pins() + tuple(given),
        problems=catalogue.problems(),
        scopes=tuple(_overridden(scope, overrides) for scope in scopes),
    )


def _with_pins(settings: Settings, catalogue: DeclarationFiles) -> list[Pin]:
    sheet = catalogue.new_sheet(".", ".")
    for text, place in settings.with_pins:
        site = Position(place.path, place.line)
        if os.path.isfile(sheet.absolute(place.path)):
            site = sheet.read(place.path).site(place.line)
        sheet.declare(text, site, REQUIRED)
        if sheet.problems:
            raise CompatcheckError(f"`with`: {sheet.problems[0].message}; {sheet.problems[0].help}")
        if not sheet.pins[-1].name:
            raise CompatcheckError("`with` takes a requirement or a wheel, and not a folder")
    return sheet.pins


def _overridden(scope: DeclarationScope, overrides: dict[str, Pin]) -> DeclarationScope:
    if not overrides:
        return scope
    needs = [need for need in scope.needs if need.name not in overrides]
    needs += (_override(pin, [need for need in scope.needs if need.name == name]) for name, pin in overrides.items())
    return replace(
        scope,
        needs=tuple(sorted(needs, key=lambda need: need.name)),
        limits=tuple(limit for limit in scope.limits if limit.name not in overrides),
        own_distributions=tuple(name for name in scope.own_distributions if name not in overrides),
    )


def _override(pin: Pin, replaced: list[EffectiveRequirement]) -> EffectiveRequirement:
    """Only the version changes: the library stays as optional as it was, with its extras and its index."""
    indexes = {need.winner.index for need in replaced}
    return EffectiveRequirement(
        name=pin.name,
        specifier=pin.specifier,
        winner=replace(pin, index=indexes.pop() if len(indexes) == 1 else None),
        outright=not replaced or any(need.outright for need in replaced),
        extras=tuple(sorted({*pin.extras, *(extra for need in replaced for extra in need.extras)})),
    )
