"""Wheels built from text."""

import io
import re
import tarfile
import textwrap
import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path


def build_wheel(
    pin: str,
    files: Mapping[str, str | bytes],
    into: Path,
    *,
    requires: Iterable[str] = (),
    tag: str = "py3-none-any",
    requires_python: str | None = None,
) -> Path:
    """Write the wheel of `name==version` into a folder. The same arguments give the same bytes."""
    name, version = pin.split("==")
    stem = f"{re.sub(r'[-_.]+', '_', name).lower()}-{version}"
    info = f"{stem}.dist-info"
    members = {path: _as_bytes(content) for path, content in files.items()}
    members.setdefault(f"{info}/METADATA", _metadata(name, version, list(requires), requires_python))
    members.setdefault(f"{info}/WHEEL", f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n".encode())
    members[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*members, f"{info}/RECORD"]).encode()
    into.mkdir(parents=True, exist_ok=True)
    wheel = into / f"{stem}-{tag}.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        for path, content in members.items():
            archive.writestr(zipfile.ZipInfo(path), content, zipfile.ZIP_DEFLATED)
    return wheel


def _as_bytes(content: str | bytes) -> bytes:
    return content if isinstance(content, bytes) else textwrap.dedent(content).removeprefix("\n").encode()


def _metadata(name: str, version: str, requires: list[str], requires_python: str | None) -> bytes:
    extras = sorted({extra for line in requires for extra in re.findall(r"""extra *== *["']([^"']+)""", line)})
    lines = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    lines += [f"Requires-Python: {requires_python}"] if requires_python else []
    lines += [f"Provides-Extra: {extra}" for extra in extras]
    lines += [f"Requires-Dist: {line}" for line in requires]
    return "".join(f"{line}\n" for line in lines).encode()


def build_sdist(pin: str, files: Mapping[str, str | bytes], into: Path, *, requires: Iterable[str] = ()) -> Path:
    """Write the .tar.gz of `name==version` into a folder."""
    name, version = pin.split("==")
    members = {"PKG-INFO": _metadata(name, version, list(requires), None), **files}
    sdist = into / f"{name}-{version}.tar.gz"
    with tarfile.open(sdist, "w:gz") as archive:
        for path, content in members.items():
            info = tarfile.TarInfo(f"{name}-{version}/{path}")
            info.size = len(data := _as_bytes(content))
            archive.addfile(info, io.BytesIO(data))
    return sdist
