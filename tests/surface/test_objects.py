"""Values that are followed through annotations, results, `with`, `await` and loops."""

import pytest

from tests.support.surfaces import kit

OBJECTS = """
    import collections, contextlib, datetime, typing
    from collections.abc import AsyncIterator, Iterator
    from typing import Optional, Self, TypeVar

    T = TypeVar("T")

    class Row:
        size = 1
    class Other:
        size = sise = 1
    class Rows:
        def __iter__(self) -> Iterator[Row]: ...
        def __getitem__(self, key) -> "Row": ...
        def __enter__(self):
            return self
        async def __aenter__(self: T) -> T: ...
        def __aiter__(self) -> Self: ...
        async def __anext__(self) -> Row: ...
        @property
        def first(self):
            return Row()
    class Table:
        def __init__(self, given: Row, flag):
            self.given, self.unpacked = given, Row()
            self.typed = given
            self.late = None
            self.mixed = Row()
            self.replaced = Row()
            self.made = built()
        def open(self, anything):
            self.late = Row()
            self.mixed = anything
    def replace(table):
        table.replaced = Other()

    def listed() -> Optional[list[Row]]: ...
    def mapped() -> typing.Dict[str, Row]: ...
    def pair() -> tuple[Other, Row]: ...
    def one_of() -> "Row | Other": ...
    async def fetch() -> Row: ...
    def built(flag=False):
        if flag:
            return None
        row = Row()
        return row
    def two(flag):
        return Row() if flag else Other()
    def rebound(source):
        row = Row()
        for row in source: ...
        return row
    def passed(row):
        return row
    def recursive():
        return recursive()
    def boxed(function):
        return lambda: Other()
    @boxed
    def decorated():
        return Row()
    @contextlib.contextmanager
    def managed() -> Iterator[Row]:
        yield Row()
    @contextlib.asynccontextmanager
    async def managed_later() -> AsyncIterator[Row]:
        yield Row()
    def generated():
        yield 1
        return Row()

    class Base:
        kind = Row
        sise = 1
        def top(self) -> Row:
            return self
        def make(self):
            return Row()
        def by_kind(self):
            return self.kind()
    class Child(Base):
        def make(self):
            return Other()

    class Bag: ...
    class Proxy:
        def __getattr__(self, name):
            return getattr(current(), name)
    row: Row = Proxy()
    class Stamp(datetime.date):
        size = 1
    class Point(collections.namedtuple("Point", "size depth")): ...
"""


@pytest.mark.parametrize(
    "value",
    [
        *("one_of ()", "two ()", "rebound ()", "passed ()", "recursive ()", "decorated ()", "generated ()"),
        *("fetch ()", "managed ()", "listed ()", "mapped () <iter>", "mapped () [0]", "pair () [0]", "pair () <iter>"),
        *("Table () .mixed", "Table () .replaced", "Table () .unpacked", "Row () <enter>", "Row () <await>"),
        *(
            "Bag <instance>",
            "Base () .top ()",
            "Base <instance> .make ()",
            "Base <instance> .by_kind ()",
            "Rows <subclass> () <aiter> <aiter>",
        ),
    ],
)
def test_a_value_that_may_be_something_else_lacks_nothing(value):
    assert kit(OBJECTS).ask(f"kit:{value} .sise").verdict != "absent"


@pytest.mark.parametrize(
    "value",
    [
        *("Row <instance>", "Row <subclass> ()", "Row <subclass> <super>", "Row <mixed>", "Row <inferred> ()"),
        *("Rows () <iter>", "Rows () []", "Rows () [0]", "Rows () <enter> .first", "Rows () <aenter> <aiter>"),
        *("listed () <iter>", "listed () [2]", "mapped () []", "mapped () .values () <iter>", "pair () [1]"),
        *("mapped () .items () <iter> [1]", "fetch () <await>", "managed () <enter>", "managed_later () <aenter>"),
        *("built ()", "Table () .typed", "Table () .late", "Table () .made", "Base () .make ()", "Base () .by_kind ()"),
        *("row", "Stamp ()", "Point ()"),
    ],
)
def test_a_value_is_followed(value):
    assert list(kit(OBJECTS).verdicts([f"kit:{value} .size", f"kit:{value} .sise"]).values()) == ["present", "absent"]


