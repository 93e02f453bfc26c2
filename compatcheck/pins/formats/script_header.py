"""The PEP 723 header of a script."""

import re

from compatcheck.pins.documents import Document
from compatcheck.pins.formats.pyproject import declare_list
from compatcheck.pins.formats.toml import parse_toml
from compatcheck.pins.installers import uv
from compatcheck.pins.parsed_file import FILE, ParsedFile

_HEADER = re.compile(r"^# /// script[ \t]*\n((?:#(?: .*)?\n)*)# ///[ \t]*$", re.MULTILINE)


def read_script_header(parsed: ParsedFile, path: str) -> None:
    """A script with a header counts as a manifest."""
    document = parsed.read(path)
    header = _HEADER.search(document.text)
    if header is None or _is_in_string(document.text[: header.start()]):
        return
    # Blank lines stand in for what comes before, so that line numbers are the script's.
    padding = "\n" * document.line_at(header.start())
    top = parse_toml(Document(path, padding + re.sub(r"(?m)^# ?", "", header[1])))
    parsed.requires_python = top["requires-python"].text
    declare_list(parsed, top["dependencies"], FILE)
    uv.read_tool_table(parsed, top["tool"]["uv"])
    parsed.is_manifest = True


def _is_in_string(before: str) -> bool:
    return before.count('"""') % 2 == 1 or before.count("'''") % 2 == 1
