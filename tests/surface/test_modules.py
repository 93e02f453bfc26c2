"""The names of a module, as CPython would find them on import."""

import pytest

from compatcheck.model.queries import Query
from compatcheck.model.target import Target
from compatcheck.surface.modules.children import absent_child
from tests.support.surfaces import Installed, kit

COMPILED = "cpython-311-x86_64-linux-gnu.so"
LAZY_MODULE = """
    import importlib, types

    class Lazy(types.ModuleType):
        def __init__(self, name, table):
            super().__init__(name)
            self._homes = {item: home for home, items in table.items() for item in items}

        def __getattr__(self, name):
            if name in self._homes:
                return getattr(importlib.import_module("." + self._homes[name], self.__name__), name)
            raise AttributeError(f"module {self.__name__} has no attribute {name}")
"""


@pytest.mark.parametrize(
    ("source", "others"),
    [
        pytest.param("from ._core import *", {f"kit/_core.{COMPILED}": ""}, id="a star import from a compiled module"),
        pytest.param("from elsewhere import *", {}, id="a star import from a library that isn't checked"),
        pytest.param("import elsewhere\nelsewhere.fill(globals())", {}, id="globals handed to unseen code"),
        pytest.param("import os\nexec(os.environ['CODE'])", {}, id="exec of an unknown text"),
        pytest.param("def start():\n    global launch\n    launch = 1", {}, id="a global that a function sets"),
        pytest.param("def start(**names):\n    globals().update(names)", {}, id="a function that adds any name"),
        pytest.param("import sys\nclass Any: ...\nsys.modules[__name__] = Any()", {}, id="a module that is replaced"),
        pytest.param("import enum\n@enum.global_enum\nclass Mode(enum.IntEnum): ...", {}, id="an exported enum"),
        pytest.param("while True:\n    globals()[input()] = 1", {}, id="a loop that never ends"),
        pytest.param(
            "def add(t):\n    import kit\n    setattr(kit, t.__name__, t)", {}, id="a callback of compiled code"
        ),
        pytest.param("import sys\ndel sys.modules[__name__]", {}, id="a module that makes way for another"),
        pytest.param("run = __builtins__['exec']\nrun('def launch(): ...')", {}, id="exec under another name"),
        pytest.param(
            "",
            {"kit/__init__.pxd": "from .a cimport launch", f"kit/__init__.{COMPILED}": ""},
            id="a name that Cython adds to the twin",
        ),
        pytest.param("def (:", {}, id="a file that can't be parsed"),
        pytest.param(b"\xff\xfe\x00", {}, id="a file that can't be decoded"),
        pytest.param("", {f"kit/__init__.{COMPILED}": "other code"}, id="an extension module that hides the source"),
        pytest.param("raise ImportError", {f"kit/__init__.{COMPILED}": "__mypyc"}, id="a twin whose source fails"),
        pytest.param(
            "from . import _core\n__all__ = ['launch']",
            {f"kit/_core.{COMPILED}": ""},
            id="a name left to compiled code",
        ),
    ],
)
def test_what_cannot_be_followed_is_unknown_with_a_reason(source, others):
    answer = kit(source, others).ask("kit:launch")
    assert answer.verdict == "unknown"
    assert len(answer.reason) > 10


