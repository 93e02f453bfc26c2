"""Platforms, as users and wheel tags spell them."""

import os
import re
import sys
from typing import NamedTuple

from compatcheck.model.target import Target
from compatcheck.support.errors import CompatcheckError

_SYSTEMS = {"linux": "linux", "macos": "darwin", "darwin": "darwin", "windows": "win32", "win32": "win32"}
_USUAL_MACHINE = {"linux": "x86_64", "darwin": "arm64", "win32": "AMD64"}
_SPELLINGS = {
    "linux": {"amd64": "x86_64", "arm64": "aarch64", "x86": "i686"},
    "darwin": {"amd64": "x86_64", "aarch64": "arm64"},
    "win32": {"amd64": "AMD64", "x86_64": "AMD64", "arm64": "ARM64", "aarch64": "ARM64", "i686": "x86"},
}
_MACHINES = r"x86_64|amd64|aarch64|arm64|armv\dl|i[36]86|x86|ppc64(?:le)?|s390x|riscv64|loongarch64"
_OLD_MANYLINUX = {"manylinux1": "manylinux_2_5", "manylinux2010": "manylinux_2_12", "manylinux2014": "manylinux_2_17"}
_FAT_BINARIES = {"universal2": ("arm64", "x86_64"), "universal": ("x86_64",), "intel": ("x86_64",)}


class PlatformTag(NamedTuple):
    """What the last part of a wheel's name says."""

    system: str
    machines: tuple[str, ...]
    family: str  # manylinux, musllinux, linux, macosx or win
    version: tuple[int, int] = (0, 0)  # the oldest libc or macOS that it runs on


def platform_target(platform: str | None) -> Target:
    """The running Python, on the given platform or the running one."""
    python = sys.version_info[:3]
    if platform is None:
        return Target(python, *_running())
    spelt = platform.strip().lower()
    if named := re.fullmatch(rf"({'|'.join(_SYSTEMS)})(?:-({_MACHINES}))?", spelt):
        system = _SYSTEMS[named[1]]
        return Target(python, system, _machine(system, named[2]) if named[2] else _USUAL_MACHINE[system])
    if tag := parse_platform_tag(spelt):
        return Target(python, tag.system, tag.machines[0], spelt)
    raise CompatcheckError(
        f"unknown platform {platform!r}: give linux, macos or windows, one with a machine such as linux-aarch64, "
        "or a wheel tag such as manylinux_2_28_x86_64"
    )


def parse_platform_tag(tag: str) -> PlatformTag | None:
    """None for a platform that we don't know, and for `any`."""
    first, _, rest = tag.partition("_")
    tag = f"{_OLD_MANYLINUX[first]}_{rest}" if first in _OLD_MANYLINUX else tag
    pattern = rf"(manylinux|musllinux|macosx)_(\d{{1,4}})_(\d{{1,4}})_({_MACHINES}|{'|'.join(_FAT_BINARIES)})"
    if found := re.fullmatch(pattern, tag):
        system = "darwin" if found[1] == "macosx" else "linux"
        machines = _FAT_BINARIES.get(found[4], (_machine(system, found[4]),))
        return PlatformTag(system, machines, found[1], (int(found[2]), int(found[3])))
    if found := re.fullmatch(rf"(linux|win)_({_MACHINES})", "win_x86" if tag == "win32" else tag):
        system = "linux" if found[1] == "linux" else "win32"
        return PlatformTag(system, (_machine(system, found[2]),), found[1])
    return None


def _running() -> tuple[str, str]:
    # The `platform` module would say the same, and takes longer to import.
    if sys.platform == "win32":
        return "win32", _machine("win32", os.environ.get("PROCESSOR_ARCHITECTURE", "amd64").lower())
    system = "darwin" if sys.platform == "darwin" else "linux"
    return system, _machine(system, os.uname().machine)


def _machine(system: str, spelt: str) -> str:
    return _SPELLINGS[system].get(spelt, spelt)
