"""`upgrade --write`: move exact pins to new versions, and change no other byte."""

import json
import os
import posixpath
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from packaging.version import Version

from compatcheck.model.findings import Place
from compatcheck.pins.documents import UnreadableFileError, decode
from compatcheck.pins.model import Pin, PinKind
from compatcheck.pins.versions import agree, exact_version
from compatcheck.source.content import UnreadableSourceError, read_content
from compatcheck.support.atomic import write_within
from compatcheck.support.errors import CompatcheckError

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n|$)")
_REFRESH_COMMANDS = {
    "uv.lock": "uv lock --upgrade-package {name}=={version}",
    "poetry.lock": "poetry update {name}",
    "pdm.lock": "pdm update {name}",
    "Pipfile.lock": "pipenv upgrade {name}",
    "pixi.lock": "pixi update {name}",
}


@dataclass
class PinEdits:
    """What was done, and what is left for the user to do."""

    moved: list[tuple[Pin, str]] = field(default_factory=list)  # each with its new version
    left: list[tuple[Place, str]] = field(default_factory=list)  # each with the reason
    locks: list[tuple[str, str]] = field(default_factory=list)  # each path, with the command that refreshes it


class _CannotMoveError(Exception):
    pass


def move_pins(root: str, pins: Iterable[Pin], versions: Mapping[str, str], checked: Iterable[Pin]) -> PinEdits:
    """`checked` are the pins that apply to a checked target. One for another Python or platform is left alone."""
    edits, applicable = PinEdits(), set(checked)
    for pin in {(pin.name, pin.place): pin for pin in pins if pin.name in versions}.values():
        version, old = versions[pin.name], exact_version(pin.specifier)
        if pin.url or pin.path == "--with" or (old and Version(old) >= Version(version)):
            continue
        if pin.kind is PinKind.LOCK or pin.hashes:
            edits.locks.append((pin.path, _refresh_command(pin, version)))
        elif pin not in applicable:
            edits.left.append((pin.place, f"its pin of {pin.name} is for a target that was not checked"))
        elif old:
            try:
                write_within(root, pin.path, _with_version(read_content(root, pin.path), pin, old, version))
                edits.moved.append((pin, version))
            except (_CannotMoveError, CompatcheckError, UnreadableFileError, UnreadableSourceError) as error:
                edits.left.append((pin.place, str(error)))
        elif not agree(pin.specifier, f"=={version}"):
            edits.left.append((pin.place, f"{pin.name}{pin.specifier} is a range: widen it to allow {version}"))
    edits.locks = list(dict.fromkeys(edits.locks))
    return edits


def _with_version(content: bytes, pin: Pin, old: str, new: str) -> bytes:
    mark = content[: len("".encode(json.detect_encoding(content)))]  # the file's own byte order mark is kept
    encoding, text = json.detect_encoding(content[len(mark) :]), decode(content)
    lines = _LINE.findall(text)
    line = "".join(lines[pin.line - 1 : pin.line])
    name = "[-_.]+".join(map(re.escape, pin.name.split("-")))
    version = rf"v?(?P<version>{re.escape(old)})(?![\w.!+*-])"
    # A requirement, conda's `kit=1.0`, or a key in a Poetry or Pipenv table; failing that, a lone `version =` key.
    named = rf"""(?<![\w.-]){name}(?:\[[^\]]*\])?["']?\s*(?:\.version)?\s*\(?={{1,3}}\s*"""
    named += r"(?:\{[^}]*?\bversion\s*=\s*)?"
    code = re.split(r"(?:^|\s)#", line)[0]
    found = list(re.finditer(rf"""{named}["']?(?:==\s*)?{version}""", code, re.IGNORECASE))
    found = found or list(re.finditer(rf"""\bversion\s*=\s*["'](?:==\s*)?{version}""", code))
    if len(found) != 1 or mark + text.encode(encoding, "surrogateescape") != content:
        raise _CannotMoveError(f"the version of {pin.name} isn't written out on that line: set it to {new} by hand")
    lines[pin.line - 1] = line[: found[0].start("version")] + new + line[found[0].end("version") :]
    return mark + "".join(lines).encode(encoding, "surrogateescape")


def _refresh_command(pin: Pin, version: str) -> str:
    file_name = posixpath.basename(pin.path)
    if file_name.startswith("pylock."):
        return f"pip lock --output {file_name} ."
    hashes = " --generate-hashes" * bool(pin.hashes)
    compiled = f"pip-compile{hashes} --upgrade-package {{name}}=={{version}} {os.path.splitext(file_name)[0]}.in"
    return _REFRESH_COMMANDS.get(file_name, compiled).replace("{name}", pin.name).replace("{version}", version)
