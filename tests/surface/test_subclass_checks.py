"""Overrides, abstract methods and patches."""

import pytest

from compatcheck.model.queries import Instantiation, Override
from tests.support.surfaces import kit

CALL = "self.step(1, count=2)"


def override(body, parameters=("item",), replaced=(), more="", kind="<subclass>"):
    source = f"class A:\n    def step(self, item, count=0): ...\n    def _run(self):\n        {body}\n    {more}"
    return kit(source).ask(f"kit:A {kind} {Override('step', parameters, replaced).step}")


@pytest.mark.parametrize(
    "options",
    [
        pytest.param({"body": "self.step(1)"}, id="a parameter that is never passed"),
        pytest.param({"body": CALL, "parameters": ("thing", "**more")}, id="any keyword"),
        pytest.param({"body": CALL, "parameters": ("*rest", "count")}, id="keyword only"),
        pytest.param({"body": "self.step(*self.given)"}, id="unpacked arguments"),
        pytest.param({"body": f"{CALL} if self.is_new else self.step(1)"}, id="a choice of calls"),
        pytest.param({"body": f"if accepts(self.step): {CALL}"}, id="an inspected signature"),
        pytest.param({"body": f"try: {CALL}\n        except TypeError: pass"}, id="a handler"),
        pytest.param({"body": f"def inner(self): {CALL}"}, id="another self"),
        pytest.param({"body": CALL, "replaced": ("_run",)}, id="a caller that is replaced"),
        pytest.param(
            {"body": CALL, "replaced": ("go",), "more": "def go(self): self._run()"}, id="its caller's caller"
        ),
        pytest.param({"body": CALL, "more": "def wrap(self): self.step = print"}, id="a method set on the instance"),
        pytest.param({"body": CALL, "kind": "<mixed>"}, id="other bases"),
    ],
)
def test_an_override_that_may_work(options):
    assert override(**options).verdict != "absent"


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        (("item",), "step() got an unexpected keyword argument 'count'"),
        (("item", "count", "/"), "step() got an unexpected keyword argument 'count'"),
        (("item", "more", "count="), "step() is missing 1 required argument: 'more'"),
        (("*", "count"), "step() takes at most 1 positional argument but 2 were given"),
    ],
)
def test_an_override_that_rejects_the_library_s_call(parameters, message):
    failure = override(CALL, parameters).failure
    assert (failure.kind, failure.message, failure.chain[0].code) == ("override", message, CALL)


@pytest.mark.parametrize(
    ("bases", "defined", "missing"),
    [
        ("abc.ABC", ("read", "size"), None),
        ("object", (), None),
        ("abc.ABC, elsewhere.Base", (), None),
        ("abc.ABC", ("read",), ("size",)),
        ("metaclass=abc.ABCMeta", (), ("read", "size")),
    ],
)
def test_abstract_methods(bases, defined, missing):
    source = f"""
        import abc, elsewhere
        class Base({bases}):
            @abc.abstractmethod
            def read(self): ...
            @abc.abstractmethod
            def close(self): ...
            @property
            @abc.abstractmethod
            def size(self): ...
        class A(Base):
            def close(self): ...
    """
    failure = kit(source).ask(f"kit:A <subclass> {Instantiation(defined).step}").failure
    assert (failure and failure.offers) == missing


@pytest.mark.parametrize(
    ("query", "outcome"),
    [
        ("kit <assign:A>", ("present", None)),
        ("kit:A <assign:size>", ("present", None)),
        ("kit:B <assign:gone>", ("unknown", None)),
        ("kit <assign:__version__>", ("unknown", None)),
        ("kit <assign:gone>", ("absent", "patch")),
        ("kit:A <assign:gone>", ("absent", "patch")),
        ("kit:A () <assign:gone>", ("unknown", "patch")),
    ],
)
def test_a_patch(query, outcome):
    source = "class A:\n    def __init__(self):\n        self.size = 1\nclass B:\n    def __setattr__(self, *pair): ..."
    answer = kit(source).ask(query)
    failure = answer.failure or answer.provisional
    assert (answer.verdict, failure and failure.kind) == outcome
