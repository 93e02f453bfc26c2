"""What the settings in a repository's files are not allowed to do."""

import dataclasses
import os
import re
import stat
from collections.abc import Sequence

from compatcheck.settings.files import SettingsFile
from compatcheck.settings.model import Settings
from compatcheck.settings.names import BASELINE_FILE, SNAPSHOT_FILE
from compatcheck.settings.root import repository_root
from compatcheck.support.errors import CompatcheckError
from compatcheck.support.paths import is_outside, is_within
from compatcheck.support.walk import project_files

# These name a server, read outside the root, or write.
_UNTRUSTED_KEYS = frozenset(
    {"index-url", "extra-index-url", "find-links", "no-index", "python", "cache-dir", "output-file", "fix"}
    | {"unsafe-fixes", "diff"}
)

_MOST_NAMED = 20
_LARGEST_REPORT = 256 << 20
_STANDARD_STREAMS = ("/dev/stdout", "/dev/stderr")
_REPORT_MARKS = (
    rb'\{"schema": \d+,\s*"findings": .*"unverified": ',  # JSON
    rb'\[\]\n\Z|\[\s*\{"description": .*"check_name": ',  # GitLab's format
    rb'\{.*"driver": \{\s*"name": "compatcheck"',  # SARIF
    rb"(?:[^\n]+: (?:(?:error|warning|note)\[[\w-]+\] |unverified `)[^\n]*\n)+\Z",  # the concise format
    # Text, Markdown and GitHub's format: the first line, and later the summary.
    rb"(?=[^\n]*(?:Found |## compatcheck|::\w+ |(?:error|warning|note)\[|unverified `))(?=.*\nAPI uses: [\d,]+ pre)",
)


def belongs_to_repository(settings_file: str, root: str) -> bool:
    """A file that `--config` names elsewhere is the user's own."""
    return is_within(settings_file, repository_root(root) or root)


def ignored_keys(file: SettingsFile, root: str) -> list[str]:
    """The keys of an untrusted file that are not applied."""
    listed = file.table.get("requirements", ())
    paths = listed.split("\n") if isinstance(listed, str) else listed if isinstance(listed, list) else ()
    written = (os.path.expanduser(path.strip()) for path in paths if isinstance(path, str) and "\0" not in path)
    leads_outside = any(is_outside(os.path.join(os.path.dirname(file.path), path), root) for path in written)
    return [key for key in file.table if key in _UNTRUSTED_KEYS or (key == "requirements" and leads_outside)]


def without_outside_links(settings: Settings) -> Settings:
    """For an untrusted repository: skip each file that is a link out of the root."""
    root = settings.root
    for name in (BASELINE_FILE, SNAPSHOT_FILE):
        if is_outside(name, root):
            raise CompatcheckError(f"{name} is a link out of the project, which --untrusted doesn't follow")
    files = project_files(root, settings.exclude)
    links = tuple(path for path in files if os.path.islink(os.path.join(root, path)) and is_outside(path, root))
    left_out = (*settings.left_out, *(f"the link {path}" for path in links))
    return dataclasses.replace(settings, outside_links=links, left_out=left_out)


def left_out_notices(left_out: Sequence[str]) -> tuple[str, ...]:
    """The line of the summary that says what `--untrusted` did not use."""
    more = f", and {len(left_out) - _MOST_NAMED} more" if len(left_out) > _MOST_NAMED else ""
    return (f"--untrusted left out {', '.join(left_out[:_MOST_NAMED])}{more}",) if left_out else ()


def protect_output_file(path: str, settings: Settings, output_format: str, *, from_command_line: bool) -> None:
    """Refuse a report that a repository's setting or link would put over someone's file outside the root."""
    root = settings.root
    by_setting = not from_command_line and any(belongs_to_repository(file, root) for file in settings.settings_files)
    if not (by_setting or is_within(path, root)) or not is_outside(path, root):
        return
    if settings.untrusted or not _is_replaceable(path, output_format):
        raise CompatcheckError(
            f"left {os.path.realpath(path)} alone: it is outside the project's files, and compatcheck did not write it;"
            " to write the report there, give that path to --output-file"
        )


def _is_replaceable(path: str, output_format: str) -> bool:
    """Whether nothing would be lost: there is no file, or it holds an earlier report."""
    try:
        status = os.stat(path)
        if path in _STANDARD_STREAMS or stat.S_ISCHR(status.st_mode) or stat.S_ISFIFO(status.st_mode):
            return True
        if not stat.S_ISREG(status.st_mode) or status.st_size > _LARGEST_REPORT:
            return False
        with open(path, "rb") as file:
            content = file.read()
    except OSError as error:
        return isinstance(error, FileNotFoundError)
    if not content:
        return output_format == "concise"  # the one format whose report can be empty
    return any(re.match(mark, content, re.DOTALL) for mark in _REPORT_MARKS)
