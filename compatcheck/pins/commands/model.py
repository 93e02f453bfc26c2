"""An install command as a file writes it, before its arguments are interpreted."""

from enum import StrEnum
from typing import NamedTuple

from compatcheck.support.records import Record

UNKNOWN = "\ue000"  # stands for text that is only known when the command runs


class CommandKind(StrEnum):
    PIP = "pip"  # or uv, which takes the same arguments
    CONDA = "conda"
    UNINSTALL = "uninstall"


class CommandWord(NamedTuple):
    """One argument, unquoted and with its variables expanded."""

    text: str
    line: int


class InstallCommand(Record, frozen=True):
    kind: CommandKind
    arguments: tuple[CommandWord, ...]
    environment: str = ""  # the job, stage or session; the commands of one environment run in order
