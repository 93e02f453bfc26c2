"""Comparing paths, on Windows too, where two drives have no path in common."""

import os
import re
from urllib.parse import unquote

_VERSION_CONTROL_FOLDERS = {".git", ".hg", ".jj", ".svn"}


def is_within(path: str, folder: str) -> bool:
    """Compares the absolute paths as they are written, without following links."""
    path, folder = os.path.normcase(path), os.path.normcase(folder)
    return path == folder or path.startswith(folder.rstrip(os.path.sep) + os.path.sep)


def relative_path(path: str, start: str = os.curdir) -> str:
    """`path` from `start`, with `/`. A path on another drive has no relative form, and stays absolute."""
    try:
        path = os.path.relpath(path, start)
    except ValueError:
        path = os.path.abspath(path)
    return path.replace(os.path.sep, "/")


def path_of_url(file_url: str) -> str:
    """The path that a `file:` URL names. On Windows, `file://server/share` is a network path."""
    path = unquote(re.sub(r"^file:(?://localhost(?=/)|//(?=/))?|[?#].*", "", file_url, flags=re.IGNORECASE))
    if os.path.sep == "\\":
        return os.path.normpath(re.sub(r"^/+(?=[A-Za-z]:)", "", path))
    return os.path.normpath(re.sub(r"^//[^/]*", "", path))


def without_mistyped_login(path: str) -> str:
    """An address that lacks its `://` is taken for a path, and may still hold `user:password@` or `token@`."""
    return re.sub(r"[^\s/\\]+@(?=[\w-]+[.:]\w)|[^\s/\\:]+:[^\s/\\]+@", "", path) if "@" in path else path


def is_outside(path: str, root: str) -> bool:
    """Whether `path`, once links are followed, is outside `root` or among version control's own files."""
    target, root = os.path.realpath(os.path.join(root, path)), os.path.realpath(root)
    folders = target[len(root) :].lower().split(os.path.sep)
    return not is_within(target, root) or not _VERSION_CONTROL_FOLDERS.isdisjoint(folders)
