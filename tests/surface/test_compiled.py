"""Classes and functions of compiled modules, judged by a stub and by the strings in the binary."""

import zlib

import pytest

from tests.support.surfaces import kit

NATIVE, BESIDE = (f"kit/{name}.cpython-311-x86_64-linux-gnu.so" for name in ("_native", "_other"))
IMPORT = "from ._native import Engine, make, mark\n"
STUB = "class Engine:\n    def start(self, speed=1): ...\ndef make(speed=1) -> Engine: ...\n"
STRINGS = "Engine start speed make mark"


def verdict(query, stub=STUB, binary=STRINGS, source="", others=None):
    files = {NATIVE: binary, "kit/_native.pyi": stub, **(others or {})}
    return kit(IMPORT + source, files).ask(f"kit:{query}").verdict


def with_member(member):
    return STUB.replace("Engine:\n", f"Engine:\n    {member}\n")


@pytest.mark.parametrize(
    "given",
    [
        pytest.param({"binary": f"{STRINGS} stop"}, id="the binary spells it"),
        pytest.param({"binary": "Engine"}, id="the code is in another file"),
        pytest.param({"binary": f"__pyx_ {STRINGS}"}, id="Cython whose strings can't be read"),
        pytest.param({"stub": ""}, id="no stub"),
        pytest.param({"stub": with_member("def __getattr__(self, name): ...")}, id="a hook"),
        pytest.param({"stub": with_member("def __init__(self, **fields): ...")}, id="fields from keywords"),
        pytest.param({"stub": STUB.replace("Engine:", "Engine(Imported):")}, id="a base from elsewhere"),
        pytest.param({"stub": STUB.replace("Engine:", "Engine(metaclass=Meta):")}, id="a metaclass"),
    ],
)
def test_a_member_that_a_compiled_class_may_have(given):
    assert verdict("Engine () .stop", **given) == "unknown"


@pytest.mark.parametrize("given", [{"source": "class Quiet(Engine):\n    stop = 1"}, {"others": {BESIDE: "stop"}}])
def test_a_subclass_counts_unless_the_class_is_exact(given):
    verdicts = [verdict(f"{value} .stop", **given) for value in ("Engine <instance>", "make ()", "Engine ()")]
    assert verdicts == ["unknown", "unknown", "absent"]


@pytest.mark.parametrize("value", ["Engine ()", "Engine <instance>", "make ()", "Quiet ()"])
def test_a_member_that_both_the_stub_and_the_binary_lack(value):
    verdicts = [verdict(f"{value} .{name}", source="class Quiet(Engine): ...") for name in ("start", "stop")]
    assert verdicts == ["present", "absent"]


def test_cythons_compressed_strings_are_read():
    binary = b"__pyx_ \x78\xda noise" + zlib.compress(f"__test__ {STRINGS} hidden {'padding ' * 50}".encode(), 9)
    verdicts = [verdict(f"Engine () .{name}", binary=binary) for name in ("hidden", "stop")]
    assert verdicts == ["unknown", "absent"]


@pytest.mark.parametrize("callee", ["make", "Engine () .start"])
@pytest.mark.parametrize(
    ("call", "given", "expected"),
    [
        pytest.param("(0,pace)", {"binary": f"{STRINGS} pace"}, "unknown", id="a stub that is out of date"),
        pytest.param("(0,pace)", {"binary": "Engine start make"}, "unknown", id="a binary without keywords"),
        pytest.param("(3)", {}, "unknown", id="a count of arguments"),
        pytest.param("(0,speed)", {}, "present", id="a keyword of the stub"),
        pytest.param("(0,pace)", {}, "absent", id="a keyword that both lack"),
    ],
)
def test_a_call_of_a_compiled_function(callee, call, given, expected):
    assert verdict(f"{callee} {call}", **given) == expected


@pytest.mark.parametrize(
    ("source", "binary", "expected"),
    [
        pytest.param("class A: ...\nmark(A)", f"{STRINGS} stop", "unknown", id="the binary spells it"),
        pytest.param("class A: ...\nmark(A)", "other", "unknown", id="the code is in another file"),
        pytest.param("class A: ...\nmark(A, ['stop'])", STRINGS, "unknown", id="it is given names too"),
        pytest.param("class A:\n    fields = ['stop']\nmark(A)", STRINGS, "unknown", id="the class lists it"),
        pytest.param("import far\nclass A: ...\nfar.fill(A)\nmark(A)", STRINGS, "unknown", id="other code gets it"),
        pytest.param("class A: ...\nmark(A)", STRINGS, "absent", id="nothing spells it"),
    ],
)
def test_a_class_that_is_handed_to_compiled_code(source, binary, expected):
    assert verdict("A () .stop", binary=binary, source=source) == expected


@pytest.mark.parametrize(
    ("binary", "expected"), [(f"{STRINGS} stop", "unknown"), ("Engine", "unknown"), (STRINGS, "absent")]
)
def test_a_compiled_class_with_a_twin_in_python(binary, expected):
    source = "import os\nif os.environ.get('PURE'):\n    class Engine:\n        def start(self): ..."
    verdicts = [verdict(f"Engine () .{name}", "", binary, source) for name in ("start", "stop")]
    assert verdicts == ["present", expected]


@pytest.mark.parametrize(
    ("write", "expected"),
    [("cls.stop = 1", "unknown"), ("setattr(cls, cls.key, 1)", "unknown"), ("cls.marked = 1", "absent")],
)
def test_a_class_that_is_handed_to_a_function_with_a_twin_in_python(write, expected):
    source = f"import os\nif os.environ.get('PURE'):\n    def mark(cls): {write}\n"
    source += "def declare(cls):\n    mark(cls)\n    return cls\n@declare\nclass A:\n    key = os.name"
    assert verdict("A () .stop", source=source) == expected


@pytest.mark.parametrize(("query", "expected"), [("make (0,pace)", "absent"), ("make (0,speed)", "present")])
def test_a_package_may_hold_the_stub_of_the_module_that_it_exports(query, expected):
    assert kit(IMPORT, {NATIVE: STRINGS, "kit/__init__.pyi": STUB}).ask(f"kit:{query}").verdict == expected
