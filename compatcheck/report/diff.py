"""A unified diff, for a reader."""

from compatcheck.report.plain import printable
from compatcheck.report.view import View

_COLORS = {"+": "green", "-": "red", "@": "cyan"}


def for_terminal(diff: str, view: View) -> str:
    lines = (printable(line.removesuffix("\r").expandtabs()) for line in diff.split("\n"))
    return "\n".join(view.paint(line, _COLORS.get(line[:1])) for line in lines)
