"""The Python and the platform that the checked code runs on."""

from dataclasses import dataclass

# A bare `3.11` means a late patch release, since some wheels require `>=3.11.5`.
LATE_PATCH = 99

_SYSTEM_NAMES = {"linux": "Linux", "darwin": "Darwin", "win32": "Windows"}


@dataclass(frozen=True)
class Target:
    """A CPython version on one platform."""

    python: tuple[int, int, int]
    system: str  # as `sys.platform` spells it: linux, darwin or win32
    machine: str  # as `platform.machine()` spells it there
    tag: str | None = None  # the wheel platform tag, where the user gave one

    @property
    def python_version(self) -> str:
        """The version as `--python-version` takes it."""
        parts = self.python[:2] if self.python[2] == LATE_PATCH else self.python
        return ".".join(map(str, parts))

    @property
    def platform(self) -> str:
        """The platform as `--platform` takes it."""
        return self.tag or f"{self.system}-{self.machine}"

    def marker_environment(self) -> dict[str, str]:
        """The values of the PEP 508 marker variables."""
        full_version = ".".join(map(str, self.python))
        return {
            "implementation_name": "cpython",
            "implementation_version": full_version,
            "os_name": "nt" if self.system == "win32" else "posix",
            "platform_machine": self.machine,
            "platform_python_implementation": "CPython",
            "platform_release": "",
            "platform_system": _SYSTEM_NAMES[self.system],
            "platform_version": "",
            "python_full_version": full_version,
            "python_version": "{}.{}".format(*self.python),
            "sys_platform": self.system,
        }
