"""Hands each file to the reader of its format, which is imported only then."""

import os
from collections.abc import Callable

from compatcheck.pins.formats.requirements_file import read_requirements_file
from compatcheck.pins.layout import is_lock
from compatcheck.pins.model import PinKind
from compatcheck.pins.parsed_file import FILE, REQUIRED, ParsedFile


def read_manifest(parsed: ParsedFile, exists: Callable[[str], bool]) -> None:
    """A folder's pyproject.toml, setup.py and setup.cfg together, each with a say in what the earlier leave open."""
    pyproject, setup_py, setup_cfg = (
        parsed.relative(parsed.folder, name) for name in ("pyproject.toml", "setup.py", "setup.cfg")
    )
    settled: set[PinKind] = set()
    if exists(pyproject):
        from compatcheck.pins.formats.pyproject import read_pyproject

        with parsed.reading(pyproject):
            settled = read_pyproject(parsed, pyproject)
    if exists(setup_py):
        from compatcheck.pins.setup_py.reader import read_setup_py

        with parsed.reading(setup_py):
            read_setup_py(parsed, setup_py, settled)
    if exists(setup_cfg):
        from compatcheck.pins.formats.setup_cfg import read_setup_cfg

        with parsed.reading(setup_cfg):
            read_setup_cfg(parsed, setup_cfg, settled | {pin.kind for pin in parsed.pins})


def read_file(parsed: ParsedFile, path: str, *, beside_manifest: bool = False) -> None:
    """Any file but a manifest or a script."""
    name = os.path.basename(path)
    with parsed.reading(path):
        if name in ("Pipfile", "Pipfile.lock"):
            from compatcheck.pins.formats import pipenv

            if is_lock(name):
                pipenv.read_pipfile_lock(parsed, path)
            else:
                pipenv.read_pipfile(parsed, path, FILE if beside_manifest else REQUIRED)
        elif is_lock(name) or name.endswith(".py.lock"):
            from compatcheck.pins.formats.toml_locks import read_toml_lock

            read_toml_lock(parsed, path)
        elif name.endswith((".yml", ".yaml")):
            if "pip" in parsed.read(path).text:
                from compatcheck.pins.formats.conda import read_conda_environment

                read_conda_environment(parsed, path)
        else:
            read_requirements_file(parsed, path, FILE)


def read_script(parsed: ParsedFile, path: str) -> bool:
    """Whether the script at `path` has a header that could be read."""
    from compatcheck.pins.formats.script_header import read_script_header

    with parsed.reading(path):
        return read_script_header(parsed, path)
    return False
