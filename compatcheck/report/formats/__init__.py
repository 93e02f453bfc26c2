"""The output formats of `check`.

To add one, write a module here that defines `FORMAT`, and add its name to `CHECK_FORMATS` in `settings/keys.py`.
"""

import importlib
from collections.abc import Callable
from typing import NamedTuple

from compatcheck.model.findings import Result
from compatcheck.report.view import View


class OutputFormat(NamedTuple):
    render: Callable[[Result, View], str]
    for_terminal: bool = False  # it may be coloured, and uses the terminal's encoding
    for_code_host: bool = False  # its paths are relative to the repository, not the working folder
    has_summary: bool = True  # if not, the summary goes to standard error


def output_format(name: str) -> OutputFormat:
    found: OutputFormat = importlib.import_module(f"{__name__}.{name}").FORMAT
    return found