@pytest.mark.parametrize(
    ("source", "others"),
    [
        pytest.param("from .a import *", {"kit/a.py": "__all__ = ['lau' + 'nch']\nlaunch = gone = 1"}, id="__all__"),
        pytest.param("from .a import *", {"kit/a.py": "launch = 1\nfrom . import *"}, id="a cycle of star imports"),
        pytest.param("import sys\nif sys.platform == 'linux':\n    launch = 1\nelse:\n    gone = 1", {}, id="platform"),
        pytest.param("for name in ['launch']:\n    globals()[name] = 1", {}, id="a loop over globals"),
        pytest.param("try:\n    from .no import gone\nexcept ImportError:\n    launch = 1", {}, id="a failing try"),
        pytest.param(
            "import enum\nclass E(enum.IntEnum):\n    launch = 1\nfor e in E:\n    globals()[e.name] = e",
            {},
            id="an enum",
        ),
        pytest.param("launch = 1", {"kit/__init__.pxd": "cdef int gone"}, id="Cython declarations with no twin"),
        pytest.param("def launch[T](x: T): ...", {}, id="syntax newer than the running Python"),
        pytest.param(b"\xef\xbb\xbfdef launch():\r\n    gone = 1\r\n", {}, id="a byte order mark and CRLF"),
        pytest.param('def launch():\n    return """\ngone = 1\n"""', {}, id="a string that leaves its function"),
        pytest.param("def launch():\n    return dict(\ngone=1)", {}, id="a bracket that leaves its function"),
        pytest.param("launch = 1", {f"kit/__init__.{COMPILED}": "kit__mypyc"}, id="source that mypyc compiled"),
        pytest.param("launch = 1", {"kit/__init__.abi3.so": "kit/__init__.py\0"}, id="source that Cython compiled"),
        pytest.param("launch = 1", {"kit/__init__.v2.so": "", "kit/__init__.pyc": ""}, id="files that hide no source"),
        pytest.param("launch = 1", {"kit/__init__.pyi": "gone: int"}, id="source beside a stub that lists more"),
        pytest.param(
            "import sys\nfrom .lazy import Lazy\nsys.modules[__name__] = Lazy(__name__, {'a': ['launch']})",
            {"kit/lazy.py": LAZY_MODULE, "kit/a.py": "launch = gone = 1"},
            id="a lazy table",
        ),
    ],
)
def test_what_can_be_followed_is_told_both_ways(source, others):
    assert kit(source, others).verdicts(["kit:launch", "kit:gone"]) == {"kit:launch": "present", "kit:gone": "absent"}


def test_a_stub_shows_presence_in_a_compiled_module_but_never_absence():
    stub = "class Base:\n    def close(self): ...\nclass Engine(Base): ..."
    installed = kit("", {f"kit/_core.{COMPILED}": "", "kit/_core.pyi": stub})
    assert list(
        installed.verdicts(["kit._core:Engine () .close", "kit._core:Engine .open", "kit._core:Gone"]).values()
    ) == ["present", "unknown", "unknown"]


def test_a_getattr_that_singles_a_name_out_proves_it_absent_from_an_open_module():
    source = """
        from ._core import *
        def __getattr__(name):
            if name == "float":
                raise AttributeError("`kit.float` was removed. Use `float64`.")
            raise AttributeError(name)
    """
    installed = kit(source, {f"kit/_core.{COMPILED}": ""})
    assert installed.ask("kit .double").verdict == "unknown"
    assert installed.ask("kit .float").failure.message == "`kit.float` was removed. Use `float64`."


def test_a_table_scanned_from_many_files_is_not_read_until_a_name_may_be_absent():
    source = """
        import os, sys
        from typing import TYPE_CHECKING
        from .lazy import Lazy

        def scan(folder):
            return {name[:-3]: open(os.path.join(folder, name)).read().split()[:1] for name in os.listdir(folder)}

        if TYPE_CHECKING:
            from .models.m7 import Model7
        else:
            sys.modules[__name__] = Lazy(__name__, scan(os.path.dirname(__file__) + "/models"))
    """
    models = {f"kit/models/m{number}.py": f"Model{number} = 1" for number in range(200)}
    installed = kit(source, {"kit/lazy.py": LAZY_MODULE, **models})
    assert installed.ask("kit:Model7").verdict == "present"
    assert len(installed.wheels[0].paths_read) < 10
    assert installed.verdicts(["kit:Model8", "kit:Gone"]) == {"kit:Model8": "unknown", "kit:Gone": "absent"}


def test_namespace_packages():
    installed = Installed(
        {"cloud-db==1": {"cloud/db/client.py": "", "cloud/core/__init__.py": "", "cloud/core/bare/a.py": ""}}
    )
    expected = {
        "cloud.queue": "unknown",
        "cloud:queue": "unknown",
        "cloud.db:client": "present",
        "cloud.db:Client": "absent",
        "cloud.core.gone": "absent",
        "cloud.core.bare.gone": "absent",
    }
    assert installed.verdicts(expected) == expected


