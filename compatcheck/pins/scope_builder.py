"""What installing a folder's declarations brings together, with the tree's own projects followed."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

from msgspec import structs
from packaging.utils import canonicalize_name

from compatcheck.cache.observations import observed
from compatcheck.model.target import Target
from compatcheck.pins.commands.precedence import usable_commands
from compatcheck.pins.installers.choice import InstallerEvidence, InstallerSettings
from compatcheck.pins.markers import holds
from compatcheck.pins.model import LIMIT_KINDS, DeclarationScope, Pin, PinKind
from compatcheck.pins.overrides import apply_overrides
from compatcheck.pins.parsed_file import ParsedFile
from compatcheck.pins.precedence import Bundle, choose, split_forks
from compatcheck.pins.requirement import path_of
from compatcheck.pins.versions import agree, is_exact


@dataclass
class ScopeBuilder:
    """The declarations of one scope, before any has won."""

    project: str
    manifest_at: Callable[[str], ParsedFile]
    installer: InstallerEvidence
    main: Bundle = field(default_factory=Bundle)
    options: list[Bundle] = field(default_factory=list)
    commands: list[Bundle] = field(default_factory=list)
    own: dict[str, ParsedFile] = field(default_factory=dict)  # by distribution name
    import_roots: list[str] = field(default_factory=list)
    overrides: list[Pin] = field(default_factory=list)
    commands_refusal: str = ""

    def add_own(self, manifest: ParsedFile) -> None:
        """Take a project's modules from the tree, and never from an index."""
        if manifest.name:
            self.own.setdefault(manifest.name, manifest)
        source = manifest.relative(manifest.folder, "src")
        self.import_roots += [manifest.folder, *manifest.package_folders]
        self.import_roots += [source] if os.path.isdir(observed(manifest.absolute(source))) else []

    def add_main(self, parsed: ParsedFile) -> None:
        """A manifest, a main file or a lock. Its extras and groups become options."""
        self.installer.add(parsed)
        by_option: dict[tuple[PinKind, str | None], list[Pin]] = {}
        for pin in parsed.pins:
            if pin.group is not None:
                by_option.setdefault((pin.kind, pin.group), []).append(pin)
        self._fill(self.main, parsed, (pin for pin in parsed.pins if pin.group is None))
        for (kind, group), pins in by_option.items():
            self.options.append(Bundle(f'{kind} "{group}"', is_extra=kind is PinKind.EXTRA, option=group))
            self._fill(self.options[-1], parsed, pins)

    def add_lock(self, parsed: ParsedFile) -> None:
        """It adds only the libraries that no earlier lock has."""
        locked = {name for name, pins in self.main.pins.items() if any(pin.kind is PinKind.LOCK for pin in pins)}
        self.installer.add(parsed)
        self.add_limits(parsed, (pin for pin in parsed.pins if pin.name not in locked))

    def add_side(self, parsed: ParsedFile, label: str) -> None:
        """A side file's index options serve its own pins, and take nothing from the others."""
        own, main = parsed.indexes, self.installer.declared
        # It often includes a main file, whose options are in force already.
        own = structs.replace(own, index_url=None) if own.index_url == main.index_url else own
        pins = (
            parsed.pins
            if main.over(own) == main and not own.index_url
            else [structs.replace(pin, indexes=pin.indexes or own) for pin in parsed.pins]
        )
        self.options.append(Bundle(label))
        self._fill(self.options[-1], parsed, pins)

    def add_limits(self, parsed: ParsedFile, pins: Iterable[Pin]) -> None:
        self._fill(self.main, parsed, pins)

    def add_conda_limits(self, parsed: ParsedFile) -> None:
        """conda installs first, and pip then keeps each package that satisfies the main declarations."""
        for pin in (pin for pin in parsed.pins if pin.from_conda and pin.specifier):
            declared = self.main.pins.get(pin.name, [])
            if not any(map(is_exact, declared)) and agree(pin.specifier, *(each.specifier for each in declared)):
                self.main.add([structs.replace(pin, kind=PinKind.CONSTRAINT)])

    def add_commands(self, parsed: ParsedFile, label: str) -> None:
        """Each job, stage or session of the file is an environment of its own."""
        for group in dict.fromkeys(pin.group for pin in parsed.pins):
            self.commands.append(bundle := Bundle(f"{label} ({group})" if group else label))
            pins = (pin for pin in parsed.pins if pin.group == group and pin.name)
            bundle.add(pin for pin in pins if holds(pin.marker, parsed.target))

    def inherit(self, parent: "ScopeBuilder") -> None:
        """Call it last. What the subtree pins exactly, or can't have together with its parent, is the subtree's."""
        for name, inherited in parent.main.pins.items():
            own = self.main.pins.get(name, [])
            if not any(map(is_exact, own)):
                self.main.add([pin for pin in inherited if agree(pin.specifier, *(p.specifier for p in own))])
        governed = {name for name, pins in self.main.pins.items() if pins != parent.main.pins.get(name)}
        for option in parent.options:
            kept = {name: pins for name, pins in option.pins.items() if name not in governed}
            self.options.append(replace(option, pins=kept, forks={}))
        self.installer.inherit(parent.installer)
        self.overrides += parent.overrides
        self.commands += parent.commands

    def scope(self, path: str, settings: InstallerSettings, target: Target) -> DeclarationScope:
        for parsed in settings.files:
            self.add_limits(parsed, parsed.pins)
        if any(options.solves_groups for options in settings.options):
            self._limit_by_groups()
        overrides = apply_overrides(self.overrides, self.main, [*self.options, *self.commands], target)
        for bundle in (self.main, *self.options, *self.commands):
            for name in self.own:
                bundle.pins.pop(name, None)
        forks = split_forks(self.main, self.options, target)
        commands, unused = usable_commands(self.commands, self._declared(), self.commands_refusal)
        requirements, limits = choose(self.main, [*self.options, *commands])
        roots = tuple(dict.fromkeys(self.import_roots))
        return DeclarationScope(
            path,
            self.project,
            tuple(requirements),
            tuple(limits),
            roots,
            tuple(sorted(self.own)),
            settings.installer,
            tuple(settings.options),
            overrides,
            forks,
            unused_pins=tuple(unused),
        )

    def _limit_by_groups(self) -> None:
        """Groups that can't all hold are meant as alternatives, and limit nothing."""
        for name in list(filter(self.main.requires, self.main.pins)):
            pins = [pin for each in self.options for pin in each.pins.get(name, ()) if pin.kind is PinKind.GROUP]
            if agree(*(pin.specifier for pin in (*self.main.pins[name], *pins))):
                self.main.add(structs.replace(pin, kind=PinKind.CONSTRAINT) for pin in pins if pin.specifier)

    def _declared(self) -> set[str]:
        required = {name for bundle in (self.main, *self.options) for name in bundle.pins if bundle.requires(name)}
        return required | {name for name, pins in self.main.pins.items() if any(p.kind is PinKind.LOCK for p in pins)}

    def _fill(self, bundle: Bundle, parsed: ParsedFile, pins: Iterable[Pin]) -> None:
        pending = list(pins)
        followed: set[tuple[str, str | None]] = set()
        for pin in pending:
            if pin.overrides:
                self.overrides.append(pin)
            if pin.overrides or not holds(pin.marker, parsed.target):
                continue
            manifest = self._local_project(pin, parsed)
            if manifest is None:
                bundle.add([pin])
            elif pin.kind not in LIMIT_KINDS:
                self.add_own(manifest)
                wanted = {(manifest.folder, extra) for extra in (None, *pin.extras)} - followed
                followed |= wanted
                # The project's own requirements are main already, so an extra that names it needn't repeat them.
                wanted -= {(self.project, None)} if bundle is not self.main else set()
                pending += (other for other in manifest.pins if _selector(manifest, other) in wanted)

    def _local_project(self, pin: Pin, parsed: ParsedFile) -> ParsedFile | None:
        if pin.url and pin.url.startswith("file:") and os.path.isdir(observed(path_of(pin.url))):
            manifest = self.manifest_at(parsed.relative(path_of(pin.url)))
            if pin.name:
                self.own.setdefault(pin.name, manifest)
            return manifest
        return self.own.get(pin.name)


def _selector(manifest: ParsedFile, pin: Pin) -> tuple[str, str | None] | None:
    """The project and the extra that bring `pin` in."""
    if pin.kind is PinKind.EXTRA:
        return manifest.folder, canonicalize_name(pin.group or "")
    return (manifest.folder, None) if pin.kind is PinKind.REQUIRED else None
