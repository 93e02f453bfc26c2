"""Which declaration decides each version."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace
from packaging.utils import canonicalize_name

from compatcheck.model.target import Target
from compatcheck.pins.markers import depends_on_options, holds_with
from compatcheck.pins.model import LIMIT_KINDS, EffectiveRequirement, Pin, PinKind
from compatcheck.pins.versions import agree, ceiling_of, exact_version, floor_of, is_exact, joined, narrows


@dataclass
class Bundle:
    """What is installed together on the target: the main declarations, an extra, a group or a side file."""

    label: str | None = None
    is_extra: bool = False
    pins: dict[str, list[Pin]] = field(default_factory=dict)
    option: str | None = None  # the name of the extra or the group
    forks: dict[str, list[Pin]] = field(default_factory=dict)  # the main pins, where they differ with this option

    def add(self, pins: Iterable[Pin]) -> None:
        for pin in pins:
            if pin not in self.pins.setdefault(pin.name, []):
                self.pins[pin.name].append(pin)

    def requires(self, name: str) -> bool:
        return any(pin.kind not in LIMIT_KINDS for pin in self.pins.get(name, ()))


def split_forks(main: Bundle, options: Sequence[Bundle], target: Target) -> tuple[str, ...]:
    """A lock may hold one version with an extra and another without. Returns the labels of the options that differ."""
    for name, pins in list(main.pins.items()):
        limits = [pin for pin in pins if pin.kind in LIMIT_KINDS]
        versions = {(pin.specifier, pin.index) for pin in limits}
        if len(versions) < 2 or not any(depends_on_options(pin.marker) for pin in limits):
            continue
        default = _with_option(pins, "", target)
        for bundle in (bundle for bundle in options if bundle.option):
            if (selected := _with_option(pins, canonicalize_name(bundle.option or ""), target)) != default and selected:
                bundle.forks[name] = selected
        # A library that is required outright is installed at some locked version, whatever the markers say.
        if not main.requires(name) or any(pin.kind in LIMIT_KINDS for pin in default):
            main.pins[name] = default
    return tuple(bundle.label or "" for bundle in options if bundle.forks)


def _with_option(pins: list[Pin], option: str, target: Target) -> list[Pin]:
    return [pin for pin in pins if pin.kind not in LIMIT_KINDS or holds_with(pin.marker, target, option)]


def choose(main: Bundle, options: Sequence[Bundle]) -> tuple[list[EffectiveRequirement], list[EffectiveRequirement]]:
    """What is needed, and the limits on what nothing asks for."""
    askers: dict[str, list[Bundle]] = defaultdict(list)
    # The smallest comes first, so that `cpu` names an alternative and not the `all` that repeats it.
    for option in sorted(options, key=lambda option: (not option.is_extra, len(option.pins))):
        for name in {*filter(option.requires, option.pins), *option.forks}:
            askers[name].append(option)
    only_locks = not any(map(main.requires, main.pins)) and not any(option.is_extra for option in options)
    requirements, limits = [], []
    for name in sorted(main.pins.keys() | askers.keys()):
        pins = main.pins.get(name, [])
        is_locked = any(pin.kind is PinKind.LOCK for pin in pins)
        if main.requires(name) or (is_locked and only_locks):
            requirement = decide(pins, outright=True)
            requirements += [requirement, *_narrowed_by_extras(requirement, pins, askers[name])]
        elif any(asker.requires(name) for asker in askers[name]):
            requirements += _alternatives(name, pins, askers[name])
        else:
            limits += [decide(pins)] if pins else []
            limits += (decide(asker.forks[name], alternative=asker.label) for asker in askers[name])
    return requirements, limits


def decide(pins: Sequence[Pin], *, outright: bool = False, alternative: str | None = None) -> EffectiveRequirement:
    """One library's requirement. In a conflict the earlier declaration wins, and an exact one beats any range."""
    required = [pin for pin in pins if pin.kind not in LIMIT_KINDS]
    ranges = _agreeing([pin for pin in required if pin.specifier and not is_exact(pin)])
    range_pin = max(ranges, key=lambda pin: floor_of(pin.specifier)) if len(ranges) > 1 else next(iter(ranges), None)
    declared_range = joined(*(pin.specifier for pin in ranges))
    index = next((pin.index for pin in required if pin.index), None)
    if decided_by := _deciding_exact_pin(pins, declared_range, index):
        specifier, locked = (
            decided_by.specifier,
            decided_by is not range_pin and (bool(range_pin) or decided_by not in required),
        )
    else:
        caps = _agreeing([pin for pin in pins if pin.kind in LIMIT_KINDS and pin.specifier] + ranges)
        specifier = joined(*(pin.specifier for pin in caps))
        decided_by = _lowest_cap(caps, range_pin) if caps else pins[0]
        locked = specifier != declared_range and (
            floor_of(specifier) > floor_of(declared_range) or not agree(specifier, declared_range) or not range_pin
        )
    index = (
        decided_by.index
        or index
        or next((pin.index for pin in pins if pin.index and agree(pin.specifier, specifier)), None)
    )
    options = next((pin.indexes for pin in required if pin.indexes), None)
    return EffectiveRequirement(
        name=decided_by.name,
        specifier=specifier,
        decided_by=replace(decided_by, index=index, indexes=decided_by.indexes or options),
        outright=outright,
        range_pin=range_pin,
        declared_range=declared_range,
        locked=locked,
        extras=tuple(sorted({extra for pin in required for extra in pin.extras})),
        alternative=alternative,
    )


