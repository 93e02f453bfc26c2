"""Members of classes and instances, and the calls that they accept."""

import pytest

from tests.support.surfaces import kit


@pytest.mark.parametrize(
    "source",
    [
        pytest.param("class A:\n    def __getattr__(self, name):\n        return self.row[name]", id="__getattr__"),
        pytest.param("import elsewhere\nclass A(elsewhere.Base): ...", id="a base that isn't checked"),
        pytest.param("import elsewhere\n@elsewhere.extend\nclass A: ...", id="a decorator that isn't checked"),
        pytest.param("class A:\n    def __init__(self, **o):\n        self.__dict__.update(o)", id="__dict__"),
        pytest.param("class A:\n    def load(self, row):\n        setattr(self, row.key, 1)", id="setattr"),
        pytest.param(
            "def fill(o, k):\n    setattr(o, k, 1)\nclass A:\n    def __init__(self):\n        fill(self, 1)",
            id="a helper",
        ),
        pytest.param("class M(type):\n    def __new__(*a): ...\nclass A(metaclass=M): ...", id="a metaclass"),
        pytest.param("class A:\n    def __new__(cls): ...", id="__new__"),
        pytest.param(
            "class B:\n    def __init_subclass__(cls):\n        fill(cls)\nclass A(B): ...", id="a base's hook"
        ),
        pytest.param("class A: ...\ndef finish(k):\n    setattr(A, k, 1)", id="a function beside the class"),
        pytest.param("class A:\n    size: int", id="a bare annotation"),
        pytest.param("class B: ...\nclass C(B):\n    size = 1\ndef A() -> B: ...", id="a subclass"),
        pytest.param("import typing\nclass B(typing.Protocol): ...\ndef A() -> B: ...", id="a protocol"),
    ],
)
def test_a_member_that_may_come_from_elsewhere_is_unknown(source):
    assert kit(source).ask("kit:A () .size").verdict == "unknown"


@pytest.mark.parametrize(
    "source",
    [
        pytest.param("class B:\n    size = 1\nclass A(B, dict): ...", id="a base"),
        pytest.param("class A:\n    def __init__(self):\n        self.a, self.size = 1, 2", id="__init__"),
        pytest.param("class A:\n    __slots__ = ('size',)", id="slots"),
        pytest.param("class A: ...\nfor n in ['size']:\n    globals()['A'].size = 1", id="later assignment"),
        pytest.param("def add(c):\n    c.size = 1\n    return c\n@add\nclass A: ...", id="a decorator"),
        pytest.param("import dataclasses\n@dataclasses.dataclass\nclass A:\n    size: int", id="a dataclass"),
        pytest.param("from collections.abc import Mapping\nclass A(Mapping):\n    size = 1", id="an abstract base"),
        pytest.param(
            "import elsewhere\nclass B:\n    size = 1\n@elsewhere.log\ndef A() -> 'B | None': ...", id="an annotation"
        ),
    ],
)
def test_a_member_is_told_both_ways(source):
    assert list(kit(source).verdicts(["kit:A () .size", "kit:A () .sise"]).values()) == ["present", "absent"]


def test_members_are_followed_through_properties_and_constructors():
    source = """
        from typing import TYPE_CHECKING
        if TYPE_CHECKING:
            from .chat import Chat
        class Client:
            @property
            def chat(self) -> "Chat": ...
        default = Client()
    """
    chat = """
        class Turns:
            def create(self, model): ...
        class Chat:
            def __init__(self):
                self.turns = Turns()
    """
    failure = kit(source, {"kit/chat.py": chat}).ask("kit .default .chat .turns .create (0,modle)").failure
    assert (failure.kind, failure.keyword, failure.offers) == ("call", "modle", ("model",))


CALLABLES = """
    import dataclasses, functools

    def logged(function):
        @functools.wraps(function)
        def wrapper(*args, **kwargs):
            print("called")
            return function(*args, **kwargs)
        return wrapper

    def plain(a, /, b=1, *, c=2): ...
    @logged
    def wrapped(a): ...
    def pops(**options):
        options.pop("old", None)
        plain(1, **options)
    def sometimes(flag=False, **options):
        if flag:
            plain(1, **options)
    def filters(**options):
        plain(1, **{k: v for k, v in options.items() if k == "b"})
    def retries(**options):
        try:
            plain(1, **options)
        except TypeError:
            pass

    class Base:
        def __init__(self, *, size=0): ...
        @classmethod
        def make(cls, a): ...
        @staticmethod
        def tool(a): ...
    class Child(Base):
        def __init__(self, name=None, **options):
            super().__init__(**options)
    class Empty: ...
    class Error(Exception): ...
    @dataclasses.dataclass
    class Point:
        x: int
        y: int = 0
"""


@pytest.mark.parametrize(
    "call",
    [
        *("plain (2,c)", "plain (0,*)", "wrapped (0,a)", "pops (0,old)", "sometimes (0,z)"),
        *("filters (0,z)", "retries (0,z)", "Child (1,size)", "Base .make (1)", "Base () .tool (1)", "Error (3)"),
        *("Point (1)", "Point (0,**)"),
    ],
)
def test_a_call_that_may_be_accepted(call):
    assert kit(CALLABLES).ask(f"kit:{call}").verdict == "present"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("plain (3)", "plain() takes at most 2 positional arguments but 3 were given"),
        ("plain (0,a)", "plain() got an unexpected keyword argument 'a'"),
        ("plain (2,b)", "plain() got multiple values for argument 'b'"),
        ("wrapped (0)", "wrapped() is missing 1 required argument: 'a'"),
        ("pops (0,z)", "plain() got an unexpected keyword argument 'z'"),
        ("Child (0,sise)", "Base.__init__() got an unexpected keyword argument 'sise'"),
        ("Base () .make (0,b)", "Base.make() got an unexpected keyword argument 'b'"),
        ("Empty (1)", "Empty() takes at most 0 positional arguments but 1 were given"),
        ("Point (1,z)", "Point() got an unexpected keyword argument 'z'"),
    ],
)
def test_a_call_that_is_rejected(call, message):
    assert kit(CALLABLES).ask(f"kit:{call}").failure.message == message


@pytest.mark.parametrize("query", ["kit.fast:A .size", "kit.fast:B (0,size)"])
def test_a_compiled_class_has_more_than_its_source_shows(query):
    files = {"kit/fast.py": "class A:\n    def __init__(self):\n        self.size = 1\nclass B: ..."}
    assert kit("", files).ask(query).verdict == "absent"
    assert kit("", {**files, "kit/fast.cpython-311-x86_64-linux-gnu.so": b""}).ask(query).verdict == "unknown"


@pytest.mark.parametrize(
    ("write", "verdict"), [("cls.extra = 1", "present"), ("setattr(cls, os.getenv('NAME'), 1)", "unknown")]
)
def test_what_a_decorator_adds_to_a_base_is_seen_by_every_question(write, verdict):
    wheels = kit(f"""
        import os
        class Registry:
            @classmethod
            def register(_, cls):
                {write}
                return cls
        @Registry.register
        class Base: pass
        class Middle(Base): pass
        class Leaf(Middle): pass
        """)
    assert [wheels.ask("kit:Leaf () .extra").verdict.value for _ in range(2)] == [verdict, verdict]
