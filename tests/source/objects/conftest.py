import pytest

KIT = """
import abc
from contextlib import contextmanager

__version__ = "1.0"


class Reply:
    def __init__(self):
        self.status = 200


class Client:
    def __init__(self, host=None):
        self.host = host

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *details): ...

    def send(self, data, retries=0) -> Reply: ...

    async def fetch(self) -> Reply: ...

    def history(self) -> list[Reply]: ...

    def run(self):
        return self.step(1, hint=2)

    def step(self, item, hint=None): ...


class Moment:
    @classmethod
    def __get_schema__(cls): ...


class Pooled(Client):
    def drain(self): ...


class Secure(Client):
    def __init__(self, key=None): ...

    def run(self): ...


class Queue:
    def push(self, item): ...


class Table:
    def __init__(self, rows=None):
        if rows is not None:
            self.update(rows)

    def update(self, rows): ...


class quietly:
    def __new__(cls, function=None):
        return super().__new__(cls) if function is None else cls()(function)

    def __call__(self, function): ...


class _Shaped(type):
    def __getitem__(cls, item): ...


class Float(metaclass=_Shaped):
    dtypes = ()


def zeros() -> Float[Queue, "n"]: ...


class Field:
    def __get__(self, instance, owner): ...


class Meter(abc.ABC):
    @abc.abstractmethod
    def count(self): ...


default = Client()


class Auto:
    def __init__(self):
        raise TypeError('use Auto.load')


class Interface(abc.ABC):
    def send(data): ...


def command(function) -> Queue: ...


def start(name, *, retries=0): ...
"""


@pytest.fixture
def check(project):
    """Checks `{name: code}` against kit 1.0, as its `# rule-name` comments say.

    The word `gone` becomes another name in each case, since what one file assigns or defines counts for all.
    """
    project.publish("kit==1.0", {"kit/__init__.py": KIT, "kit/fast.py": "class Kernel: ...\n"})

    def run(cases, *options):
        files = {"requirements.txt": "kit==1.0\n"}
        for number, (name, code) in enumerate(cases.items()):
            for path, text in (code if isinstance(code, dict) else {f"{name}.py": code}).items():
                files[path] = f"import kit\n{text}\n".replace("gone", f"gone{number}")
        return project.write(files).assert_as_marked(*options)

    return run
