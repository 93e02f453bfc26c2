"""What the evaluator is told about the world around the code."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence

from compatcheck.evaluate.domain.values import Value
from compatcheck.model.target import Target


class Host(ABC):
    """A read-only view of files, by absolute, normalised POSIX paths."""

    target: Target
    roots: Sequence[str]  # the folders that imports search; the first is also the working folder
    is_eager = True  # whether every call is followed at once, and not only where it matters
    models: Mapping[str, Value] = {}  # more stand-ins by dotted name; they win over the evaluator's own

    @abstractmethod
    def read(self, path: str) -> bytes | None:
        """A file's bytes, or None if there is no such file. Raises `LimitError` for one that is too large."""

    @abstractmethod
    def entries(self, folder: str) -> Collection[str] | None:
        """The names in a folder, or None if there is no such folder."""

    def entries_for(self, folder: str, module: str) -> Collection[str]:
        """Those names in a folder that may be this module's. Others may be among them."""
        return self.entries(folder) or ()

    def owner_of(self, path: str) -> str:
        """The distribution that a file or folder belongs to."""
        return ""

    def version_of(self, distribution: str) -> str | None:
        """The installed version of a distribution, by its normalised name, where that is known."""
        return None

    def note_use(self, module: str) -> None:
        """Take note that the running code depends on this module, whether or not it exists or is loaded."""
        return

    def expect(self, modules: Iterable[str]) -> None:
        """Take note that these modules, if they exist, are about to be imported."""
        return
