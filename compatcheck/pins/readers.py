"""Hands each file to the reader of its format, which is imported only then."""

import os
from collections.abc import Callable

from compatcheck.pins.formats.requirements_file import read_requirements_file
from compatcheck.pins.layout import is_lock
from compatcheck.pins.model import PinKind
from compatcheck.pins.parsed_file import FILE, REQUIRED, ParsedFile


def read_manifest(sheet: ParsedFile, exists: Callable[[str], bool]) -> None:
    """A folder's pyproject.toml, setup.py and setup.cfg together, each with a say in what the earlier leave open."""
    pyproject, setup_py, setup_cfg = (
        sheet.relative(sheet.folder, name) for name in ("pyproject.toml", "setup.py", "setup.cfg")
    )
    settled: set[PinKind] = set()
    if exists(pyproject):
        from compatcheck.pins.formats.pyproject import read_pyproject

        with sheet.reading(pyproject):
            settled = read_pyproject(sheet, pyproject)
    if exists(setup_py):
        from compatcheck.pins.setup_py.reader import read_setup_py

        with sheet.reading(setup_py):
            read_setup_py(sheet, setup_py, settled)
    if exists(setup_cfg):
        from compatcheck.pins.formats.setup_cfg import read_setup_cfg

        with sheet.reading(setup_cfg):
            read_setup_cfg(sheet, setup_cfg, settled | {pin.kind for pin in sheet.pins})


def read_file(sheet: ParsedFile, path: str, *, beside_manifest: bool = False) -> None:
    """Any file but a manifest or a script."""
    name = os.path.basename(path)
    with sheet.reading(path):
        if name in ("Pipfile", "Pipfile.lock"):
            from compatcheck.pins.formats import pipenv

            if is_lock(name):
                pipenv.read_pipfile_lock(sheet, path)
            else:
                pipenv.read_pipfile(sheet, path, FILE if beside_manifest else REQUIRED)
        elif is_lock(name) or name.endswith(".py.lock"):
            from compatcheck.pins.formats.toml_locks import read_toml_lock

            read_toml_lock(sheet, path)
        elif name.endswith((".yml", ".yaml")):
            if "pip" in sheet.read(path).text:
                from compatcheck.pins.formats.conda import read_conda_environment

                read_conda_environment(sheet, path)
        else:
            read_requirements_file(sheet, path, FILE)


def read_script(sheet: ParsedFile, path: str) -> bool:
    """Whether the script at `path` has a header that could be read."""
    from compatcheck.pins.formats.script_header import read_script_header

    with sheet.reading(path):
        return read_script_header(sheet, path)
    return False
