"""Which pins of install commands decide a version."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from compatcheck.pins.model import PinKind, UnusedPin
from compatcheck.pins.precedence import Bundle


def usable_commands(
    commands: Sequence[Bundle], declared: Collection[str], refusal: str = ""
) -> tuple[list[Bundle], list[UnusedPin]]:
    """A command adds only the libraries that nothing else declares. With a `refusal` as the reason, it adds none."""
    pins = [pin for bundle in commands for listed in bundle.pins.values() for pin in listed]
    pins = [pin for pin in pins if pin.kind is PinKind.COMMAND]
    stated = {pin.name for pin in pins if (pin.specifier or pin.url) and not pin.undetermined}
    unused = [UnusedPin(pin, "") for pin in pins if pin.name in declared and (pin.specifier or pin.url)]
    pins = [pin for pin in pins if pin.name not in declared]
    if refusal:
        return [], unused + [UnusedPin(pin, refusal) for pin in pins]
    # A bare `pip install kit` elsewhere doesn't make the newest release the one that runs.
    undetermined = [pin for pin in pins if pin.undetermined and pin.name not in stated]
    unused += [UnusedPin(pin, "its version is only known when the command runs", True) for pin in undetermined]
    dropped = {*declared, *(pin.name for pin in undetermined)}
    seen = set()

    def usable(bundle: Bundle) -> Bundle:
        """Images and jobs mostly repeat each other, and a repeat adds no alternative."""
        kept = {}
        for name, listed in bundle.pins.items():
            asked = (name, *((pin.specifier, pin.url, pin.extras, pin.indexes) for pin in listed))
            if name not in dropped and asked not in seen and not any(pin.undetermined for pin in listed):
                seen.add(asked)
                kept[name] = listed
        return replace(bundle, pins=kept)

    return [usable(bundle) for bundle in commands], unused
