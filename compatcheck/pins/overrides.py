"""An installer's overrides, which replace the project's own requirements and those of its dependencies."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from compatcheck.model.target import Target
from compatcheck.pins.index_options import EVERY_NAME
from compatcheck.pins.markers import holds
from compatcheck.pins.model import DependencyOverride, Pin, PinKind
from compatcheck.pins.precedence import Bundle
from compatcheck.pins.versions import agree, floor_of, is_exact, joined


def apply_overrides(
    overrides: Sequence[Pin], main: Bundle, others: Iterable[Bundle], target: Target
) -> tuple[DependencyOverride, ...]:
    """Changes the bundles, and returns what the resolver must change in the dependencies' own requirements."""
    active: dict[tuple[str, str], list[Pin]] = {}
    for pin in overrides:
        active.setdefault((pin.name, pin.overrides or ""), []).extend([pin] if holds(pin.marker, target) else [])
    specifiers = {key: joined(*(pin.specifier for pin in pins)) if pins else None for key, pins in active.items()}
    bundles = (main, *others)
    for (name, parent), specifier in specifiers.items():
        for bundle in (bundle for bundle in bundles if name in bundle.pins and parent == EVERY_NAME):
            replaced = bundle.pins.pop(name)
            if specifier is not None:
                bundle.add(filter(None, (_overridden(pin, specifier) for pin in replaced)))
        main.add(active[name, parent] if parent == EVERY_NAME else ())
    return tuple(DependencyOverride(name, parent, specifier) for (name, parent), specifier in specifiers.items())


def _overridden(pin: Pin, override: str) -> Pin | None:
    """A requirement keeps only its floor, which the project still declares to its users."""
    if pin.kind is PinKind.CONSTRAINT:
        return pin
    if pin.kind is PinKind.LOCK:
        return pin if agree(pin.specifier, override) else None
    has_floor = not is_exact(pin) and floor_of(pin.specifier) != floor_of("")
    floor = f">={floor_of(pin.specifier)}" if has_floor else ""
    return replace(pin, specifier=floor if agree(floor, override) else "", url=None, hashes=())
