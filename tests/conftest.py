import pytest

pytest.register_assert_rewrite("tests.support")

from tests.support.index import LoopbackIndex  # noqa: E402
from tests.support.project import Project  # noqa: E402


@pytest.fixture
def index():
    with LoopbackIndex() as server:
        yield server


@pytest.fixture
def project(tmp_path, index):
    return Project(tmp_path, index)
