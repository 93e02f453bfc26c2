"""Calls through decorators, `__new__` and dataclasses, and the parameters that their arguments bind to."""

import itertools
import textwrap

import pytest

from compatcheck.model.queries import CallShape
from tests.support.surfaces import kit

SOURCE = """
    import contextlib, dataclasses, functools
    from dataclasses import KW_ONLY, dataclass, field

    def tolerant(function):
        @functools.wraps(function)
        def wrapper(*args, **kwargs):
            if len(args) < 2:
                return function(*args, **kwargs)
            kwargs.update(zip(["a", "b"], args))
            return function(**kwargs)
        return wrapper
    def logged(function):
        def wrapper(*args, **kwargs):
            return function(*args, **kwargs)
        return wrapper

    @tolerant
    def branches(a=0, *, b=0): ...
    @logged
    def wrapped(a, b=0, *rest, c=0): ...
    @contextlib.contextmanager
    def managed(a=0):
        yield
    class Maker:
        def __enter__(self):
            return self
        def __exit__(self, *details): ...
        @classmethod
        def make(cls, a=0): ...
        def send(self, a=0, b=0): ...
        @classmethod
        def build(cls, **options):
            return cls(**options)
    def to_classmethod(**options):
        made = Maker.make(**options)
        return made
    def to_local(**options):
        with Maker() as maker:
            return maker.send(**options)
    class Recording:
        def __new__(cls, *args, **kwargs):
            made = object.__new__(cls)
            made.given = kwargs
            return made
        def __init__(self, a, b=0): ...
    class Factory:
        def __new__(cls, *args, **kwargs):
            return Maker()
        def __init__(self): ...
    class Child(Maker): ...

    @dataclass(kw_only=True)
    class Keywords:
        a: int
        b: int = 0
    @dataclass
    class Marked:
        a: int
        _: KW_ONLY
        b: int = 0
    @dataclass
    class Fields(Keywords):
        c: int = field(init=False)
        b: int = field(repr=False)
    @dataclass(init=False)
    class Inherits(Marked):
        c: int = 0
    class Forwards(Marked):
        def __init__(self, *args, **kwargs):
            super().__init__(*args, **kwargs)
"""
CALLABLES = ("branches", "wrapped", "managed", "to_classmethod", "to_local", "Recording", "Factory", "Forwards")
DATACLASSES = ("Keywords", "Marked", "Fields", "Inherits")


@pytest.mark.parametrize("name", [*CALLABLES, *DATACLASSES])
def test_a_call_is_rejected_only_where_cpython_rejects_it(name):
    names, installed = {"__name__": "builtins"}, kit(SOURCE)
    exec(textwrap.dedent(SOURCE), names)
    for count, size in itertools.product(range(4), range(4)):
        for keywords in itertools.combinations("abc", size):
            try:
                names[name](*[0] * count, **dict.fromkeys(keywords))
                works = True
            except TypeError:
                works = False
            is_absent = installed.ask(f"kit:{name} {CallShape(count, keywords).step}").verdict == "absent"
            assert not (works and is_absent), (count, keywords)
            assert works or is_absent or name not in DATACLASSES, (count, keywords)


@pytest.mark.parametrize(
    "call",
    [
        *("branches (1,z)", "managed (0,z)", "to_classmethod (0,z)", "to_local (0,z)", "Recording (1,z)"),
        *("Maker .build (0,z)", "Recording <subclass> (1,z)", "Recording <mixed> <super> .__init__ (1,z)"),
    ],
)
def test_an_unknown_keyword_is_found(call):
    assert kit(SOURCE).ask(f"kit:{call}").failure.keyword == "z"


@pytest.mark.parametrize(
    "call",
    [
        *("Maker <subclass> .build (0,z)", "Maker <instance> .build (0,z)", "Maker <mixed> (0,z)"),
        *(
            "Child <mixed> () .send (0,z)",
            "Maker <mixed> <super> .__init__ (0,z)",
            "Marked <subclass> <super> .__init__ (1)",
        ),
    ],
)
def test_a_call_that_the_project_s_class_may_accept(call):
    assert kit(SOURCE).ask(f"kit:{call}").verdict != "absent"


@pytest.mark.parametrize(
    ("presents", "verdict"), [("functools.wraps(function)(public)", "absent"), ("pass", "unknown")]
)
def test_a_compiled_dispatcher_that_stands_for_a_function(presents, verdict):
    source = f"""
        import functools
        from ._native import Dispatcher
        def dispatch(finder):
            def decorator(function):
                public = Dispatcher(finder, function)
                {presents}
                return public
            return decorator
        @dispatch(None)
        def mean(values): ...
    """
    assert kit(source, {"kit/_native.abi3.so": b""}).ask("kit:mean (1,z)").verdict == verdict


@pytest.mark.parametrize(
    ("call", "bound", "parameters"),
    [
        ("wrapped (3)", ("a", "b", "*rest"), ("a", "b", "c")),
        ("Maker () .send (1,b)", ("a",), ("a", "b")),
        ("Recording (2)", ("a", "b"), ("a", "b")),
        ("Marked (1)", ("a",), ("a", "b")),
        ("wrapped (1,*)", (), ()),
    ],
)
def test_the_parameters_that_positional_arguments_bind_to(call, bound, parameters):
    answer = kit(SOURCE).ask(f"kit:{call}")
    assert (answer.bound, answer.parameters) == (bound, parameters)


def test_a_method_that_a_metaclass_replaces_rejects_nothing():
    source = """
        class Meta(type):
            def __new__(mcs, name, bases, names):
                names["rate"] = staticmethod(names["rate"])
                return type.__new__(mcs, name, bases, names)
        class A(metaclass=Meta):
            def rate(text): ...
            def other(self): ...
    """
    assert list(kit(source).verdicts(["kit:A () .rate (1)", "kit:A () .other (1)"]).values()) == ["unknown", "absent"]


def test_a_class_that_is_filled_at_import_keeps_the_signatures_that_it_inherits():
    source = """
        class Base:
            def save(self, path): ...
            def add0(self): ...
        class Table(Base): ...
        def methods():
            return {f"add{number}": lambda self, other: 0 for number in range(1500)}
        def fill(cls, table):
            for name in ("add0", "add1"):
                setattr(cls, name, table[name])
        def complete(cls):
            fill(cls, methods())
        complete(Table)
    """
    assert list(kit(source).verdicts(["kit:Table () .save (0,z)", "kit:Table () .add0 (1)"]).values()) == [
        "absent",
        "present",
    ]


def test_a_wrapper_that_only_reports_a_failure_forwards_the_call(project):
    kit = """
        def quiet(function):
            def wrapper(self, *args, **kwargs):
                try:
                    return function(self, *args, **kwargs)
                except Exception as error:
                    if self.debug:
                        raise
                    print(error)
                    return None
            return wrapper
        def patient(function):
            def wrapper(self, *args, **kwargs):
                try:
                    return function(self, *args, **kwargs)
                except Exception:
                    return function(self, args)
            return wrapper
        class Client:
            @quiet
            def send(self, event): ...
            @patient
            def post(self, event): ...
    """
    project.publish("kit==1.0", {"kit/__init__.py": kit})
    app = "import kit\nkit.Client().post(1, 2)\nkit.Client().send(1, 2)  # bad-call\n"
    project.write({"requirements.txt": "kit==1.0", "app.py": app}).assert_as_marked()
