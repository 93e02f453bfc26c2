"""Two lines of one file, or of the files that it includes, that allow no common version of a library."""

from collections.abc import Iterator, Sequence

from compatcheck.pins.model import Pin, PinKind, PinProblem
from compatcheck.pins.versions import agree, joined

_BINDING = (PinKind.REQUIRED, PinKind.FILE, PinKind.CONSTRAINT)


def contradictions(pins: Sequence[Pin]) -> Iterator[PinProblem]:
    """Each at the later line. Lines with a marker are left out, as they are usually meant for different targets."""
    overridden = {pin.name for pin in pins if pin.overrides}
    required = {pin.name for pin in pins if pin.kind is not PinKind.CONSTRAINT} - overridden
    earlier: dict[str, dict[str, Pin]] = {}
    for pin in pins:
        if pin.kind not in _BINDING or pin.name not in required or pin.marker or pin.from_conda:
            continue
        others = earlier.setdefault(pin.name, {})
        if agree(pin.specifier, joined(*others)):
            others.setdefault(pin.specifier, pin)
        elif other := next((each for each in others.values() if not agree(pin.specifier, each.specifier)), None):
            message = f"{pin.name}{pin.specifier} can't be installed together with {other.name}{other.specifier}"
            advice = f"change or remove one; the other is at {other.place}"
            yield PinProblem(pin.place, message, advice, pin.ignores, pin.name)
