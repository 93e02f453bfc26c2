"""Plans the edits that fix findings, and writes them."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from packaging.version import Version

from compatcheck.fixes.diffs import Piece, unified_diff
from compatcheck.fixes.floor import raise_floor
from compatcheck.fixes.refusal import NoSafeFixError
from compatcheck.model.findings import Finding, FloorFix, Place, WarningSite
from compatcheck.source.text import UnreadableSourceError, read_content, source_encoding
from compatcheck.support.atomic import write_within
from compatcheck.support.errors import CompatcheckError
from compatcheck.support.paths import is_outside, relative_path
from compatcheck.support.records import Record


class Edit(NamedTuple):
    path: str
    old: bytes
    new: bytes
    fixed: tuple[Finding, ...]
    pieces: Sequence[Piece] = ()  # the old text in stretches, each with what it becomes


class Refusal(NamedTuple):
    finding: Finding
    reason: str


class FixPlan(Record, frozen=True):
    root: str
    edits: tuple[Edit, ...] = ()
    refused: tuple[Refusal, ...] = ()
    failures: tuple[str, ...] = ()  # after writing: what went wrong, other than a lack of permission

    def diff(self) -> str:
        """A unified diff, which `git apply` and `patch -p1` take in the working folder."""
        return "".join(
            line for edit in self.edits for line in unified_diff(edit.pieces, *_headers(self.root, edit.path))
        )


class _Change(NamedTuple):
    """One of the changes that a finding needs."""

    place: Place
    finding: Finding
    site: WarningSite | None = None


def plan_fixes(root: str, findings: Sequence[Finding], *, unsafe: bool) -> FixPlan:
    """Reads the files, and changes none."""
    by_file: dict[str, list[_Change]] = defaultdict(list)
    refused = []
    for finding in findings:
        try:
            for change in list(_changes(root, finding, unsafe)):
                by_file[os.path.realpath(os.path.join(root, change.place.path))].append(change)
        except NoSafeFixError as error:
            refused.append(Refusal(finding, str(error)))
    edits = []
    for changes in by_file.values():
        # From the last line up, so that no edit moves one that is still to come.
        edit, left = _edit_file(root, sorted(changes, key=lambda change: -change.place.line), unsafe)
        edits += [edit] if edit.fixed else []
        refused += left
    order = {id(finding): position for position, finding in enumerate(findings)}
    refused.sort(key=lambda refusal: order[id(refusal.finding)])
    return FixPlan(root, tuple(sorted(edits, key=lambda edit: edit.path)), tuple(refused))


def write_fixes(root: str, plan: FixPlan) -> FixPlan:
    """Returns what was done. A file that can't be written, or has changed since the plan, is left as it is."""
    written, refused, failures = [], list(plan.refused), []
    for edit in plan.edits:
        try:
            if read_content(root, edit.path) != edit.old:
                raise CompatcheckError(f"{edit.path} changed while it was being fixed, so it was left alone; run again")
            write_within(root, edit.path, edit.new)
            written.append(edit)
        except UnreadableSourceError as error:
            failures.append(f"can't fix {edit.path}: {error.reason}")
        except CompatcheckError as error:
            if isinstance(error.__cause__, PermissionError):
                refused += [Refusal(finding, f"{edit.path} is read-only, or its folder is") for finding in edit.fixed]
            else:
                failures.append(str(error))
    return FixPlan(root, tuple(written), tuple(refused), tuple(failures))


def _changes(root: str, finding: Finding, unsafe: bool) -> Iterator[_Change]:
    floor, sites = finding.floor_fix, finding.handler_fix.sites if finding.handler_fix else None
    if floor and not (floor.safe or unsafe):
        raise NoSafeFixError(
            "older releases may work where this use isn't reached; `--unsafe-fixes` raises the floor anyway"
        )
    if sites == ():
        raise NoSafeFixError("no single place was found where a warning would reach just those who set the option")
    for site in (sites or [None]) if floor or finding.handler_fix else ():
        place = floor.declared_at if floor else (site and site.place) or finding.place
        if is_outside(place.path, root):
            target = os.path.realpath(os.path.join(root, place.path))
            raise NoSafeFixError(f"the edit would change {target}, which is outside the project's files")
        if place.path.endswith(".ipynb"):
            raise NoSafeFixError("notebooks are not rewritten")
        yield _Change(place, finding, site)


def _edit_file(root: str, changes: list[_Change], unsafe: bool) -> tuple[Edit, list[Refusal]]:
    """A setup.py can need both kinds of change. Its floors come first, since they move no line."""
    path, refused = changes[0].place.path, list[Refusal]()
    try:
        content = read_content(root, path)
        floors = [change for change in changes if change.finding.floor_fix]
        edit = _with_floors(Edit(path, content, content, ()), floors, refused)
        if len(floors) < len(changes):
            edit = _with_speech(edit, [change for change in changes if not change.finding.floor_fix], unsafe, refused)
    except (NoSafeFixError, UnreadableSourceError) as error:
        reason = error.reason if isinstance(error, UnreadableSourceError) else str(error)
        return Edit(path, b"", b"", ()), [Refusal(change.finding, reason) for change in changes]
    pieces = [(_text(edit.old), _text(edit.new))] if floors else edit.pieces
    return edit._replace(fixed=tuple({id(each): each for each in edit.fixed}.values()), pieces=pieces), refused


def _with_floors(edit: Edit, changes: list[_Change], refused: list[Refusal]) -> Edit:
    groups: dict[tuple[int, str], list[tuple[Finding, FloorFix]]] = defaultdict(list)
    for place, finding, _ in changes:
        if finding.floor_fix:
            groups[place.line, finding.floor_fix.distribution].append((finding, finding.floor_fix))
    for group in groups.values():
        highest = max((fix for _, fix in group), key=lambda fix: Version(fix.new_floor))
        if (raised := raise_floor(edit.new, highest)) is None:
            reason = f"the floor at {highest.declared_at} isn't written in a form that can be raised in place"
            refused += [Refusal(finding, reason) for finding, _ in group]
        else:
            edit = edit._replace(new=raised, fixed=(*edit.fixed, *(finding for finding, _ in group)))
    return edit


def _with_speech(edit: Edit, changes: list[_Change], unsafe: bool, refused: list[Refusal]) -> Edit:
    from compatcheck.fixes.handlers import FallbackEditor, SpeechRequest

    requests: dict[SpeechRequest, list[Finding]] = defaultdict(list)
    for place, finding, site in changes:
        if fix := finding.handler_fix:
            requests[SpeechRequest(place.line, fix, site, unsafe and fix.may_raise)].append(finding)
    editor, fixed = FallbackEditor(edit.new, list(requests)), list(edit.fixed)
    for request, findings in requests.items():
        try:
            editor.add(request)
            fixed += findings
        except NoSafeFixError as error:
            refused += [Refusal(finding, str(error)) for finding in findings]
    return Edit(edit.path, edit.old, editor.finish(), tuple(fixed), list(zip(editor.old, editor.new, strict=True)))


def _headers(root: str, path: str) -> tuple[str, str]:
    name = relative_path(os.path.join(root, path))
    end = "\t" * (" " in name)  # `patch` would end the name at the space
    return f"a/{name}{end}", f"b/{name}{end}"


def _text(content: bytes) -> str:
    try:
        return content.decode(source_encoding(content).removesuffix("-sig"), errors="replace")
    except UnreadableSourceError:
        return content.decode(errors="replace")
