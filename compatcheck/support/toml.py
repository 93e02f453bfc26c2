"""TOML text to a table. The settings, the declarations and the installers' options share one pyproject.toml."""

import functools
from typing import Any


@functools.lru_cache(maxsize=64)
def load_toml(text: str) -> dict[str, Any]:
    """The table is shared, so don't change it. Raises `ValueError` or `RecursionError`."""
    import tomli  # a project without TOML never pays for it

    return tomli.loads(text)
