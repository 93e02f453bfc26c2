"""Version numbers and installed distributions, whether or not the libraries that compare them are at hand."""

import re
from functools import total_ordering

from compatcheck.evaluate.domain.machine import Machine
from compatcheck.evaluate.domain.objects import Instance
from compatcheck.evaluate.domain.values import MORE, Value
from compatcheck.evaluate.interpreter import plain
from compatcheck.evaluate.models.files import with_machine

_VERSION_FIELDS = ("major", "minor", "micro", "release", "base_version", "public", "local", "dev", "pre", "post")


@total_ordering
class Version(plain.Exposed):
    def __init__(self, text: str) -> None:
        from packaging import version

        self._parsed = version.Version(text)
        for name in (*_VERSION_FIELDS, "is_prerelease", "is_devrelease"):
            setattr(self, name, getattr(self._parsed, name))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Version) and self._parsed == other._parsed

    def __lt__(self, other: "Version") -> bool:
        return self._parsed < other._parsed

    def __hash__(self) -> int:
        return hash(self._parsed)

    def __repr__(self) -> str:
        return str(self._parsed)


@total_ordering
class LooseVersion(plain.Exposed):
    def __init__(self, text: str) -> None:
        self.vstring = text
        self.version = [int(part) if part.isdigit() else part for part in re.findall(r"\d+|[a-z]+|[^\da-z.]+", text)]

    def __eq__(self, other: object) -> bool:
        return self.version == LooseVersion(str(other)).version

    def __lt__(self, other: object) -> bool:
        return self.version < LooseVersion(str(other)).version

    def __hash__(self) -> int:
        return hash(tuple(self.version))

    def __repr__(self) -> str:
        return self.vstring


class SpecifierSet(plain.Exposed):
    def __init__(self, text: str = "", prereleases: bool | None = None) -> None:
        from packaging import specifiers

        self._parsed = specifiers.SpecifierSet(text, prereleases)

    def contains(self, version: object, prereleases: bool | None = None) -> bool:
        return self._parsed.contains(str(version), prereleases)

    __contains__ = contains

    def __repr__(self) -> str:
        return str(self._parsed)


def _installed_version(machine: Machine, distribution_name: str) -> Value:
    version = machine.host.version_of(re.sub(r"[-_.]+", "-", distribution_name).lower())
    return version or machine.unknown(f"it depends on the installed version of `{distribution_name}`")


def _distribution(machine: Machine, name: str) -> Value:
    version = _installed_version(machine, name)
    if not isinstance(version, str):
        return version
    rest = machine.unknown("it is part of a distribution's metadata")
    return Instance(object, {"version": version, "parsed_version": Version(version), MORE: rest})


def models() -> dict[str, Value]:
    parsers = ("packaging.version.parse", "packaging.version.Version", "pkg_resources.parse_version")
    vendored = [f"pkg_resources.{name}" for name in parsers[:2]]
    loose = ("distutils.version.LooseVersion", "distutils.version.StrictVersion", "looseversion.LooseVersion")
    metadata = ("importlib.metadata", "importlib_metadata")
    return {
        **{name: plain.native(Version) for name in (*parsers, *vendored)},
        **{name: plain.native(LooseVersion) for name in loose},
        **{f"packaging.specifiers.{name}": plain.native(SpecifierSet) for name in ("SpecifierSet", "Specifier")},
        **{f"{module}.version": with_machine(_installed_version) for module in metadata},
        **{f"{module}.distribution": with_machine(_distribution) for module in metadata},
        "pkg_resources.get_distribution": with_machine(_distribution),
    }
