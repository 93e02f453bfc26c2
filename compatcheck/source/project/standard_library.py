"""The top-level names of the standard library, in any Python whose code we check."""

import functools
import importlib

OLDEST_PYTHON = (3, 8)


def is_standard(module: str) -> bool:
    return module.partition(".")[0] in _all_names()


@functools.cache
def _all_names() -> frozenset[str]:
    import stdlibs

    versions = [version for version in stdlibs.KNOWN_VERSIONS if tuple(map(int, version.split("."))) >= OLDEST_PYTHON]
    modules = (importlib.import_module(f"stdlibs.py{version.replace('.', '')}") for version in versions)
    return frozenset(name for module in modules for name in module.module_names)
