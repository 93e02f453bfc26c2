"""Fixtures for tests that open an index in this process."""

import os

import pytest

from compatcheck.cache.store import Store
from compatcheck.index.config import IndexConfig
from compatcheck.model.target import Target
from compatcheck.wheels.catalog import Catalog

LINUX = Target((3, 11, 99), "linux", "x86_64")


@pytest.fixture
def isolated(project, monkeypatch):
    """This process gets the variables that the command would."""
    wanted = project.environment(PYTHON_KEYRING_BACKEND="keyring.backends.null.Keyring")
    for name in os.environ.keys() - wanted.keys():
        monkeypatch.delenv(name)
    for name, value in wanted.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def new_catalog(project, isolated):
    """Each catalog is a new run on the project's cache and index."""
    opened = []

    def create(target=LINUX, **options):
        store = Store(str(project.cache))
        config = IndexConfig(**{"index_url": project.index.url, "retries": 1, **options})
        opened.extend([Catalog(config, target, store, lambda _: None), store])
        return opened[-2]

    yield create
    for each in opened:
        each.close()
