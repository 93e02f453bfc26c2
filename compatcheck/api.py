"""Running a check from Python."""

import os
from collections.abc import Sequence

from compatcheck import pipeline
from compatcheck.model.findings import Result
from compatcheck.settings.loading import load_settings


def check(folder: str | os.PathLike[str] = ".", paths: Sequence[str] = (), **options: object) -> Result:
    """Do what `compatcheck check PATHS` does when it is run in `folder`, and print nothing.

    Options are the long ones with `_` for `-`: `python_version="3.11"`, `with_=["kit==1.0"]`. Paths in the result are
    relative to the project's root. Raises `CompatcheckError` where the command would exit with 2.
    """
    named = {name.rstrip("_").replace("_", "-"): value for name, value in options.items()}
    return pipeline.check(load_settings(os.path.abspath(folder), named, tuple(paths)), lambda _: None)
