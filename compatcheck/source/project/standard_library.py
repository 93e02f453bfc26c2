"""The top-level names of the standard library, in any Python whose code we check."""

import functools
import importlib

OLDEST_PYTHON = (3, 8)
PYTHON = "Python"  # stands where a distribution's name does

PythonVersion = tuple[int, int]


def is_standard(module: str) -> bool:
    return module.partition(".")[0] in _all_names()


def is_in_some_pythons(module: str) -> bool:
    """Whether it is a public module that was added or removed in one of them."""
    name = module.partition(".")[0]
    return name[0] != "_" and is_standard(name) and not all(name in names for names in _names().values())


def python_lacks(module: str, python: PythonVersion) -> bool:
    """False for a Python that is newer than our list."""
    return python in _names() and module not in _names()[python]


def nearest_python_with(module: str, python: PythonVersion) -> PythonVersion:
    return min((each for each, names in _names().items() if module in names), key=lambda each: abs(each[1] - python[1]))


@functools.cache
def _all_names() -> frozenset[str]:
    return frozenset().union(*_names().values())


@functools.cache
def _names() -> dict[PythonVersion, frozenset[str]]:
    import stdlibs

    versions = [(int(major), int(minor)) for major, minor in (each.split(".") for each in stdlibs.KNOWN_VERSIONS)]
    return {
        (major, minor): importlib.import_module(f"stdlibs.py{major}{minor}").module_names
        for major, minor in versions
        if (major, minor) >= OLDEST_PYTHON
    }
