"""A copy of the checkout to install from, with no network: the dependencies are lent by this environment."""

import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]
GIT = ["git", "-c", "user.name=test", "-c", "user.email=test@example.test", "-c", "commit.gpgsign=false"]


@pytest.fixture(scope="session")
def checkout():
    return CHECKOUT


@pytest.fixture(scope="session")
def commit_all():
    def commit(folder):
        for arguments in (["init"], ["add", "."], ["commit", "--message", "test"]):
            subprocess.run([*GIT, *arguments], cwd=folder, check=True, capture_output=True)

    return commit


@pytest.fixture(scope="session")
def repository(tmp_path_factory, commit_all):
    copy = tmp_path_factory.mktemp("repository")
    for name in ("compatcheck", "rules"):
        shutil.copytree(CHECKOUT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("setup.cfg", "pyproject.toml", "README.md", ".pre-commit-hooks.yaml"):
        shutil.copy(CHECKOUT / name, copy)
    commit_all(copy)
    return copy


@pytest.fixture(scope="session")
def offline_pip(tmp_path_factory):
    """Variables under which pip installs only what it is given, and Python finds all but compatcheck."""
    lent = tmp_path_factory.mktemp("lent")
    for entry in Path(sysconfig.get_path("purelib")).iterdir():
        if "compatcheck" not in entry.name:
            (lent / entry.name).symlink_to(entry)
    # pip reads the variable of `--no-build-isolation` the other way round.
    return {"PYTHONPATH": str(lent), "PIP_NO_INDEX": "1", "PIP_NO_DEPS": "1", "PIP_NO_BUILD_ISOLATION": "0"}
