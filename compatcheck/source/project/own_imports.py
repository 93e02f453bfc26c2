"""Which of a file's imports and uses stay within the project."""

import itertools
import operator
from typing import NamedTuple

from compatcheck.source.facts import FileFacts, Use
from compatcheck.source.project.modules import OwnModules


class OwnImport(NamedTuple):
    """One imported name that runs files of the project."""

    path: str  # the importing file
    targets: tuple[str, ...]  # the files that it runs, outermost package first; some may be excluded or compiled
    name: str | None  # the name taken from the last target, or `*`; None where the module itself is imported
    bound: str  # the name that it binds, if any
    context: int  # the position in the importing file's `contexts`
    line: int
    column: int
    end_column: int

    @property
    def target(self) -> str:
        """The file of the innermost module."""
        return self.targets[-1]


class Split(NamedTuple):
    own_imports: tuple[OwnImport, ...]
    other_uses: tuple[Use, ...]
    own_uses: tuple[Use, ...]


class Splitter:
    """A file's split rests on no other file's facts, so it can be made before all are read."""

    def __init__(self, modules: OwnModules) -> None:
        self.modules = modules
        self._splits: dict[str, Split] = {}

    def split(self, path: str, file: FileFacts) -> Split:
        if path not in self._splits:
            self._splits[path] = self._split(path, file)
        return self._splits[path]

    def _split(self, path: str, file: FileFacts) -> Split:
        find, top_levels = self.modules.find, self.modules.top_levels(path)
        imports, roots = [], set()
        for module, names in itertools.groupby(file.imports, operator.itemgetter(0)):
            if module[0] != "." and module.partition(".")[0] not in top_levels:
                continue
            files = find(path, module)
            is_leaf = bool(files and not files[-1].endswith("__init__.py"))
            for _, name, *rest in names:
                targets = files if is_leaf else find(path, module, name)
                if targets:
                    imports.append(OwnImport._make((path, targets, name if targets == files else None, *rest)))
                if targets is not None and module[0] != ".":
                    roots.add(f"{module}:{name}" if name and name != "*" else module)
        # `import pkg.sub` binds `pkg`, whose other attributes are uses too.
        roots.update([top for root in roots if find(path, top := root.partition(".")[0]) is not None])
        others = tuple([use for use in file.uses if use[0].partition(" ")[0] not in roots]) if roots else file.uses
        own = tuple([use for use in file.uses if use[0].partition(" ")[0] in roots]) if roots else ()
        return Split(tuple(imports), others, own)
