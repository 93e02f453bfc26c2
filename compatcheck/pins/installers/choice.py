"""Which installer a scope uses, and so which settings apply to it, in which order."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from msgspec.structs import replace

from compatcheck.pins.index_options import IndexOptions, NamedIndex
from compatcheck.pins.installers import pdm, pip, poetry, uv
from compatcheck.pins.model import Installer
from compatcheck.pins.parsed_file import ParsedFile
from compatcheck.pins.versions import oldest_python

_LOCKS = {
    "uv.lock": Installer.UV,
    "poetry.lock": Installer.POETRY,
    "pdm.lock": Installer.PDM,
    "pixi.lock": Installer.PIXI,
    "Pipfile.lock": Installer.PIPENV,
}


@dataclass
class InstallerEvidence:
    """What a scope's files say about its installer."""

    folder: str  # where the installer runs
    declared: IndexOptions = field(default_factory=IndexOptions)  # by requirements files
    tool_options: dict[Installer, list[IndexOptions]] = field(default_factory=dict)
    locked_by: Installer | None = None
    requires_python: str | None = None

    def add(self, parsed: ParsedFile) -> None:
        self.declared = self.declared.then(parsed.indexes)
        self.tool_options = parsed.tool_options | self.tool_options
        self.requires_python = self.requires_python or parsed.requires_python

    def add_locks(self, paths: Iterable[str]) -> None:
        names = {os.path.basename(path) for path in paths}
        self.locked_by = next((installer for name, installer in _LOCKS.items() if name in names), self.locked_by)

    def inherit(self, parent: "InstallerEvidence") -> None:
        """A folder with an installer of its own keeps it."""
        self.declared = parent.declared.then(self.declared)
        if not (self.tool_options or self.locked_by):
            self.folder, self.locked_by, self.requires_python = parent.folder, parent.locked_by, parent.requires_python
        self.tool_options = parent.tool_options | self.tool_options

    def around_script(self, around: "InstallerEvidence") -> None:
        """A script's header comes before the settings of the project around it, whose lock doesn't apply."""
        self.declared = around.declared
        header = self.tool_options.get(Installer.UV, [])
        self.tool_options = around.tool_options | self.tool_options
        if header:
            self.tool_options[Installer.UV] = header + around.tool_options.get(Installer.UV, [])

    def for_member(self, member: "InstallerEvidence") -> "InstallerEvidence":
        named = tuple(index for options in member.tool_options.get(Installer.UV, []) for index in options.named)
        declared = self.declared.then(member.declared).then(IndexOptions(named=named))
        return InstallerEvidence(self.folder, declared, self.tool_options, self.locked_by)


@dataclass
class InstallerSettings:
    installer: Installer
    options: list[IndexOptions]  # the strongest first
    files: list[ParsedFile]  # with the constraints and overrides that its settings add


def by_authority(locks: Iterable[str]) -> list[str]:
    """The installer's own lock first, then pylock.toml, then any other."""
    order = {name: position for position, name in enumerate((*_LOCKS, "pylock.toml"))}
    return sorted(locks, key=lambda path: order.get(os.path.basename(path), len(order)))


def installer_settings(evidence: InstallerEvidence, new_file: Callable[[], ParsedFile]) -> InstallerSettings:
    """The installer's own settings decide. Those of other installers are a last resort."""
    of_pip, of_uv, of_own = new_file(), new_file(), new_file()
    of_uv.tool_options = evidence.tool_options
    tables, declared = dict(evidence.tool_options), evidence.declared
    pip_variables, pip_files = pip.user_options(of_pip)
    uv_variables, uv_file, uv_user = uv.variables(of_uv), uv.project_file(of_uv), uv.user_files(of_uv)
    installer = _installer(evidence, bool(uv_file), [pip_variables, pip_files], uv_variables + uv_user)
    user = [pip_variables, *uv_variables, pip_files, *uv.in_order(uv_user)]
    if evidence.locked_by:  # an installer keeps to its lock, whatever its variables and files say
        of_pip.pins.clear()
        of_uv.pins.clear()
    if installer is Installer.UV:
        own = uv.in_order(uv_variables, uv_file or tables.pop(installer, []), uv_user)
        own = uv.with_torch_backend(of_own, [*own, declared, uv.RULES])
        others, files = [pip_variables, pip_files], [of_uv]
    elif installer in (Installer.PIP, Installer.PIPENV):
        own = [*tables.pop(installer, []), declared]
        # To pip, an `--index-url` in a file replaces every index that was set before.
        own += [each.without_extra_indexes() for each in user] if declared.index_url else user
        others, files = [], [of_pip, of_uv]
    else:
        own = [*tables.pop(installer, []), *_configuration(installer, evidence, of_own), declared]
        others, files = user, []
    if installer in (Installer.UV, Installer.POETRY, Installer.PDM) and not evidence.locked_by:
        own.append(IndexOptions(solves_groups=True))
    others = [options for table in tables.values() for options in table] + others
    return InstallerSettings(installer, own + [_as_last_resort(options) for options in others], [of_own, *files])


def _installer(
    evidence: InstallerEvidence, has_uv_file: bool, of_pip: list[IndexOptions], of_uv: list[IndexOptions]
) -> Installer:
    """The one whose lock is there, else the one that the project configures, else the one that the user does."""
    if found := evidence.locked_by or next((each for each in _LOCKS.values() if each in evidence.tool_options), None):
        return found
    if has_uv_file:
        return Installer.UV
    uses_uv = any(each.extra_index_urls or each.strategy or each.torch_backend for each in of_uv)
    return Installer.UV if uses_uv and not any(each.extra_index_urls for each in of_pip) else Installer.PIP


def _configuration(installer: Installer, evidence: InstallerEvidence, parsed: ParsedFile) -> list[IndexOptions]:
    if installer is Installer.PIXI:
        return [uv.RULES]  # pixi installs wheels with uv's library, and reads none of its settings
    options = poetry.configuration(parsed) if installer is Installer.POETRY else pdm.configuration(parsed)
    return [*options, IndexOptions(must_support=oldest_python(evidence.requires_python or ""))]


def _as_last_resort(options: IndexOptions) -> IndexOptions:
    """The user's main index still stands in for the public one, and every connection setting still applies."""
    unused_main = (options.index_url,) if options.index_url and options.from_repository else ()
    return replace(
        options,
        index_url=None if unused_main else options.index_url,
        extra_index_urls=(),
        find_links=(),
        supplemental=(*options.find_links, *options.extra_index_urls, *unused_main, *options.supplemental),
        named=(*options.named, *(NamedIndex(link, flat=True) for link in options.find_links)),
        strategy=None,
        prereleases=False,
        prereleases_of=(),
        only_final=(),
        only_binary=(),
        prefer_binary=(),
        cutoffs=(),
        resolution=None,
    )
