"""Absent needs proof, and where a wheel gives proof, a name is absent."""

import pytest

from tests.support.surfaces import kit

NATIVE = "kit/_native.cpython-311-x86_64-linux-gnu.so"
STAR, STUB = "from ._native import *", "def launch(): ..."
CYTHON = "__pyx_capi__ __test__ launch"
LAZY = """
    import importlib, types

    class Lazy(types.ModuleType):
        def __init__(self, name, table, extra: dict[str, object] = None):
            super().__init__(name)
            table["unused"] = []
            self._table = table

        def __getattr__(self, name):
            if name in self._table:
                return getattr(importlib.import_module(".core", self.__name__), name)
            raise AttributeError(name)
"""
REGISTRY = """
    from collections.abc import Mapping

    class Entry:
        def __init__(self, name):
            self.name = name

        def reversed(self):
            return Entry(self.name + "ch")

    class Registry(Mapping):
        def __init__(self, entries):
            self._entries = entries

        def __iter__(self):
            return iter(self._entries)

        def __getitem__(self, name):
            return self._entries[name]

    def build():
        entry = Entry("laun").reversed()
        return {entry.name: entry}

    globals().update(Registry(build()))
"""


@pytest.mark.parametrize(
    ("source", "others"),
    [
        pytest.param(STAR, {NATIVE: "launch gone", "kit/_native.pyi": STUB}, id="a binary that spells it"),
        pytest.param(STAR, {NATIVE: "other", "kit/_native.pyi": STUB}, id="a binary whose code is in another file"),
        pytest.param(STAR, {NATIVE: "launch"}, id="a binary with nothing to check it against"),
        pytest.param(STAR, {NATIVE: "__pyx_capi__ launch"}, id="Cython with compressed strings"),
        pytest.param(STAR, {NATIVE: f"{CYTHON} from-import-*"}, id="Cython with a star import"),
        pytest.param(f"{STAR}\nfrom elsewhere import *", {NATIVE: CYTHON}, id="a second star import"),
        pytest.param(
            "class Box: ...\nbox = Box()\ndef __getattr__(name):\n    return getattr(box, name)",
            {},
            id="an error from our model of an object",
        ),
        pytest.param(
            "import os\ndef add(kind):\n    match kind:\n        case 1:\n            return\n"
            "    del globals()['gone']\ngone = 1\nadd(1)",
            {},
            id="a statement that is not evaluated and may return",
        ),
        pytest.param(
            "def a(n): b(n)\ndef b(n): c(n)\ndef c(n): globals()[n] = 1\nfor _ in range(10**6): pass\nelse: a('gone')",
            {},
            id="a call in a statement that is cut short",
        ),
    ],
)
def test_no_proof(source, others):
    assert kit(source, others).ask("kit:gone").verdict == "unknown"


@pytest.mark.parametrize(
    ("source", "others"),
    [
        pytest.param(STAR, {NATIVE: "launch", "kit/_native.pyi": STUB}, id="a star import beside a stub"),
        pytest.param(STAR, {NATIVE: "launch", "kit/__init__.pyi": STUB}, id="the stub of the importing module"),
        pytest.param(REGISTRY, {}, id="globals that are filled from a registry"),
        pytest.param(
            "import sys\nfrom .lazy import Lazy\nsys.modules[__name__] = Lazy(__name__, {'launch': 1})",
            {"kit/lazy.py": LAZY, "kit/core.py": STUB},
            id="a lazy module whose constructor writes to its argument",
        ),
        pytest.param(
            "import os\nlaunch = 1\nfor n in dir(os):\n    if n.startswith('O_'):\n        globals()[n] = 1",
            {},
            id="unknown names with a known prefix",
        ),
        pytest.param(
            "from .table import T\ndef load():\n    from . import plugin\nload()\nglobals().update(T)",
            {"kit/table.py": "T = {}", "kit/plugin.py": "from .table import T\nT['launch'] = 1"},
            id="a function that imports a plug-in",
        ),
    ],
)
def test_proof(source, others):
    assert kit(source, others).verdicts(["kit:launch", "kit:gone"]) == {"kit:launch": "present", "kit:gone": "absent"}


@pytest.mark.parametrize(("source", "binary"), [(f"{STAR}\n__all__ = ['launch']", "launch"), (STAR, CYTHON)])
def test_a_binary_without_a_stub_shows_only_absence(source, binary):
    verdicts = kit(source, {NATIVE: binary}).verdicts(["kit:launch", "kit:gone"])
    assert verdicts == {"kit:launch": "unknown", "kit:gone": "absent"}


def test_a_table_that_scandir_builds():
    source = """
        import os
        def scan(folder):
            with os.scandir(folder) as entries:
                return [open(entry.path).read().split()[0] for entry in entries if not entry.is_dir()]
        TABLE = scan(os.path.dirname(__file__) + "/models")
        def __getattr__(name):
            if name in TABLE:
                return 1
            raise AttributeError(name)
    """
    models = {f"kit/models/m{number}.py": f"Model{number} = 1  # Gone = 'Gone'" for number in range(200)}
    assert kit(source, models).verdicts(["kit:Model8", "kit:Gone"]) == {"kit:Model8": "unknown", "kit:Gone": "absent"}


def test_an_alias_of_a_subpackage_does_not_open_it(project):
    init = "import sys\nfrom kit import aio\nsys.modules.update({'kit.aio': aio})"
    project.publish("kit==1.0", {"kit/__init__.py": init, "kit/aio/__init__.py": "", "kit/aio/call.py": ""})
    app = "import kit\nfrom kit.aio.call import gone  # missing-import\n"
    project.write({"requirements.txt": "kit==1.0\n", "app.py": app}).assert_as_marked()


def test_a_table_that_another_import_fills_counts_only_with_that_import(project):
    files = {
        "kit/__init__.py": "OPS = {}",
        "kit/enable.py": "from kit import OPS\nOPS['on'] = 1",
        "kit/ops.py": "from kit import OPS\nfor name in OPS:\n    globals()[name] = 1",
        "kit/both.py": "import kit.enable\nfrom kit.ops import *",
    }
    project.publish("kit==1.0", files)
    alone, enabled = "from kit.ops import on  # missing-import\n", "import kit.enable\nfrom kit.ops import on\n"
    for app in (enabled, alone, "from kit.both import on\n", enabled, alone):
        project.write({"requirements.txt": "kit==1.0\n", "app.py": app}).assert_as_marked()


def test_a_bug_in_the_evaluator_is_reported_and_not_cached(project):
    bug = "from compatcheck.evaluate.interpreter import operators; operators.combine = None"
    project.publish("kit==1.0", {"kit/__init__.py": "globals()['a' + 'b'] = 1"})
    project.write({"requirements.txt": "kit==1.0\n", "app.py": "from kit import gone  # missing-import\n"})
    run = project.check(before=bug, env={"COMPATCHECK_DEBUG": ""})
    assert run.unverified == {"kit.gone": "internal error"}
    assert "COMPATCHECK_DEBUG" in " ".join(run.json["summary"]["notices"])
    project.assert_as_marked()
