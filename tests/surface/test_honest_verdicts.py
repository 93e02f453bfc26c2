"""Present means that the name was found or the arguments were bound. Anything less is unknown, with a reason."""

import pytest

from tests.support.surfaces import kit

CALLABLES = """
    import contextlib, dataclasses, enum, typing, elsewhere
    from collections.abc import Mapping

    @elsewhere.rename
    def renamed(a): ...
    def hands_on(**options):
        elsewhere.run(**options)
    @contextlib.contextmanager
    def opened(path):
        yield
    def query(**filters): ...
    made = elsewhere.make()

    @elsewhere.define
    class Decorated: ...
    class Derived(elsewhere.Base): ...
    class Foreign(metaclass=elsewhere.Meta):
        def __init__(self): ...
    class Meta(type):
        def __call__(cls, *args, **kwargs): ...
    class Managed(metaclass=Meta):
        def __init__(self, a): ...
    class Factory:
        def __new__(cls, *args, **kwargs): ...
        def __init__(self, a): ...
    class Name(str):
        def __new__(cls, text, size): ...
    class Error(ValueError): ...
    class Missing(ImportError): ...
    class Coded(Exception):
        def __init__(self, code): ...
    class Mixed(KeyError, Coded): ...
    class Table(dict): ...
    class View(Mapping): ...
    class Planet(enum.Enum):
        def __init__(self, mass, radius): ...
    class Pair(typing.NamedTuple):
        a: int
        b: int = 0
    @dataclasses.dataclass
    class Record:
        kind: typing.Literal["ClassVar"]
        note: str = "kw_only, init="
        shared: "typing.ClassVar[int]" = 0
"""


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("renamed (1)", "a decorator of `renamed`"),
        ("made (1)", "`elsewhere` is not among the checked wheels"),
        ("Decorated (0)", "a decorator of `Decorated`"),
        ("Derived (1)", "`Derived` inherits its constructor"),
        ("Foreign (0)", "the metaclass of `Foreign`"),
        ("Managed (0,z)", "the metaclass of `Managed`"),
        ("Factory (0,z)", "`Factory.__new__`"),
        ("Missing (0,name)", "the keywords of `ImportError`"),
        ("Mixed (0,code)", "the keywords of `KeyError`"),
        ("Planet (2)", "only partly known"),
    ],
)
def test_a_call_whose_signature_is_not_determined_is_unknown(call, cause):
    answer = kit(CALLABLES).ask(f"kit:{call}")
    assert answer.verdict == "unknown"
    assert answer.reason.startswith("its signature could not be determined: ")
    assert cause in answer.reason


@pytest.mark.parametrize(
    "call",
    [
        *("hands_on (0,z)", "opened (1)", "query (0,name__in)", "Managed (1)", "Factory (1)", "Name (2)", "Error (3)"),
        *("Table (1,z)", "View (0)", "Planet (1)", "Pair (1,b)", "Record (0,kind,note)"),
    ],
)
def test_a_call_that_is_bound_is_present(call):
    assert kit(CALLABLES).ask(f"kit:{call}").verdict == "present"


@pytest.mark.parametrize("call", ["opened (0,z)", "Error (0,z)", "View (1)", "Record (3)", "Record (1,shared)"])
def test_a_call_that_a_known_signature_rejects_is_absent(call):
    assert kit(CALLABLES).ask(f"kit:{call}").verdict == "absent"


def serving(*lines):
    body = "".join(f"        {line}\n" for line in lines)
    mark = "class Mark:\n    def __call__(self, reason): ...\n"
    return kit(f"{mark}class Marks:\n    def __getattr__(self, name):\n{body}mark = Marks()\n")


@pytest.mark.parametrize(
    "lines",
    [
        ["return self.table[name]"],
        ["return getattr(self.inner, name)"],
        ["return Mark(self.table[f'_{name}'])"],
        ["self.check(name)", "return name"],
        ["if name not in self.known:", "    raise AttributeError(name)", "return name"],
        ["if name.startswith('s'):", "    raise AttributeError(name)", "return name"],
        ["for part in self.parts:", "    return part.find(name)"],
        ["key = f'_{name}'", "found = self.table[key]", "return found"],
    ],
)
def test_a_name_that_getattr_may_refuse_is_unknown(lines):
    assert serving(*lines).ask("kit .mark .slow").verdict == "unknown"


@pytest.mark.parametrize(
    "lines",
    [
        ["return name"],
        ["def send(*args): return self.call(name)", "return send"],
        ["if name[0] == '_':", "    raise AttributeError(name)", "return Mark(name, (), {})"],
        ["if self.strict and name not in self.known:", "    print(f'unknown: {name}')", "return self"],
    ],
)
def test_a_name_that_getattr_always_serves_is_present(lines):
    assert serving(*lines).ask("kit .mark .slow").verdict == "present"


def test_what_getattr_serves_is_followed():
    assert serving("return Mark()").ask("kit .mark .slow (0,reason)").verdict == "present"


STUB = """
    @overload
    def pack(text: str) -> bytes: ...
    @overload
    def pack(*, size: int) -> bytes: ...
    class Base:
        def send(self, data): ...
    class Link(Base):
        def __init__(self, host): ...
"""


@pytest.mark.parametrize(
    ("call", "verdict"),
    [
        *((call, "unknown") for call in ("pack (0,z)", "Link (0)", "Link () .send (2)", "Table () .get (3)")),
        *((call, "present") for call in ("pack (1)", "pack (0,size)", "Link (1)", "Link () .send (0,data)")),
        *((call, "present") for call in ("Own () .send (1)", "Table () .get (2)", "queue .append (1)")),
    ],
)
def test_a_stub_or_a_built_in_base_accepts_a_call_and_never_rejects_one(call, verdict):
    source = "from ._fast import Link, pack\nclass Own(Link): ...\nclass Table(dict): ...\nqueue = []"
    library = kit(source, {"kit/_fast.abi3.so": b"", "kit/_fast.pyi": STUB})
    assert library.ask(f"kit:{call}").verdict == verdict
