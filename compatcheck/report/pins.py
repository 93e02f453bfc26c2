"""Every declaration, and which one wins."""

from collections.abc import Sequence
from urllib.parse import urlsplit

from compatcheck.model.findings import Place
from compatcheck.pins.model import Declarations, Pin
from compatcheck.report.json_objects import document, place_object, rows
from compatcheck.report.plain import counted, printable
from compatcheck.report.table import aligned
from compatcheck.report.view import View


def render_json(declarations: Declarations, view: View) -> str:
    contest = _Contest(declarations)
    problems = [
        {"path": view.path(each.place.path), "line": each.place.line, "message": each.message, "help": each.help}
        for each in declarations.problems
    ]
    return document(pins=rows(_pin_object(pin, contest, view) for pin in declarations.pins), problems=rows(problems))


def render_text(declarations: Declarations, view: View) -> str:
    contest = _Contest(declarations)
    by_project: dict[str, list[Pin]] = {}
    for pin in sorted(declarations.pins, key=lambda pin: (pin.project, pin.name, pin.path, pin.line)):
        by_project.setdefault(pin.project, []).append(pin)
    blocks = []
    for project, pins in by_project.items():
        title = [view.paint(printable(f"Project {view.path(project)}"), bold=True)] * (len(by_project) > 1)
        blocks.append("\n".join(title + _table(pins, contest, view)))
    warning = view.paint("warning:", "yellow", bold=True)
    for problem in declarations.problems:
        heading = f"{printable(view.place(problem.place))}: {warning} {printable(problem.message)}"
        blocks.append(heading + f"\n   = help: {printable(problem.help)}" * bool(problem.help))
    names = counted(len({pin.name for pin in declarations.pins}), "distribution")
    unread = f"; {len(declarations.problems)} could not be read" * bool(declarations.problems)
    return "\n\n".join([*blocks, f"{counted(len(declarations.pins), 'declaration')} of {names}{unread}."]) + "\n"


class _Contest:
    """Which declarations decide a version, and to which each of the others gives way."""

    def __init__(self, declarations: Declarations) -> None:
        self._declarations = declarations
        requirements = (each for scope in declarations.scopes for each in (*scope.requirements, *scope.limits))
        self._deciding = {_identity(requirement.decided_by) for requirement in requirements}

    def wins(self, pin: Pin) -> bool:
        return _identity(pin) in self._deciding

    def beaten_by(self, pin: Pin) -> Place | None:
        if self.wins(pin):
            return None
        scope = self._declarations.scope_of(pin.path)
        requirements = [
            requirement for requirement in (*scope.requirements, *scope.limits) if requirement.name == pin.name
        ]
        requirements.sort(
            key=lambda requirement: (requirement.decided_by.group != pin.group, requirement.decided_by.path != pin.path)
        )
        return requirements[0].decided_by.place if requirements else None


def _identity(pin: Pin) -> tuple[object, ...]:
    """A deciding pin may have been given the index of another."""
    return pin.project, pin.place, pin.name, pin.specifier, pin.marker, pin.group


def _table(pins: Sequence[Pin], contest: _Contest, view: View) -> list[str]:
    table = [("Requirement", "Kind", "Declared at", "Version decided by")]
    for pin in pins:
        rival = contest.beaten_by(pin)
        outcome = "this: it wins" if contest.wins(pin) else view.place(rival) if rival else "not in effect"
        outcome += f" (only where {pin.marker})" if pin.marker else ""
        table.append((_requirement(pin), f"{pin.kind} {pin.group or ''}".strip(), view.place(pin.place), outcome))
    return aligned(
        table,
        lambda row, _, cell: view.paint(cell, bold=not row, dim=bool(row) and not contest.wins(pins[row - 1])),
    )


def _requirement(pin: Pin) -> str:
    extras = f"[{','.join(pin.extras)}]" if pin.extras else ""
    return f"{pin.name}{extras} @ {_public(pin.url)}" if pin.url else f"{pin.name}{extras}{pin.specifier}"


def _pin_object(pin: Pin, contest: _Contest, view: View) -> dict[str, object]:
    return {
        "project": view.path(pin.project),
        "name": pin.name,
        "specifier": pin.specifier,
        "marker": pin.marker,
        "kind": pin.kind,
        "group": pin.group,
        "path": view.path(pin.path),
        "line": pin.line,
        "extras": pin.extras,
        "url": pin.url and _public(pin.url),
        "wins": contest.wins(pin),
        "beaten_by": place_object(contest.beaten_by(pin), view),
    }


def _public(url: str) -> str:
    """`url` without its login and its query, either of which may be a credential."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return "a malformed address"
    # A slash in a password ends the host early, which leaves the rest of the login in the path.
    host, path = parts.netloc.rpartition("@")[2], parts.path
    if "@" not in parts.netloc and "@" in path and not host.rpartition(":")[2].isdigit() and ":" in host:
        host, path = "", path.partition("@")[2]
    return f"{parts.scheme}://{host}{path}"
