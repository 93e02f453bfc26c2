"""All the Python text of a wheel, for the few proofs that need it. Only a finding pays for this."""

from collections.abc import Iterable, Iterator
from importlib.util import decode_source

from compatcheck.model.wheel import UnreadableMemberError, Wheel

_TEST_FOLDERS = frozenset({"test", "tests"})


class SourceTexts:
    """Kept as UTF-8, since a single emoji makes a `str` take four bytes for each character."""

    def __init__(self, texts: Iterable[tuple[str, str]]) -> None:
        self._encoded = {member: text.encode(errors="surrogatepass") for member, text in texts}
        self.members = self._encoded.keys()

    def __getitem__(self, member: str) -> str:
        return self._encoded[member].decode(errors="surrogatepass")

    def holds(self, member: str, word: str) -> bool:
        return word.encode(errors="surrogatepass") in self._encoded[member]

    def holding(self, word: str) -> Iterator[str]:
        """The members whose text holds the word."""
        return (member for member in self._encoded if self.holds(member, word))


def source_members(wheel: Wheel, top_level: str) -> list[str]:
    """The sources under a top-level name, less the tests."""
    starts = (f"{top_level}/", f"{top_level}.py")
    members = (member for member in wheel.sizes if member.endswith(".py") and member.startswith(starts))
    return sorted(member for member in members if _TEST_FOLDERS.isdisjoint(member.split("/")[1:]))


def texts_of(wheel: Wheel, members: list[str]) -> Iterator[tuple[str, str]]:
    wheel.prefetch(members)
    for member in members:
        try:
            yield member, decode_source(wheel.read(member))
        except (UnreadableMemberError, SyntaxError, ValueError, LookupError):
            continue  # CPython could not import it either


def module_of(member: str) -> str:
    """The dotted name of a wheel's file."""
    folder, _, name = member.rpartition("/")
    return f"{folder}/{name.partition('.')[0]}".strip("/").removesuffix("/__init__").replace("/", ".")
