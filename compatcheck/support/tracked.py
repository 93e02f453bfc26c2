"""Which files git doesn't track."""

import os
from collections.abc import Iterable


def git_variables() -> dict[str, str]:
    """In a git hook, two of them describe the commit in progress, and would be wrong in a subfolder or a submodule."""
    return {name: value for name, value in os.environ.items() if name not in ("GIT_DIR", "GIT_INDEX_FILE")}


def untracked_among(root: str, files: Iterable[str]) -> list[str]:
    """A staged file is tracked. Where git can't be asked, none is listed, so that more is checked and never less."""
    import subprocess  # only the hook needs it

    command = ["git", "-c", "core.fsmonitor=false", "ls-files", "-z", "--others", "--directory"]
    try:
        done = subprocess.run(command, cwd=root, env=git_variables(), capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return []
    listed = set(os.fsdecode(done.stdout).split("\0")[:-1])
    folders = tuple(path.removeprefix("./") for path in listed if path.endswith("/"))
    return [path for path in files if path in listed or path.startswith(folders)]
