"""Where an environment keeps its distributions, found without running its Python."""

import os
import re

from compatcheck.support.errors import CompatcheckError

_LAYOUTS = ("lib*/{}/site-packages", "Lib/site-packages", "local/lib/{}/dist-packages", "lib/python3/dist-packages")


def site_folders(python: str) -> tuple[str, ...]:
    """`python` is an interpreter, an environment's folder, or a folder that distributions were installed into."""
    if not os.path.exists(python):
        raise CompatcheckError(f"--python {python}: there is no such file or folder")
    if os.path.isdir(python):
        folders = _under(python, python) or _holding_distributions(python)
    else:
        # A virtual environment's interpreter is a link out of it, so the link is followed last.
        folders = _beside(python) or _beside(os.path.realpath(python))
    if not folders:
        raise CompatcheckError(f"--python {python}: found no site-packages folder there")
    return tuple(dict.fromkeys(map(os.path.realpath, folders)))


def _beside(interpreter: str) -> list[str]:
    folder = os.path.dirname(interpreter)
    return _under(os.path.dirname(folder), interpreter) or _under(folder, interpreter)


def _under(prefix: str, interpreter: str) -> list[str]:
    import glob

    named = re.match(r"python3\.\d+", os.path.basename(os.path.realpath(interpreter)))
    patterns = [layout.format(named[0] + "*" if named else "python3*") for layout in _LAYOUTS]
    own = [path for pattern in patterns for path in sorted(glob.glob(os.path.join(glob.escape(prefix), pattern)))]
    base = _inherited_home(prefix)
    return own + (_beside(os.path.join(base, named[0] if named else "python3")) if own and base else [])


def _inherited_home(prefix: str) -> str | None:
    """The base interpreter's folder, if this virtual environment sees its distributions too."""
    try:
        with open(os.path.join(prefix, "pyvenv.cfg"), encoding="utf-8", errors="replace") as stream:
            options = dict(re.findall(r"^([\w-]+) *= *(.*?)\s*$", stream.read(), re.MULTILINE))
    except OSError:
        return None
    home = options.get("home", "")
    inherits = options.get("include-system-site-packages", "").lower() == "true"
    outside = not os.path.exists(os.path.join(os.path.dirname(home), "pyvenv.cfg"))
    return home if inherits and outside else None


def _holding_distributions(folder: str) -> list[str]:
    import glob

    return [folder] if glob.glob(os.path.join(glob.escape(folder), "*-info")) else []
