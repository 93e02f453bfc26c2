"""Which imports are the project's own, and which files they run."""

import functools
import os
import posixpath
from collections.abc import Callable, Iterable, Sequence

from compatcheck.source.project.standard_library import is_standard
from compatcheck.support import codec

_COMPILED_SUFFIXES = (".so", ".pyd", ".pyx")


class OwnModules:
    """Folders are relative to the root and end in `/`, but for the root itself, which is empty."""

    def __init__(
        self,
        root: str,
        files: Iterable[str],
        import_roots: Callable[[str], Sequence[str]],
        siblings: Callable[[str], Sequence[tuple[str, str]]] = lambda _: (),
    ) -> None:
        """`siblings` gives the packages of the repository's other projects that a file sees, each with its folder."""
        self._root, self._root_name = root, os.path.basename(os.path.abspath(root))
        self._files = frozenset(files)
        self._import_roots, self._siblings = import_roots, siblings
        self._search_paths: dict[str, tuple[str, ...]] = {}
        self.listings: dict[str, frozenset[str]] = {}  # `modules_in` each folder that was looked into
        self.sought: set[str] = set()  # the name of each module that was looked for, in any folder
        self._top_levels = functools.cache(self._top_levels_uncached)
        self._search_path = functools.cache(self._search_path_uncached)
        self._search = functools.cache(self._search_uncached)
        self._relative = functools.cache(self._relative_uncached)
        self._descend = functools.cache(self._descend_uncached)

    def find(self, path: str, module: str, name: str | None = None) -> tuple[str, ...] | None:
        """The files that `from module import name` in `path` runs, outermost first. None if it is not the project's."""
        if not module.startswith("."):
            found = self._search(self._search_path(path), module, name)
            if found is None and (siblings := self._siblings(path)):
                folders = (f"{folder}/" for package, folder in siblings if package == module.partition(".")[0])
                found = self._search(tuple(folder.removeprefix("./") for folder in folders), module, name)
            # A script that imports its own name means the library.
            return None if found == (path,) and not path.endswith("__init__.py") else found
        return self._relative(_parent(path), module, name)

    def top_levels(self, path: str) -> frozenset[str]:
        """Each name with which an absolute import of the project's own can start in `path`, and a few more."""
        own, siblings = self._top_levels(self._search_path(path)), self._siblings(path)
        return own.union(package for package, _ in siblings) if siblings else own

    def layout(self, paths: Iterable[str]) -> str:
        """Identifies these files, and all but the `listings` that decides what their imports lead to."""
        searches = {path: (self._search_path(path), self._siblings(path)) for path in paths}
        return codec.digest(searches, sorted(path for path in self._files if path.endswith("__init__.py")))

    def _top_levels_uncached(self, folders: tuple[str, ...]) -> frozenset[str]:
        names = (name.rstrip("/") for folder in folders for name in self.listing(folder))
        return frozenset([*names, self._root_name])

    def _relative_uncached(self, folder: str, module: str, name: str | None) -> tuple[str, ...]:
        dotted = module.lstrip(".")
        for _ in range(len(module) - len(dotted) - 1):
            folder = _parent(folder)
        package = (folder + "__init__.py",) if self._is_package(folder) else ()
        return package + self._descend(folder, _parts(dotted, name))

    def _search_uncached(self, folders: tuple[str, ...], module: str, name: str | None) -> tuple[str, ...] | None:
        parts = _parts(module, name)
        if not parts or is_standard(parts[0]):
            return None
        # A regular package or a module wins over a namespace folder, wherever it is.
        for folder in sorted(folders, key=lambda folder: not self._descend(folder, parts[:1])):
            if found := self._descend(folder, parts):
                return found
        if self._is_package("") and parts[0] == self._root_name:
            return ("__init__.py", *self._descend("", parts[1:]))
        return None

    def _descend_uncached(self, folder: str, parts: tuple[str, ...]) -> tuple[str, ...]:
        """Folders without an `__init__.py` count only where they lead to a module, so data never hides a wheel."""
        found = []
        self.sought.update(parts)
        for part in parts:
            modules = self.listing(folder)
            inner = f"{folder}{part}/"
            if part + "/" in modules and self._is_package(inner):
                found.append(inner + "__init__.py")
            elif part in modules:
                found.append(f"{folder}{part}.py")
                break
            elif part + "/" not in modules:
                break
            folder = inner
        return tuple(found)

    def _search_path_uncached(self, path: str) -> tuple[str, ...]:
        folder = _parent(path)
        if folder not in self._search_paths:
            declared = (posixpath.normpath(root) + "/" for root in self._import_roots(path))
            folders = [*self._script_folders(folder), *(root.removeprefix("./") for root in declared)]
            self._search_paths[folder] = tuple(dict.fromkeys(folders))
        return self._search_paths[folder]

    def _script_folders(self, folder: str) -> Iterable[str]:
        """A script's own folder, the one that holds its package, and those that pytest adds for a conftest.py."""
        holds_code = True
        while True:
            is_package = self._is_package(folder)
            if not is_package and (holds_code or folder + "conftest.py" in self._files):
                yield folder
            if not folder:
                return
            folder, holds_code = _parent(folder), is_package

    def _is_package(self, folder: str) -> bool:
        return folder + "__init__.py" in self._files or "__init__" in self.listing(folder)

    def listing(self, folder: str) -> frozenset[str]:
        if folder not in self.listings:
            self.listings[folder] = modules_in(self._root, folder)
        return self.listings[folder]


def modules_in(root: str, folder: str) -> frozenset[str]:
    """Read from the disk, since excluded and generated modules are the project's too. A folder's name ends in `/`."""
    try:
        names = os.listdir(os.path.join(root, folder))
    except OSError:
        return frozenset()
    compiled = (name.partition(".")[0] for name in names if name.endswith(_COMPILED_SUFFIXES))
    folders = (name + "/" for name in names if name.isidentifier() and name != "__pycache__")
    return frozenset([*(name[:-3] for name in names if name.endswith(".py")), *compiled, *folders])


def _parts(module: str, name: str | None) -> tuple[str, ...]:
    return tuple(filter(None, [*module.split("."), name]))


def _parent(path: str) -> str:
    return path[: path.rfind("/", 0, -1) + 1]