def _agreeing(pins: list[Pin]) -> list[Pin]:
    kept: list[Pin] = []
    for pin in pins:
        if agree(pin.specifier, *(other.specifier for other in kept)):
            kept.append(pin)
    return kept


def _lowest_cap(caps: list[Pin], range_pin: Pin | None) -> Pin:
    return min(caps, key=lambda pin: (ceiling_of(pin.specifier), pin is not range_pin)) if len(caps) > 1 else caps[0]


def _deciding_exact_pin(pins: Sequence[Pin], declared_range: str, index: str | None) -> Pin | None:
    exact = [pin for pin in pins if is_exact(pin)]
    if len(exact) < 2:
        return next(iter(exact), None)
    # A lock can hold several versions: first those that fit what is asked, and the newest of them.
    entries = sorted(
        (pin for pin in exact if pin.kind is PinKind.LOCK),
        key=lambda pin: (agree(pin.specifier, declared_range), pin.index == index, floor_of(pin.specifier)),
        reverse=True,
    )
    first, *others = sorted(
        [pin for pin in exact if pin.kind is not PinKind.LOCK] + entries,
        key=lambda pin: LIMIT_KINDS.index(pin.kind) if pin.kind in LIMIT_KINDS else -1,
    )
    if _names_a_build(first):
        return first
    # `==2.1` allows the build `2.1+cpu`, which another file may name.
    builds = (pin for pin in others if _names_a_build(pin) and index in (None, pin.index))
    return next((pin for pin in builds if pin.specifier and agree(pin.specifier, first.specifier)), first)


def _names_a_build(pin: Pin) -> bool:
    return pin.url is not None or "+" in pin.specifier


def _narrowed_by_extras(
    main: EffectiveRequirement, pins: list[Pin], askers: list[Bundle]
) -> list[EffectiveRequirement]:
    """The other versions of a main library that an extra installs. Groups and side files have no say in it."""
    found: list[EffectiveRequirement] = []
    for extra in (asker for asker in askers if asker.is_extra or main.name in asker.forks):
        asked, is_fork = extra.pins.get(main.name, []), main.name in extra.forks
        requirement = decide(asked + extra.forks.get(main.name, pins), alternative=extra.label)
        if not any(_same_version(requirement, other) for other in (main, *([] if is_fork else found))):
            # The main requirement checks the main range, so it isn't checked twice.
            range_pin = decide(asked).range_pin if asked else None
            found.append(
                replace(
                    requirement,
                    range_pin=range_pin,
                    declared_range=requirement.declared_range if range_pin else "",
                )
            )
    return found


def _place(requirement: EffectiveRequirement) -> str | None:
    """The index that its pin names, or that its side file or command does."""
    pin = requirement.decided_by
    return pin.index or (pin.indexes.index_url if pin.indexes else None)


def _same_version(one: EffectiveRequirement, other: EffectiveRequirement) -> bool:
    if (one.decided_by.url, _place(one)) != (other.decided_by.url, _place(other)):
        return False
    if "===" in one.specifier + other.specifier:
        return one.specifier == other.specifier
    both_exact = bool(exact_version(one.specifier)) == bool(exact_version(other.specifier))
    return both_exact and ceiling_of(one.specifier) == ceiling_of(other.specifier)


def _alternatives(name: str, limits: list[Pin], askers: list[Bundle]) -> list[EffectiveRequirement]:
    """One requirement for each set of extras, groups and side files that agree on an optional library."""
    candidates = []
    for asker in askers:
        pins, own_limits = asker.pins.get(name, []), asker.forks.get(name, limits)
        entries = [pin for pin in own_limits if pin.kind is PinKind.LOCK]
        if entries and not _may_overrule(entries, asker, pins):
            pins = [pin for pin in pins if not is_exact(pin) and agree(pin.specifier, entries[0].specifier)]
        label = asker.label if pins or name in asker.forks else None
        candidates.append((decide(pins + own_limits, alternative=label), pins, own_limits))
    clusters: list[tuple[EffectiveRequirement, list[Pin]]] = []
    for requirement, pins, own_limits in sorted(
        candidates, key=lambda candidate: not is_exact(candidate[0].decided_by)
    ):
        for number, (other, other_pins) in enumerate(clusters):
            if _merely_narrow(other, requirement):
                merged = decide(other_pins + pins + own_limits)
                label = (
                    requirement.alternative
                    if merged.decided_by == requirement.decided_by != other.decided_by
                    else other.alternative
                )
                clusters[number] = replace(merged, alternative=label or requirement.alternative), other_pins + pins
                break
        else:
            clusters.append((requirement, pins))
    return [requirement for requirement, _ in clusters]


def _may_overrule(entries: list[Pin], asker: Bundle, pins: list[Pin]) -> bool:
    """A side file never changes a version that the lock installs, while the manifest does when the lock is stale."""
    fits = all(any(agree(pin.specifier, entry.specifier) for entry in entries) for pin in pins)
    return fits or asker.is_extra or any(pin.kind is PinKind.GROUP for pin in pins)


def _merely_narrow(one: EffectiveRequirement, other: EffectiveRequirement) -> bool:
    if is_exact(one.decided_by) and is_exact(other.decided_by):
        return _same_version(one, other)
    if one.decided_by.url or (_place(other) and _place(one) != _place(other)):
        return not other.specifier and not _place(other)
    return narrows(one.specifier, other.specifier) or narrows(other.specifier, one.specifier)
