"""Raise the floor of one declaration, and leave every other byte alone."""

import json
import re

from packaging.version import Version

from compatcheck.model.findings import FloorFix
from compatcheck.pins.documents import UnreadableFileError, decode
from compatcheck.pins.formats.poetry_versions import to_specifier
from compatcheck.pins.versions import agree, ceiling_of

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n|$)")
_GAP = r"(?:[ \t]|\\\r?\n)*"
_VERSION = r"v?\d[\w.!+*-]*"
_CLAUSE = rf"(?:[<>=!~]=|[<>^~]){_GAP}{_VERSION}"
_CLAUSES = rf"(?P<clauses>{_CLAUSE}(?:{_GAP},?{_GAP}{_CLAUSE})*)(?![\w.{{%$]|{_GAP}\|)"
_FLOOR = re.compile(rf"(?<![<=!])(?P<operator>>=|>|~=|\^|~)(?P<gap>{_GAP})(?P<version>{_VERSION})")
# In Poetry's and Pipenv's tables, a version can stand on a line that lacks the name.
_NAMELESS = re.compile(rf"""^[ \t]*(?:\{{[^}}\n]*?)?\bversion\s*=\s*["']\s*{_CLAUSES}""")


def raise_floor(content: bytes, fix: FloorFix) -> bytes | None:
    """`content` with the new floor, or None where the old one isn't written out on the declaration's line."""
    # Encoding the text again would write this machine's byte order mark, so the file's own is kept.
    mark = content[: len("".encode(json.detect_encoding(content)))]
    encoding = json.detect_encoding(content[len(mark) :])
    try:
        text = decode(content)
        if mark + text.encode(encoding, "surrogateescape") != content:
            return None
        edited = _edit(text, fix)
    except (UnreadableFileError, ValueError):
        return None
    return None if edited is None else mark + edited.encode(encoding, "surrogateescape")


def _edit(text: str, fix: FloorFix) -> str | None:
    start, end = _extent(text, fix.declared_at.line)
    declared = _clauses_of(fix.distribution, re.split(r"(?:^|\s)#", text[start:end])[0])
    new = Version(Version(fix.new_floor).public)
    if declared is None:
        return None
    floors = list(_FLOOR.finditer(declared.string, *declared.span("clauses")))
    floor = max(floors, key=lambda match: Version(match["version"]), default=None)
    if floor is None or Version(floor["version"]) >= new:
        return None
    allowed = to_specifier(re.sub(r"\\\r?\n", "", declared["clauses"]))
    if not agree(allowed, f"=={new}"):
        return None
    first, last = declared.span("clauses")
    return text[: start + first] + _rewritten(declared, floor, new) + text[start + last :]


def _rewritten(declared: re.Match[str], floor: re.Match[str], new: Version) -> str:
    """The clauses with the new floor, less those that it makes needless."""
    first, last = declared.span("clauses")
    clauses = list(re.compile(_CLAUSE).finditer(declared.string, first, last))
    others = [clause for clause in clauses if clause.start() != floor.start()]
    raised = _respelt(floor, new)
    ceiling, own = ceiling_of(",".join(_specifier(clause) for clause in others)), ceiling_of(to_specifier(raised))
    if "," in raised and ceiling <= own:
        raised = raised.partition(",")[0]
    written: list[str] = []
    for clause, before in zip(clauses, [clauses[0], *clauses], strict=False):
        if clause not in others or not _is_implied(_specifier(clause), new, own if "," in raised else None):
            separator = declared.string[before.end() : clause.start()] if written else ""
            written.append(separator + (clause[0] if clause in others else raised))
    return "".join(written)


def _specifier(clause: re.Match[str]) -> str:
    return to_specifier(re.sub(r"\\\r?\n", "", clause[0]))


def _is_implied(specifier: str, floor: Version, ceiling: Version | None) -> bool:
    operator, version = re.split(r"(?<=[<>=])\s*(?![=])", specifier.partition(",")[0], maxsplit=1)
    if "," in specifier or operator not in (">", ">=", "!=", "<", "<="):
        return False
    if operator in ("<", "<="):
        return ceiling is not None and Version(version) >= ceiling
    return Version(version.removesuffix(".*")) < floor


def _extent(text: str, line: int) -> tuple[int, int]:
    """The offsets of a line, with those that continue it."""
    lines = list(_LINE.finditer(text))[line - 1 :]
    last = next((match for match in lines if not match[0].rstrip("\r\n").endswith("\\")), None)
    return (lines[0].start(), last.end()) if last else (0, 0)


def _clauses_of(distribution: str, line: str) -> re.Match[str] | None:
    """The specifier of `distribution`, if the line has just one."""
    name = r"(?<![\w.-])" + "[-_.]+".join(map(re.escape, re.split(r"[-_.]+", distribution)))
    in_requirement = rf"{_GAP}(?:\[[^\]]*\])?{_GAP}\(?{_GAP}"
    in_table = r"""["']?(?:\.version)?\s*=\s*(?:\{[^}]*?\bversion\s*=\s*)?["']\s*"""
    found = list(re.finditer(rf"{name}(?:{in_requirement}|{in_table}){_CLAUSES}", line, re.IGNORECASE))
    if found:
        return found[0] if len(found) == 1 else None
    return _NAMELESS.match(line)


def _respelt(floor: re.Match[str], new: Version) -> str:
    """`~=`, `^` and `~` also set a ceiling, which must not move."""
    operator, gap = floor["operator"], floor["gap"]
    if operator in (">=", ">"):
        return f">={gap}{new}"
    ceiling = ceiling_of(to_specifier(operator + floor["version"]))
    length = len(Version(floor["version"]).release)
    same_length = Version(".".join(map(str, (*new.release, 0, 0, 0)[:length])))
    for spelling in (same_length, new):
        fits = spelling == new and (operator != "~=" or len(spelling.release) > 1)
        if fits and ceiling_of(to_specifier(f"{operator}{spelling}")) == ceiling:
            return f"{operator}{gap}{spelling}"
    return f">={gap}{new},<{ceiling}"
