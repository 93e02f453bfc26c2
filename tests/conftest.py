import os
import signal

import pytest

os.environ["COMPATCHECK_DEBUG"] = "1"  # a bug of ours fails the test, and is not just an unknown verdict
pytest.register_assert_rewrite("tests.support")

from tests.support.catalogs import isolated, new_catalog  # noqa: E402, F401
from tests.support.index import LoopbackIndex  # noqa: E402
from tests.support.project import Project  # noqa: E402


@pytest.fixture(autouse=True, scope="session")
def interruptible():
    """A shell's background job ignores Ctrl-C, and the commands that the tests interrupt would inherit that."""
    if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def index():
    with LoopbackIndex() as server:
        yield server


@pytest.fixture
def project(tmp_path, index):
    return Project(tmp_path, index)