def method(body):
    return f"class A:\n    def change(self, key, other):\n        {body}"


def metaclass(body, made="super().__new__(mcs, name, bases, names)"):
    hook = f"def __new__(mcs, name, bases, names):\n        cls = {made}\n        {body}\n        return cls"
    return f"class M(type):\n    {hook}\nclass A(metaclass=M): ..."


@pytest.mark.parametrize(
    "source",
    [
        pytest.param(method("setattr(self, f'si{key}', 1)"), id="a prefix that fits"),
        pytest.param(method("for key in ('size', 'b'): setattr(self, key, 1)"), id="a loop that names it"),
        pytest.param(
            method("for key in ('a', 'b'): key = other; setattr(self, key, 1)"), id="a loop's variable reused"
        ),
        pytest.param(method("twin = self.copy(); setattr(twin, key, 1)"), id="a copy"),
        pytest.param(method("self.__dict__ = other.__dict__"), id="another object's attributes"),
        pytest.param(method("table = self.__dict__; table[key] = 1"), id="__dict__ in a variable"),
        pytest.param(method("table = self.__dict__; fill(table)"), id="__dict__ handed on"),
        pytest.param(method("self.__class__ = other"), id="another class"),
        pytest.param(method("names = {'it': self}; exec(key, names)"), id="exec that reaches it"),
        pytest.param(method("getattr(self, key, None); setattr(self, key, 1)"), id="read with a default"),
        pytest.param(method("old = getattr(self, key); key = other; setattr(self, key, 1)"), id="read by another name"),
        pytest.param(method("size = 1; self.__dict__.update(locals())"), id="locals that hold it"),
        pytest.param(method("table = locals(); table[key] = 1; vars(self).update(table)"), id="locals that gain a key"),
        pytest.param(method("for key, value in other.items(): setattr(self, key, value)"), id="the keys of some data"),
        pytest.param(metaclass("setattr(cls, name.lower(), 1)"), id="a metaclass with setattr"),
        pytest.param(
            "class M(type): ...\nmade = M('B', (), {'size': 1})\ndef A() -> M: ...", id="a metaclass's instance"
        ),
        pytest.param(metaclass("cls.size = 1"), id="a metaclass that names it"),
        pytest.param(metaclass("cls.prepare()"), id="a metaclass that calls the class"),
        pytest.param(metaclass("fill(cls)"), id="a metaclass that hands the class on"),
        pytest.param(metaclass("names[name] = 1"), id="a metaclass that adds to the namespace"),
        pytest.param(metaclass("pass", "super().__new__(mcs, name, (*bases, B), names)"), id="a metaclass adds a base"),
        pytest.param(
            "class A:\n    def __new__(cls):\n        cls = pick()\n        return object.__new__(cls)", id="new"
        ),
    ],
)
def test_a_write_that_may_supply_a_member(source):
    failure = kit(source).ask("kit:A () .size").failure
    assert failure is None or failure.setters  # whose callers the veto searches


@pytest.mark.parametrize(
    "source",
    [
        method("setattr(self, f'on_{key}', 1)"),
        method("for key in ('a', 'b'): setattr(self, key, 1)"),
        method("if hasattr(self, key): setattr(self, key, 1)"),
        method("setattr(self.flags, key, 1)"),
        method("old = getattr(self, other[0])\n        setattr(self, other[0], 1)"),
        method("self.__dict__.update(locals())"),
        method("setattr(getattr(self.parts, other), key, 1)"),
        method("table = dict(locals())\n        for key, value in table.items(): setattr(self, key, value)"),
        method("twin = A(); twin.__dict__.update(self.__dict__)"),
        method("table = self.__dict__; table['a'] = 1"),
        metaclass("cls.fields = [key for key in names.keys()]"),
        "class A:\n    def __new__(cls):\n        made = super().__new__(cls)\n        return made",
    ],
)
def test_a_write_that_cannot_supply_a_member(source):
    assert kit(source).ask("kit:A () .size").failure.setters == ()


