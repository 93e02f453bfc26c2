import pytest

KIT = """
__version__ = "1.0"


def start(name, *, retries=0):
    return name


class Client:
    def __init__(self, host=None):
        self.host = host

    def send(self, data):
        pass


def connect() -> Client:
    return Client()
"""


@pytest.fixture
def pinned(project):
    """A project that pins kit 1.0, which has `start`, `Client`, `connect` and `fast.attend`, but no `launch`."""
    project.publish("kit==1.0", {"kit/__init__.py": KIT, "kit/fast.py": "def attend(x): ...\n"})
    return project.write({"requirements.txt": "kit==1.0\n"})
