"""Plans the edits that mend findings, and writes them."""

import difflib
import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from packaging.version import Version

from compatcheck.fixes.floor import raise_floor
from compatcheck.fixes.refusal import NoSafeFixError
from compatcheck.model.findings import Finding, FloorFix, Place
from compatcheck.source.text import UnreadableSourceError, read_content, source_encoding
from compatcheck.support.atomic import write_within
from compatcheck.support.errors import CompatcheckError
from compatcheck.support.paths import is_outside, relative_path
from compatcheck.support.records import Record


class Edit(NamedTuple):
    path: str
    old: bytes
    new: bytes
    mended: tuple[Finding, ...]


class Refusal(NamedTuple):
    finding: Finding
    reason: str


class FixPlan(Record, frozen=True):
    root: str
    edits: tuple[Edit, ...] = ()
    refused: tuple[Refusal, ...] = ()

    def diff(self) -> str:
        """A unified diff, which `git apply` and `patch -p1` take in the working folder."""
        lines = (
            line
            for path, old, new, _ in self.edits
            for line in difflib.unified_diff(_lines(old), _lines(new), *_headers(self.root, path))
        )
        return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)


def plan_fixes(root: str, findings: Sequence[Finding], *, unsafe: bool) -> FixPlan:
    """Reads the files, and changes none."""
    by_file: dict[str, dict[tuple[int, str], list[Finding]]] = {}
    refused = []
    for finding in findings:
        floor = finding.floor_fix
        if floor and not (floor.safe or unsafe):
            reason = "older releases may work where this use isn't reached; `--unsafe-fixes` raises the floor anyway"
            refused.append(Refusal(finding, reason))
        elif (floor or finding.handler_fix) and is_outside(_place(finding).path, root):
            target = os.path.realpath(os.path.join(root, _place(finding).path))
            refused.append(Refusal(finding, f"the edit would change {target}, which is outside the project's files"))
        elif floor or finding.handler_fix:
            place = _place(finding)
            spots = by_file.setdefault(os.path.realpath(os.path.join(root, place.path)), {})
            spots.setdefault((place.line, floor.distribution if floor else ""), []).append(finding)
    edits = []
    for spots in by_file.values():
        # From the last line up, so that no edit moves one that is still to come.
        edit, left = _edit_file(root, [spots[spot] for spot in sorted(spots, reverse=True)], unsafe)
        edits += [edit] if edit.mended else []
        refused += left
    order = {id(finding): position for position, finding in enumerate(findings)}
    refused.sort(key=lambda refusal: order[id(refusal.finding)])
    return FixPlan(root, tuple(sorted(edits, key=lambda edit: edit.path)), tuple(refused))


def write_fixes(root: str, plan: FixPlan) -> None:
    """Stops at a file that has changed since the plan was made, and leaves it as it is."""
    for edit in plan.edits:
        try:
            current = read_content(root, edit.path)
        except UnreadableSourceError as error:
            raise CompatcheckError(f"can't fix {edit.path}: {error.reason}") from error
        if current != edit.old:
            raise CompatcheckError(f"{edit.path} changed while it was being fixed, so it was left alone; run again")
        write_within(root, edit.path, edit.new)


def _place(finding: Finding) -> Place:
    return finding.floor_fix.declared_at if finding.floor_fix else finding.place


def _edit_file(root: str, groups: list[list[Finding]], unsafe: bool) -> tuple[Edit, list[Refusal]]:
    """Each group is mended by one change."""
    path = _place(groups[0][0]).path
    try:
        edit = Edit(path, content := read_content(root, path), content, ())
    except UnreadableSourceError as error:
        return Edit(path, b"", b"", ()), [Refusal(finding, error.reason) for group in groups for finding in group]
    refused = []
    for group in groups:
        try:
            edit = edit._replace(new=_mend(edit.new, group, unsafe), mended=(*group, *edit.mended))
        except (NoSafeFixError, UnreadableSourceError) as error:
            refused += [Refusal(finding, str(error)) for finding in group]
    return edit, refused


def _mend(content: bytes, group: list[Finding], unsafe: bool) -> bytes:
    place, handler_fix = _place(group[0]), group[0].handler_fix
    if place.path.endswith(".ipynb"):
        raise NoSafeFixError("notebooks are not rewritten")
    if floors := [finding.floor_fix for finding in group if finding.floor_fix]:
        return _raise_floor(content, max(floors, key=lambda fix: Version(fix.new_floor)))
    from compatcheck.fixes.handlers import mend_handler

    assert handler_fix is not None
    return mend_handler(content, place.line, handler_fix, may_raise=unsafe and handler_fix.may_raise)


def _raise_floor(content: bytes, fix: FloorFix) -> bytes:
    raised = raise_floor(content, fix)
    if raised is None:
        raise NoSafeFixError(f"the floor at {fix.declared_at} isn't written in a form that can be raised in place")
    return raised


def _headers(root: str, path: str) -> tuple[str, str]:
    name = relative_path(os.path.join(root, path))
    end = "\t" * (" " in name)  # `patch` would end the name at the space
    return f"a/{name}{end}", f"b/{name}{end}"


def _lines(content: bytes) -> list[str]:
    try:
        text = content.decode(source_encoding(content).removesuffix("-sig"), errors="replace")
    except UnreadableSourceError:
        text = content.decode(errors="replace")
    return re.findall(r"[^\n]*\n|[^\n]+", text)
