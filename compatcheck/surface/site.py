"""A set of wheels, shown to the evaluator as one folder of installed files."""

from collections.abc import Callable, Collection, Iterable

from compatcheck.evaluate import Host, LimitError, is_standard
from compatcheck.model.target import Target
from compatcheck.model.wheel import UnreadableMemberError, Wheel
from compatcheck.surface.dependencies import DependencyGraph
from compatcheck.surface.wheel_set import WheelSet, prefetch_modules

ROOT = "/site-packages"


def relative(path: str) -> str:
    """A path as its wheel spells it."""
    return path.removeprefix(f"{ROOT}/")


class Site(Host):
    roots = (ROOT,)
    is_eager = False

    def __init__(self, wheels: WheelSet, target: Target, on_first_read: Callable[[str], None]) -> None:
        self.target, self._wheels, self._on_first_read = target, wheels, on_first_read
        self.distributions_read: set[str] = set()
        self._folders: dict[str, dict[str, Wheel]] = {ROOT: {}}  # each entry with a wheel that holds it
        self._top_levels: set[str] = set()
        self.dependencies = DependencyGraph()

    def read(self, path: str) -> bytes | None:
        wheel = self.wheel_of(path)
        if wheel is None or relative(path) not in wheel.sizes:
            return None
        if wheel.release.name not in self.distributions_read:
            self.distributions_read.add(wheel.release.name)
            self._on_first_read(wheel.release.name)
        try:
            return wheel.read(relative(path))
        except UnreadableMemberError as error:
            raise LimitError(f"is not read: {error}") from None

    def entries(self, folder: str) -> Collection[str] | None:
        self._mount(folder)
        return self._folders.get(folder)

    def entries_for(self, folder: str, module: str) -> Collection[str]:
        self._mount(f"{folder}/{module}")
        return self._folders.get(folder, ())

    def owner_of(self, path: str) -> str:
        wheel = self.wheel_of(path)
        return wheel.release.name if wheel else ""

    def version_of(self, distribution: str) -> str | None:
        self.dependencies.note_version(distribution)
        return self._wheels.version_of(distribution)

    def note_use(self, module: str) -> None:
        self.dependencies.note_package(module.partition(".")[0])

    def expect(self, modules: Iterable[str]) -> None:
        prefetch_modules(self._wheels, (name for name in modules if not is_standard(self, name.partition(".")[0])))

    def wheel_of(self, path: str) -> Wheel | None:
        folder, _, name = path.rpartition("/")
        self._mount(path)
        return self._folders.get(folder, {}).get(name)

    def _mount(self, path: str) -> None:
        """List the files under a path's top-level name, which opens only the wheels that hold it."""
        top_level = relative(path).partition("/")[0].partition(".")[0]
        if not top_level.isidentifier():
            return
        self.dependencies.note_package(top_level)
        if top_level in self._top_levels:
            return
        self._top_levels.add(top_level)
        starts = (f"{top_level}/", f"{top_level}.")
        for wheel in self._wheels.wheels_with(top_level):
            for member in wheel.sizes:
                if member.startswith(starts):
                    self._add(f"{ROOT}/{member}", wheel)

    def _add(self, path: str, wheel: Wheel) -> None:
        is_listed = False
        while not is_listed:
            path, _, name = path.rpartition("/")
            is_listed = path in self._folders
            self._folders.setdefault(path, {}).setdefault(name, wheel)