def test_an_import_hook_spares_only_the_modules_that_it_may_serve():
    source = """
        import sys
        class Finder:
            def find_spec(self, name, path, target=None):
                return self if name.startswith("kit.old") else None
        sys.meta_path.append(Finder())
    """
    assert kit(source).verdicts(["kit.old_api", "kit.gone"]) == {"kit.old_api": "unknown", "kit.gone": "absent"}


def test_a_patch_counts_only_where_its_writer_is_imported():
    installed = kit("class Frame: ...", {"kit/plots.py": "import kit\nkit.Frame.plot = 1"})
    assert installed.ask("kit.plots").patches == ("kit.Frame.plot",)
    assert installed.ask("kit.plots:kit .Frame .plot").verdict == "present"
    assert installed.ask("kit:Frame .plot").verdict == "absent"


def test_a_module_that_only_raises_is_absent_in_its_own_words():
    failure = kit("", {"kit/old.py": "raise ModuleNotFoundError('kit.old is now kit.new')"}).ask("kit.old:run").failure
    assert (failure.kind, failure.missing, failure.message) == ("module", "kit.old", "kit.old is now kit.new")


def test_branches_follow_the_target_and_the_other_wheels():
    source = """
        import sys, base
        from importlib.metadata import version
        from packaging.version import Version
        if sys.version_info < (3, 9): old_python = 1
        if Version(version("Base")) >= Version("2"): new_base = 1
        else: old_base = 1
    """
    wheels = {"kit==1": {"kit.py": source}, "base==2.1": {"base.py": ""}}
    expected = {"kit:old_python": "present", "kit:new_base": "present", "kit:old_base": "absent"}
    assert Installed(wheels, Target((3, 8, 99), "linux", "x86_64")).verdicts(expected) == expected


@pytest.mark.parametrize(
    ("program", "expected"),
    [
        ("import kit\nfrom packaging import version\nversion.parse(kit.__version__) < version.parse('1.10')", True),
        ("import kit\nkit.__version__ >= '0.9'", None),
        ("from importlib.metadata import version\nint(version('kit').split('.')[0]) > 1", False),
        ("from packaging.specifiers import SpecifierSet\nimport kit\nkit.__version__ in SpecifierSet('>=1')", True),
        ("from distutils.version import LooseVersion\nLooseVersion('1.10') > '1.9'", True),
        ("import platform, sys\nplatform.system() == 'Windows' or sys.version_info.minor < 9", False),
        ("import importlib.util\nimportlib.util.find_spec('kit.gone') is None", True),
        ("import importlib.util\nimportlib.util.find_spec('elsewhere') is None", None),
        ("import kit\nhasattr(kit, 'launch')", False),
        ("import kit.gone\nTrue", None),
        ("not python", None),
    ],
)
def test_conditions_of_the_project(program, expected):
    assert kit("import elsewhere\n__version__ = elsewhere.version()").surface.holds(program) is expected


def test_a_list_of_children_says_what_the_surface_would():
    installed = kit("import sys\nsys.modules['kit.alias'] = sys", {"kit/fast.py": "", "kit/data/a.txt": ""})
    children = installed.surface.children("kit")
    assert absent_child(children, Query("kit.fats.inner", "run")) == installed.ask("kit.fats.inner:run")
    assert [absent_child(children, Query(name)) for name in ("kit", "kit.fast", "kit.data", "kit.alias")] == [None] * 4
    assert kit("import sys\nsys.meta_path.append(object())").surface.children("kit") is None


def test_what_a_module_imports_unless_its_lazy_loader_takes_over():
    source = """
        from typing import TYPE_CHECKING
        def install():
            globals()["__getattr__"] = lambda name: elsewhere(name)
            return elsewhere()
        if TYPE_CHECKING or not install():
            from .core import Client
    """
    installed = kit(source, {"kit/core.py": "class Client:\n    size = 1"})
    assert list(installed.verdicts(["kit:Client .size", "kit:Client .sise"]).values()) == ["present", "absent"]