def test_only_subclasses_that_may_differ_count_against_the_limit():
    plain = "from kit import A\n" + "".join(f"class B{number}(A): ...\n" for number in range(100))
    assert kit("class A:\n    depth = 1", {"kit/many.py": plain}).ask("kit:A <instance> .size").verdict == "absent"
    deep = {"kit/many.py": plain, "kit/one.py": "from kit.many import B7 as B\nclass C(B):\n    size = 1"}
    assert kit("class A:\n    depth = 1", deep).ask("kit:A <instance> .size").verdict == "unknown"
    assert kit("class A:\n    depth = 1", deep).ask("kit:A <subclass> () .size").verdict == "absent"


@pytest.mark.parametrize(
    ("served", "query", "is_provisional"),
    [("self[name]", ".mad (0)", True), ("self[name]", ".mad", False), ("getattr(self.inner, name)", ".mad (0)", False)],
)
def test_a_call_of_what_could_only_be_data_awaits_another_release(served, query, is_provisional):
    answer = kit(f"class A:\n    def __getattr__(self, name):\n        return {served}").ask(f"kit:A () {query}")
    assert (answer.verdict, bool(answer.provisional)) == ("unknown", is_provisional)


def test_classes_are_followed_past_a_modules_proxy_and_beside_a_wrapped_function(project):
    kit = """
        import functools, sys
        class Proxy:
            def __init__(self, module):
                object.__setattr__(self, "module", module)
            def __getattribute__(self, name):
                return unknown(self, name)
        class Client:
            def send(self): ...
        def command(f):
            def wrapper(): ...
            return functools.update_wrapper(wrapper, f)
        sys.modules[__name__] = Proxy(sys.modules[__name__])
    """
    project.publish("kit==1.0", {"kit/__init__.py": kit})
    app = "from kit import Client\ndef f(c: Client): c.send(), c.gone  # missing-attribute\n"
    project.write({"requirements.txt": "kit==1.0", "app.py": app}).assert_as_marked()


TYPED = """
    from typing import Callable, Generic, TypeVar

    class Group: ...
    class Other:
        size = 1
    G, T = TypeVar("G"), TypeVar("T")
    Bounded = TypeVar("Bounded", bound="Group")
    class Box(Generic[T]): ...
    class Picking(Generic[T]):
        def __class_getitem__(cls, key): ...

    def group(name=None) -> Group | Callable[..., Group | Bounded]: ...
    def maker() -> Callable[[int], Group]: ...
    def either() -> Group | Callable[..., Other]: ...
    def bounded(kind: type[Bounded]) -> Bounded: ...
    def free(kind: type[T]) -> T: ...
"""


@pytest.mark.parametrize("value", ["maker ()", "either ()", "either () ()", "free ()", "Picking [] ()"])
def test_an_annotation_that_proves_no_absence(value):
    assert kit(TYPED).ask(f"kit:{value} .size").verdict != "absent"


@pytest.mark.parametrize("value", ["group ()", "group () ()", "maker () ()", "bounded ()", "Box [] ()"])
def test_a_value_is_followed_through_callables_and_type_variables(value):
    assert kit(TYPED).ask(f"kit:{value} .size").verdict == "absent"


@pytest.mark.parametrize(
    ("value", "definition", "verdict"),
    [
        ("A ()", "load(self, other: 'A'): self.__dict__ = other.__dict__", "unknown"),
        ("A <instance>", "load(self, other: B): self.__dict__ = other.__dict__", "unknown"),
        ("A <instance>", "_fill(self, target, key): setattr(target, key, 1)", "unknown"),
        ("A <instance>", "load(self, other: 'A'): self.__dict__ = other.__dict__", "absent"),
        ("A <instance>", "fill(self, target, key): setattr(target, key, 1)", "absent"),
    ],
)
def test_an_annotated_value_may_copy_its_peers_and_fill_other_objects(value, definition, verdict):
    assert kit(f"class B: ...\nclass A:\n    def {definition}").ask(f"kit:{value} .size").verdict == verdict


def test_a_bound_allows_for_its_subclasses():
    assert kit(TYPED + "    class Sized(Group):\n        size = 1").ask("kit:bounded () .size").verdict == "unknown"
